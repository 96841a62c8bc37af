// Random effects that are a mixture of K normals: b = μₖ + Λu with probability wₖ, where Σ wₖμₖ = 0.
// The block `mixture` holds log(wₖ/w₁) for k = 2 … K, and then μₖ − μ₁ for each of those. Any values are allowed.

import { InputError } from "../errors.js";
import { type Matrix, matrixOf, rowsOf } from "../numeric/matrix.js";
import { sharesOf } from "../numeric/special.js";
import { sum } from "../numeric/summary.js";
import type { MixedCoding } from "./design.js";
import type { Parameters, Span } from "./parameters.js";

/** One normal of the mixture, or how it changes along a direction of the parameters. */
export interface MixtureComponent {
  weight: number;
  mean: Float64Array;
}

type MixtureParameters = Pick<Parameters, "mixture" | "factors">;

/** The number of normals, which is 1 without the option. */
export const componentCount = ({ options }: Pick<MixedCoding, "options">): number => options.effectsMixture ?? 1;

/** The names of a component's weight and mean in the table of parameters. Components count from 0, and are shown from 1. */
export const weightTerm = (component: number): string => `weight(${component + 1})`;
export const meanTerm = (component: number, effect: string): string => `mean(${component + 1},${effect})`;

/** A name for each entry of the block: that of the reported parameter which it moves most. */
export function mixtureTerms(coding: MixedCoding): string[] {
  const later = Array.from({ length: componentCount(coding) - 1 }, (_, k) => k + 1);
  return [...later.map(weightTerm), ...later.flatMap((k) => coding.groups[0].names.map((name) => meanTerm(k, name)))];
}

/** The block taken apart, with zeros for the first component. */
function splitBlock(block: Float64Array, effects: number): { logits: number[]; offsets: Float64Array[] } {
  const later = block.length / (1 + effects);
  return {
    logits: [0, ...block.subarray(0, later)],
    offsets: [new Float64Array(effects), ...rowsOf({ rows: later, columns: effects, values: block.subarray(later) })],
  };
}

/** Σ wₖvₖ. */
const weightedTotal = (weights: number[], vectors: Float64Array[]): Float64Array =>
  vectors[0].map((_, a) => weights.reduce((total, weight, k) => total + weight * vectors[k][a], 0));

/** The normals that the effects are drawn from. Without a mixture there is one, whose mean is zero. */
export const componentsOf = ({ mixture, factors }: MixtureParameters): MixtureComponent[] =>
  blockComponents(mixture, factors[0].rows);

/** The same from the block, for so many effects. */
export function blockComponents(block: Float64Array, effects: number): MixtureComponent[] {
  const { logits, offsets } = splitBlock(block, effects);
  const weights = sharesOf(logits);
  const centre = weightedTotal(weights, offsets);
  return weights.map((weight, k) => ({ weight, mean: offsets[k].map((offset, a) => offset - centre[a]) }));
}

/** A component with the parameters that its integrand takes. */
export interface ComponentPoint extends MixtureComponent {
  point: Float64Array;
}

/**
 * Given its component, a cluster is an ordinary integral, with μ as further coefficients on Z. An integrand reads those
 * from the first places of the block, so each component has its own copy of a flat vector of parameters.
 */
export function componentPoints(point: Float64Array, { at, size }: Span, effects: number): ComponentPoint[] {
  return blockComponents(point.subarray(at, at + size), effects).map((component) => {
    const own = point.slice().fill(0, at, at + size);
    if (size > 0) own.set(component.mean, at);
    return { ...component, point: own };
  });
}

/** The slopes of `componentsOf` along a direction of the block. */
export const componentSlopes = (parameters: MixtureParameters, direction: Float64Array): MixtureComponent[] =>
  slopesOfComponents(componentsOf(parameters), direction);

/** The same, given the components. */
export function slopesOfComponents(components: MixtureComponent[], direction: Float64Array): MixtureComponent[] {
  const weights = components.map(({ weight }) => weight);
  const { logits, offsets } = splitBlock(direction, components[0].mean.length);
  const meanLogit = sum(weights.map((weight, k) => weight * logits[k]));
  const weightSlopes = weights.map((weight, k) => weight * (logits[k] - meanLogit));
  const centreSlope = weightedTotal([...weights, ...weightSlopes], [...offsets, ...components.map(({ mean }) => mean)]);
  return weightSlopes.map((weight, k) => ({ weight, mean: offsets[k].map((offset, a) => offset - centreSlope[a]) }));
}

/** The block for some components. It keeps the ratios of their weights, and the differences of their means. */
export function mixtureBlock([first, ...later]: MixtureComponent[]): Float64Array {
  return Float64Array.from([
    ...later.map(({ weight }) => Math.log(weight / first.weight)),
    ...later.flatMap(({ mean }) => [...mean.map((value, a) => value - first.mean[a])]),
  ]);
}

/** A root of a grouping factor's whole covariance, ΛΛᵀ + Σ wₖμₖμₖᵀ. Without a mixture it is Λ. */
export function overallFactor(parameters: MixtureParameters, group: number): Matrix {
  const factor = parameters.factors[group];
  if (parameters.mixture.length === 0) return factor;
  const components = componentsOf(parameters);
  const rows = rowsOf(factor).map((row, a) => [
    ...row,
    ...components.map(({ weight, mean }) => Math.sqrt(weight) * mean[a]),
  ]);
  return matrixOf(rows, factor.columns + components.length);
}

/** The map from a standardized block to the user's, given the map of the effects. The weights have no units. */
export function mixtureTransform(coding: MixedCoding, effects: Matrix): Matrix {
  const later = componentCount(coding) - 1;
  const size = later * (1 + effects.rows);
  const rows = Array.from({ length: size }, (_, i) => {
    const row = new Float64Array(size);
    const effect = (i - later) % effects.rows;
    if (i < later) row[i] = 1;
    else row.set(rowsOf(effects)[effect], i - effect);
    return row;
  });
  return matrixOf(rows, size);
}

/** Weights and means that were copied to a few digits miss their constraints by less than this share. */
const ROUNDING = 0.01;

/** The block, from the weights and means of a model fitted elsewhere. `read` gives the value of a term. */
export function readMixture(coding: MixedCoding, read: (term: string) => number): Float64Array {
  if (componentCount(coding) === 1) return new Float64Array(0);
  const { names } = coding.groups[0];
  const components = Array.from({ length: componentCount(coding) }, (_, k) => ({
    weight: read(weightTerm(k)),
    mean: Float64Array.from(names, (name) => read(meanTerm(k, name))),
  }));
  const weights = components.map(({ weight }) => weight);
  if (!weights.every((weight) => weight > 0) || Math.abs(sum(weights) - 1) > ROUNDING)
    throw new InputError(`The weights of a mixture must be positive and sum to 1, not ${weights.join(", ")}.`);
  names.forEach((name, a) => {
    const overall = sum(components.map(({ weight, mean }) => weight * mean[a]));
    if (Math.abs(overall) <= ROUNDING * Math.max(...components.map(({ mean }) => Math.abs(mean[a])))) return;
    throw new InputError(
      `The components' means of ${name} average ${Number(overall.toPrecision(3))}, and must average 0. Move that amount into the fixed effects.`,
    );
  });
  return mixtureBlock(components);
}

/** Refuses a mixture that has no single set of effects to describe. */
export function checkMixture(coding: MixedCoding): void {
  if (componentCount(coding) === 1) return;
  const names = coding.groups.map(({ name }) => name);
  if (names.length > 1) {
    throw new InputError(
      `effectsMixture cannot be combined with several grouping factors (${names.join(", ")}). It needs a model with one.`,
    );
  }
  if (!coding.groups[0]?.names.length)
    throw new InputError("effectsMixture describes random effects, so it needs a random term, such as (1 | id).");
}
