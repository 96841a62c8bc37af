import { InputError } from "../../errors.js";
import { applyCoding } from "../../formula/apply.js";
import { describe, type Frame, readLabels, rowCount } from "../../formula/frame.js";
import { groupName, groupsOf } from "../../formula/groups.js";
import { type Learned, learnCoding } from "../../formula/learn.js";
import { namedColumn } from "../../formula/names.js";
import type { RandomTerm } from "../../formula/random-terms.js";
import type { Sample } from "../../formula/recipe.js";
import { type Expression, formulaError, onlyArgument } from "../../formula/syntax.js";
import { expandTerms, type Terms } from "../../formula/terms.js";
import { limits } from "../../limits.js";
import type { Matrix } from "../../numeric/matrix.js";
import { requireColumn } from "../../table/lookup.js";
import type { Column, Labels, Table } from "../../table/table.js";
import type { GroupCoding, Grouping, PredictorName } from "../design.js";
import { AUXILIARY_NAMES } from "../design.js";
import { effectPrefix } from "../effects.js";
import { TIES, tieOf } from "../tied-terms.js";

/** The bar terms on one grouping factor, before any row is read. */
export interface GroupPlan {
  name: string;
  columns: Column[];
  bars: { node: RandomTerm; terms: Terms; predictor: PredictorName }[];
}

export function groupColumn(node: Expression, table: Table): Column {
  const isWrapped = node.kind === "call" && (node.name === "factor" || node.name === "as.factor");
  const column = namedColumn(isWrapped ? onlyArgument(node) : node, table);
  if (column) return column;
  throw formulaError(
    node,
    "After a bar comes a column, a:b or a/b. Crossed factors each have a term: (1 | a) + (1 | b).",
  );
}

/** Gathers the random terms of each predictor's formula by their grouping factors. */
export function planGroups(formulas: Partial<Record<PredictorName, Terms>>, table: Table): GroupPlan[] {
  const plans = new Map<string, GroupPlan>();
  const bars = (["fixed", ...AUXILIARY_NAMES] as const).flatMap((predictor) =>
    (formulas[predictor]?.bars ?? []).map((node) => ({ node, predictor })),
  );
  for (const { node, predictor } of bars) {
    const terms = expandTerms(node.left);
    const stray = terms.bars[0] ?? terms.offsets[0];
    if (stray) throw formulaError(stray, "A random term cannot hold an offset or another random term.");
    for (const group of groupsOf(node.right)) {
      const columns = [...new Set(group.map((part) => groupColumn(part, table)))];
      const key = JSON.stringify(columns.map(({ name }) => name).sort());
      const plan = plans.get(key) ?? { name: groupName(group), columns, bars: [] };
      plan.bars.push({ node, terms, predictor });
      plans.set(key, plan);
    }
  }
  return [...plans.values()];
}

/** One grouping factor's effects, with the columns of them all. `given` are their names in a model fitted elsewhere. */
export function learnGroup(plan: GroupPlan, sample: Sample, given?: string[]): { coding: GroupCoding; matrix: Matrix } {
  const names: string[] = [];
  const blocks: number[] = [];
  const learned = plan.bars.map(({ node, terms, predictor }): Learned => {
    const prefix = effectPrefix(predictor);
    const own = given?.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
    const part = learnCoding(terms, sample, { given: own, mostColumns: limits.randomEffects - names.length });
    const added = part.coding.names.map((name) => prefix + name);
    if (node.label !== undefined && node.operator === "||")
      throw formulaError(node, "A label correlates effects, so it cannot go with uncorrelated ones.");
    if (added.length === 0)
      throw formulaError(node.left, "This random term has no effects, or they are zero in every row.");
    const repeated = added.find((name) => names.includes(name));
    if (repeated) {
      const advice =
        repeated === "(Intercept)" ? ` A term has one unless it starts with 0, as in (0 + x | ${plan.name}).` : "";
      throw formulaError(node, `${plan.name} has the random effect ${repeated} twice.${advice}`);
    }
    const tie = tieOf(node, added.length);
    if (tie && node.label !== undefined)
      throw formulaError(
        node,
        `A label gives each pair of effects its own correlation, so it cannot go with ${TIES[tie].written}.`,
      );
    names.push(...added);
    blocks.push(...(node.operator === "||" ? added.map(() => 1) : [added.length]));
    return part;
  });
  const parts = learned.map(({ coding }) => coding);
  const { matrix } = learned.length === 1 ? learned[0] : applyCoding(parts, sample);
  const terms = plan.bars.map(({ node, predictor }, part) => {
    const [label, structure] = [node.label, tieOf(node, parts[part].names.length)];
    return { predictor, ...(label !== undefined && { label }), ...(structure && { structure }) };
  });
  const columns = plan.columns.map(({ name }) => name);
  return { coding: { name: plan.name, columns, names, blocks, parts, terms }, matrix };
}

/** Keeps the levels that occur, in order of first appearance. Codes already in that order are not copied. */
function renumber({ codes, levels }: Labels): Grouping {
  let count = 0;
  let row = 0;
  for (; row < codes.length && codes[row] <= count; row++) if (codes[row] === count) count++;
  if (row === codes.length) return { levels: count === levels.length ? levels : levels.slice(0, count), index: codes };
  const places = new Int32Array(levels.length).fill(-1);
  const kept: string[] = [];
  const index = new Int32Array(codes.length);
  for (let i = 0; i < codes.length; i++) {
    if (places[codes[i]] < 0) places[codes[i]] = kept.push(levels[codes[i]]) - 1;
    index[i] = places[codes[i]];
  }
  return { levels: kept, index };
}

/** The pairs that occur. Rows are visited in runs of the first factor, so a pair is found by direct look-up. */
function cross(first: Labels, second: Labels): Labels {
  const heads = new Int32Array(first.levels.length).fill(-1);
  const next = new Int32Array(first.codes.length);
  for (let i = 0; i < next.length; i++) {
    next[i] = heads[first.codes[i]];
    heads[first.codes[i]] = i;
  }
  const latest = new Int32Array(second.levels.length).fill(-1);
  const codes = new Int32Array(next.length);
  const levels: string[] = [];
  for (let outer = 0; outer < heads.length; outer++) {
    const start = levels.length;
    for (let i = heads[outer]; i >= 0; i = next[i]) {
      const inner = second.codes[i];
      if (latest[inner] < start) latest[inner] = levels.push(`${first.levels[outer]}:${second.levels[inner]}`) - 1;
      codes[i] = latest[inner];
    }
  }
  return { codes, levels };
}

/** A grouping factor without random effects: the subjects of `correlation` or, with no columns, the single rows. */
export function bareGroup(columns: string[]): GroupCoding {
  return { name: columns.join(":") || "row", columns, names: [], blocks: [], parts: [], terms: [] };
}

function eachRow(frame: Frame): Grouping {
  const index = new Int32Array(rowCount(frame)).map((_, i) => i);
  return { levels: Array.from(frame.rows ?? index, (row) => String(row + 1)), index };
}

/** Each row's level. That of `a:b` joins the ids with a colon, and quotes any that has one, so no two are alike. */
export function codeGroup({ columns }: Pick<GroupCoding, "columns">, frame: Frame): Grouping {
  if (columns.length === 0) return eachRow(frame);
  const parts = columns.map((name) => {
    const { codes, levels } = readLabels(frame, requireColumn(frame.table, name));
    const missing = codes.indexOf(-1);
    if (missing >= 0) throw new InputError(`The grouping column ${name} is missing in ${describe(frame, missing)}.`);
    if (columns.length === 1) return { codes, levels };
    return { codes, levels: levels.map((level) => (/[:"]/.test(level) ? JSON.stringify(level) : level)) };
  });
  return renumber(parts.reduce(cross));
}
