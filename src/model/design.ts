import type { CovarianceShape, StructureName } from "../covariance/structures.js";
import type { Coding, Input } from "../formula/coding.js";
import type { Matrix } from "../numeric/matrix.js";
import type { MixedOptions, Plain } from "../options/model.js";
import type { Table } from "../table/table.js";
import type { Limits } from "./censoring.js";
import type { TieName } from "./tied-terms.js";

/** The options whose formulas describe a parameter other than the mean. */
export const AUXILIARY_NAMES = ["zero", "dispersion", "variance"] as const;

export type AuxiliaryName = (typeof AUXILIARY_NAMES)[number];

/** A linear predictor, by the name of its block of coefficients. `fixed` is that of the mean. */
export type PredictorName = "fixed" | AuxiliaryName;

/** What a random term says beyond its columns. */
export interface EffectsTerm {
  /** The predictor in whose formula it stands. */
  predictor: PredictorName;
  /** The `p` of `(1 |p| id)`. Terms with one label are correlated. */
  label?: string;
  /** Present if the term ties its effects' variances or correlations together. */
  structure?: TieName;
}

/**
 * The random effects of one grouping factor: those of all its random terms side by side, the mean's first. The subjects
 * of `correlation` may have none. An ordinary regression has one such factor, without columns: each row is a cluster.
 */
export interface GroupCoding {
  /** `id`, or `b:a` for the inner factor of `a/b`. */
  name: string;
  /** The table columns whose combination is the level. */
  columns: string[];
  /** The effects' names, such as `time` or `zero:(Intercept)`. */
  names: string[];
  /** Sizes of the successive blocks of effects. `||` gives blocks of one. Only a label correlates two blocks. */
  blocks: number[];
  /** For each random term, how its columns are coded and what else it says. */
  parts: Coding[];
  terms: EffectsTerm[];
}

/** The option `correlation`: the covariance of one subject's errors. */
export interface SerialCoding extends CovarianceShape {
  /** The place of the subjects in `groups`. */
  group: number;
  /** The visit or time. If it has levels, they are one step apart. */
  position: Input;
  /** The factor whose levels each have their own parameters. */
  arm?: Input;
}

/** All that is needed to code new rows as the fitting rows were. Plain JSON, with no row of the data. */
export interface MixedCoding extends Partial<Record<AuxiliaryName, Coding>> {
  options: Plain<MixedOptions>;
  /**
   * `levels` are an ordinal response's from the lowest, or those of a two-level text response: failure, then success.
   * `cbind` has two inputs, all else one. `lower` and `upper` are the limits of `censor()`.
   */
  response: { label: string; columns: string[]; levels?: string[]; inputs: Input[]; lower?: Input; upper?: Input };
  fixed: Coding;
  /** In the order of the formula. */
  groups: GroupCoding[];
  serial?: SerialCoding;
  time?: Input;
}

/** The matrices of a linear predictor, offset + Xβ + Σ Zb. */
export interface Predictor {
  fixed: Matrix;
  offset?: Float64Array;
  /**
   * Z for each grouping factor. It has a column for every effect of the factor, which holds zeros if that effect
   * belongs to another predictor. An auxiliary predictor without random terms has no Z at all.
   */
  random: Matrix[];
}

/** What the distribution of some rows depends on: the mean's predictor, and any others that have a formula. */
export interface Predictors extends Predictor, Partial<Record<AuxiliaryName, Predictor>> {}

/** Each row's level of a grouping factor. Levels are ids as the file spelled them, in order of first appearance. */
export interface Grouping {
  levels: string[];
  index: Int32Array;
}

/** A mixed model's data as numbers, in the user's units and the data's order. Read only: arrays may be the table's. */
export interface Design extends Predictors {
  coding: MixedCoding;
  table: Table;
  /** The 0-based table rows in use, ascending. Every other array has one entry for each. */
  rows: Int32Array;
  /** How many rows were left out for a missing value, and for a weight or a number of trials of zero. */
  dropped: { missing: number; weightless: number };
  /** Binomial responses are proportions, and ordinal ones are levels counted from 1. */
  y: Float64Array;
  /** Prior weights or binomial trials, all positive. Absent when all are 1. */
  weights?: Float64Array;
  groups: Grouping[];
  /** −1 where the response is known only to be at most `y`, 1 where at least `y`, else 0. Absent without `censor()`. */
  censoring?: Float64Array;
  limits?: Limits;
  /** While the limit of a fit is sought: for a predictor, not 0 in the rows that its offset has taken there. */
  limitRows?: { fixed?: Float64Array; zero?: Float64Array };
  /** Correlated errors: the subjects' factor (the finest), each row's position, and its place among the visits and arms. */
  serial?: { kind: StructureName; group: number; positions: Float64Array; visits?: Float64Array; arms?: Float64Array };
  /** The `time` column. */
  time?: Float64Array;
}

/** A value for each auxiliary predictor for which `make` gives one. */
export function mapAuxiliary<Value>(
  make: (name: AuxiliaryName) => Value | undefined,
): Partial<Record<AuxiliaryName, Value>> {
  return Object.fromEntries(
    AUXILIARY_NAMES.map((name) => [name, make(name)]).filter(([, value]) => value !== undefined),
  );
}
