import { chooseFamily } from "../families/index.js";
import type { Coded } from "../formula/apply.js";
import { applyCoding } from "../formula/apply.js";
import type { Coding } from "../formula/coding.js";
import type { Frame } from "../formula/frame.js";
import type { Matrix } from "../numeric/matrix.js";
import { copy, zeros } from "../numeric/matrix.js";
import type { GroupCoding, MixedCoding, PredictorName } from "./design.js";
import { componentCount } from "./mixture.js";
import type { Span } from "./parameters.js";

/** The place among a grouping factor's effects of those that act on one predictor. They are always successive. */
export function effectsOn({ parts, terms }: GroupCoding, predictor: PredictorName): Span {
  const owners = parts.flatMap(({ names }, part) => names.map(() => terms[part].predictor));
  return { at: Math.max(0, owners.indexOf(predictor)), size: owners.filter((owner) => owner === predictor).length };
}

export const hasRandomEffects = ({ groups }: Pick<MixedCoding, "groups">): boolean =>
  groups.some(({ names }) => names.length > 0);

/** Whether some random effect acts on a predictor other than the mean's. */
export const hasAuxiliaryEffects = ({ groups }: MixedCoding): boolean =>
  groups.some(({ terms }) => terms.some(({ predictor }) => predictor !== "fixed"));

/** A key for each of a factor's effects. Two effects may correlate if their keys are equal. */
export function correlationKeys({ parts, terms, blocks }: GroupCoding): string[] {
  const blockOf = blocks.flatMap((size, block) => Array<number>(size).fill(block));
  const labels = parts.flatMap(({ names }, part) => names.map(() => terms[part].label));
  return labels.map((label, effect) => (label === undefined ? `block ${blockOf[effect]}` : `label ${label}`));
}

/** The entries of Λ that are not zero by design, row by row: those of two effects with one key. */
export function factorEntries(keys: readonly unknown[], lowerOnly: boolean): { rows: number[]; columns: number[] } {
  const rows: number[] = [];
  const columns: number[] = [];
  for (let row = 0; row < keys.length; row++) {
    for (let column = 0; column < (lowerOnly ? row + 1 : keys.length); column++) {
      if (keys[row] !== keys[column]) continue;
      rows.push(row);
      columns.push(column);
    }
  }
  return { rows, columns };
}

/** What stands before the names of a predictor's random effects: `zero:` in `zero:(Intercept)`. */
export const effectPrefix = (predictor: PredictorName): string => (predictor === "fixed" ? "" : `${predictor}:`);

/** One predictor's Z, from a matrix that has the columns of all a factor's effects. */
export function keepEffects(all: Matrix, group: GroupCoding, predictor: PredictorName): Matrix {
  const { at, size } = effectsOn(group, predictor);
  if (size === all.columns) return all;
  const isOwn = (column: number) => column >= at && column < at + size;
  return { ...all, values: all.values.map((value, i) => (isOwn(i % all.columns) ? value : 0)) };
}

/** A predictor's Z for each factor, as `Predictor.random` has them, from matrices with the columns of all effects. */
export function randomOf(all: Matrix[], { groups }: MixedCoding, predictor: PredictorName): Matrix[] {
  if (predictor !== "fixed" && groups.every((group) => effectsOn(group, predictor).size === 0)) return [];
  return groups.map((group, g) => keepEffects(all[g], group, predictor));
}

/** The mean's Z on some rows. Other predictors' effects get columns of zeros, and their variables are not read. */
export function codeMeanEffects(group: GroupCoding, frame: Frame): Coded {
  const coded = applyCoding(meanParts(group), frame);
  const widen = ({ rows, columns, values }: Matrix): Matrix => {
    const wide = zeros(rows, group.names.length);
    for (let j = 0; j < rows; j++) copy(values, j * columns, columns, wide.values, j * wide.columns);
    return wide;
  };
  if (coded.matrix.columns === group.names.length) return coded;
  return { matrix: widen(coded.matrix), derivative: coded.derivative && { matrix: widen(coded.derivative.matrix) } };
}

/** The codings of the random terms in the mean's formula. */
export const meanParts = ({ parts, terms }: GroupCoding): Coding[] =>
  parts.filter((_, part) => terms[part].predictor === "fixed");

/** Whether the response is normal given effects that act on its mean alone, so that its errors have a closed form. */
export const hasNormalErrors = (coding: MixedCoding): boolean =>
  chooseFamily(coding.options).normal === true && !hasAuxiliaryEffects(coding);

/** Whether this is a linear mixed model, whose likelihood needs no numerical integration and which REML can fit. */
export const isLinear = (coding: MixedCoding): boolean => hasNormalErrors(coding) && componentCount(coding) === 1;
