import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import type { Matrix } from "../numeric/matrix.js";
import { aliasedColumns } from "./aliasing.js";
import { applyCoding, type Coded } from "./apply.js";
import { widthOf } from "./basis.js";
import { learnDummy } from "./categories.js";
import { type Alias, type CodedTerm, type Coding, type Input, operation } from "./coding.js";
import { contrastSuffix } from "./contrasts.js";
import { namesRead } from "./evaluate.js";
import { chooseContrasts } from "./factor-options.js";
import { completeLevels } from "./given-levels.js";
import { learnBasis } from "./learn-basis.js";
import { isFactor, learnFactor } from "./levels.js";
import { print } from "./print.js";
import { learnRecipe, type Sample } from "./recipe.js";
import { type Expression, formulaError, isCall } from "./syntax.js";
import type { Terms } from "./terms.js";
import { variablesRead } from "./variables.js";

/** A coding, with the rows that it was learned from already coded. */
export interface Learned extends Coded {
  coding: Coding;
}

interface Settings {
  /** The column names of the same model as fitted elsewhere. */
  given?: string[];
  /** What is left of the limit on one grouping factor's random effects. */
  mostColumns?: number;
  /** Other parameters, such as thresholds, serve as the intercept. Terms are coded as if there were one, with no column for it. */
  impliedIntercept?: boolean;
}

/** Combinations of levels in one term, those that contrasts leave out included. */
const MOST_SLOTS = 64 * limits.matrixColumns;

function learnInput(node: Expression, sample: Sample): Input {
  if (node.kind === "call" && ["poly", "ns", "bs"].includes(node.name)) return learnBasis(node, sample);
  if (isCall(node, "dummy")) return learnDummy(node, sample);
  if (!isFactor(node, sample.table)) return { label: print(node), recipe: learnRecipe(node, sample) };
  const input = learnFactor(node, sample);
  if (sample.estimable !== false && input.levels?.length === 1) {
    const only = JSON.stringify(input.levels[0]);
    throw formulaError(node, `${input.label} is ${only} in every row used, so its effect cannot be estimated.`);
  }
  const contrasts = chooseContrasts(node, input, sample);
  return contrasts === "treatment" ? input : { ...input, contrasts };
}

/**
 * R's rule: a factor in a term loses its reference level if the rest of the term is empty or lies within an earlier
 * term. Without an intercept, the first factor met keeps all its levels.
 */
function contrastsOf(products: number[][], isFactorAt: (place: number) => boolean, intercept: boolean): boolean[][] {
  let spanned = intercept;
  return products.map((product, t) =>
    product.map((place) => {
      if (!isFactorAt(place)) return false;
      const isFirst = !spanned;
      spanned = true;
      const within = (earlier: number[]) => product.every((other) => other === place || earlier.includes(other));
      return !isFirst && (product.length === 1 || products.slice(0, t).some(within));
    }),
  );
}

function suffixesOf(input: Input, hasContrasts: boolean): string[] {
  const { levels, contrasts } = input;
  if (levels && contrasts && hasContrasts) return levels.map((_, j) => contrastSuffix(contrasts, j));
  const width = widthOf(input);
  return levels ?? Array.from({ length: width }, (_, k) => (width === 1 ? "" : String(k + 1)));
}

function tooWide(label: string): InputError {
  return new InputError(
    `With the term ${label}, the model matrix passes the limit of ${limits.matrixColumns} columns.`,
  );
}

/** Appends a term's columns to `names`. */
function layOutTerm(inputs: Input[], product: number[], contrasts: boolean[], names: string[]): CodedTerm {
  const label = product.map((place) => inputs[place].label).join(":") || "(Intercept)";
  let cells: (string | undefined)[] = [product.length === 0 ? label : ""];
  product.forEach((place, k) => {
    const suffixes = suffixesOf(inputs[place], contrasts[k]);
    if (cells.length * suffixes.length > MOST_SLOTS) throw tooWide(label);
    const stem = (k === 0 ? "" : ":") + inputs[place].label;
    cells = suffixes.flatMap((suffix, level) =>
      cells.map((cell) => (cell === undefined || (contrasts[k] && level === 0) ? undefined : cell + stem + suffix)),
    );
  });
  const slots = cells.map((cell) => (cell === undefined ? -1 : names.push(cell) - 1));
  if (names.length > limits.matrixColumns) throw tooWide(label);
  const variables = namesRead(product.map((place) => inputs[place]));
  const term = { label, columns: slots.filter((slot) => slot >= 0), variables, inputs: product, slots };
  const centred = product.filter((place, k) => contrasts[k] && inputs[place].contrasts);
  return centred.length > 0 ? { ...term, centred } : term;
}

/** Removes columns from a coding and, in place, from its matrix. */
function dropColumns({ coding, matrix, offset }: Learned, dropped: number[]): Learned {
  const kept = [...coding.names.keys()].filter((column) => !dropped.includes(column));
  const terms = coding.terms.map((term) => {
    const slots = term.slots.map((slot) => (slot < 0 ? slot : kept.indexOf(slot)));
    return { ...term, slots, columns: slots.filter((slot) => slot >= 0) };
  });
  const { rows, columns, values } = matrix;
  let at = 0;
  for (let i = 0; i < rows; i++) for (let k = 0; k < kept.length; k++) values[at++] = values[i * columns + kept[k]];
  return {
    coding: { ...coding, terms, names: kept.map((column) => coding.names[column]) },
    matrix: { rows, columns: kept.length, values: values.subarray(0, at) },
    offset,
  };
}

/** Removes the columns that others determine, and remembers how. */
function dropAliased(learned: Learned, aliases: Alias[]): Learned {
  if (aliases.length === 0) return learned;
  const { names, terms } = learned.coding;
  const dropped = aliases.map(({ column }) => column);
  const { coding, ...coded } = dropColumns(learned, dropped);
  const aliased = dropped.map((column) => names[column]);
  return { ...coded, coding: { ...coding, aliased, complete: { names, terms, aliases } } };
}

function dropIntercept(learned: Learned): Learned {
  const { coding, ...coded } = dropColumns(learned, [0]);
  return { ...coded, coding: { ...coding, terms: coding.terms.slice(1) } };
}

/** A model fitted elsewhere lacks its aliased columns. A few rows cannot tell those from forgotten parameters. */
function aliasedElsewhere(matrix: Matrix, names: string[], given: string[]): Alias[] {
  if (matrix.rows <= matrix.columns || names.every((name) => given.includes(name))) return [];
  const aliased = aliasedColumns(matrix);
  return aliased.some(({ column }) => given.includes(names[column])) ? [] : aliased;
}

/**
 * Learns levels, knots and centring from the sample's rows, which have no missing values, and drops aliased columns.
 * Random terms are left to the caller.
 */
export function learnCoding(terms: Terms, sample: Sample, settings: Settings = {}): Learned {
  const { mostColumns, impliedIntercept = false } = settings;
  const intercept = terms.intercept || impliedIntercept;
  const given = settings.given && impliedIntercept ? ["(Intercept)", ...settings.given] : settings.given;
  const used = [...new Set(terms.products.flat())].sort((a, b) => a - b);
  const products = terms.products.map((product) => product.map((place) => used.indexOf(place)));
  let inputs = used.map((place) => learnInput(terms.inputs[place], sample));
  // The columns of dummy() count as numbers, so its unnamed level never gets a column, even without an intercept.
  const isDummy = used.map((place, k) => isCall(terms.inputs[place], "dummy") && inputs[k].levels !== undefined);
  const isFactorAt = (place: number) => inputs[place].levels !== undefined && !isDummy[place];
  const contrasts = contrastsOf(products, isFactorAt, intercept).map((flags, t) =>
    flags.map((flag, k) => flag || isDummy[products[t][k]]),
  );
  if (given) inputs = completeLevels(inputs, products, contrasts, given, sample);

  const names: string[] = [];
  const coded = intercept ? [layOutTerm(inputs, [], [], names)] : [];
  for (const [t, product] of products.entries()) coded.push(layOutTerm(inputs, product, contrasts[t], names));
  if (mostColumns !== undefined && names.length > mostColumns) {
    throw formulaError(
      terms.whole,
      `These ${names.length} columns pass the limit of ${limits.randomEffects} random effects for one grouping factor.`,
    );
  }
  if (new Set(names).size < names.length) {
    const twice = names.find((name, column) => names.indexOf(name) < column);
    throw formulaError(
      terms.whole,
      `Two columns of the model would both be named ${twice}. Rename a column or a level.`,
    );
  }
  const offsets = terms.offsets.map((node) => learnRecipe(node, sample));
  const offset = offsets.length === 0 ? undefined : offsets.reduce((sum, next) => operation("+", sum, next));
  const coding: Coding = { names, aliased: [], terms: coded, variables: variablesRead(inputs, offset), inputs };
  if (offset) coding.offset = offset;

  const learned = { coding, ...applyCoding(coding, sample) };
  const { matrix } = learned;
  const aliased = sample.estimable === false ? aliasedElsewhere(matrix, names, given ?? names) : aliasedColumns(matrix);
  const independent = dropAliased(learned, aliased);
  return impliedIntercept ? dropIntercept(independent) : independent;
}
