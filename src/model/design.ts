import type { Coding, Input } from "../formula/coding.js";
import type { Matrix } from "../numeric/matrix.js";
import type { MixedOptions, Plain } from "../options/model.js";
import type { Table } from "../table/table.js";

/** The random effects of one grouping factor, with all the formula's bar terms on that factor side by side. */
export interface GroupCoding {
  /** `id`, or `b:a` for the inner factor of `a/b`. */
  name: string;
  /** The table columns whose combination is the level. */
  columns: string[];
  /** The effects' names: the columns of Z. */
  names: string[];
  /** Sizes of the successive blocks of D. Effects correlate only within a block, so `||` gives blocks of one. */
  blocks: number[];
  /** One for each bar term; their columns in turn make up Z. */
  parts: Coding[];
}

/** All that is needed to code new rows as the fitting rows were. Plain JSON, with no row of the data. */
export interface MixedCoding {
  options: Plain<MixedOptions>;
  /** `levels` are those of a two-level text response: failure, then success. `cbind` has two inputs, all else one. */
  response: { label: string; columns: string[]; levels?: string[]; inputs: Input[] };
  fixed: Coding;
  /** In the order of the formula. */
  groups: GroupCoding[];
  variance?: Coding;
  zero?: Coding;
  /** `group` is a place in `groups`. */
  serial?: { kind: "ar1" | "car1"; group: number; position: Input };
  time?: Input;
}

/** What the fitted means of some rows depend on. */
export interface Predictors {
  fixed: Matrix;
  offset?: Float64Array;
  /** Z for each grouping factor. */
  random: Matrix[];
  zero?: Matrix;
}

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
  /** Binomial responses are proportions. */
  y: Float64Array;
  /** Prior weights or binomial trials, all positive. Absent when all are 1. */
  weights?: Float64Array;
  groups: Grouping[];
  variance?: Matrix;
  /** Serial correlation: the grouping factor whose clusters it runs within (the finest), and each row's position. */
  serial?: { kind: "ar1" | "car1"; group: number; positions: Float64Array };
  /** The `time` column. */
  time?: Float64Array;
}
