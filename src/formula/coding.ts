import type { CentredContrasts } from "./contrasts.js";

/** Arithmetic on table columns, with whatever was learned from the data, such as a mean, written in as a constant. */
export type Recipe =
  | { kind: "constant"; value: number }
  /** A date column counts in units of `days` days. */
  | { kind: "column"; name: string; days?: number }
  /** 1 where the column holds one of these texts, else 0. */
  | { kind: "among"; name: string; levels: string[] }
  /** Each row's place among a factor's levels, from 0. */
  | { kind: "level"; factor: Factor }
  /** `ave()`: the `summary` of the operand in each cluster of the columns `by`, with the values for known clusters. */
  | { kind: "cluster"; summary: string; operand: Recipe; by: string[]; clusters: string[]; values: number[] }
  | { kind: "operation"; name: string; operands: Recipe[] };

export const constant = (value: number): Recipe => ({ kind: "constant", value });
export const operation = (name: string, ...operands: Recipe[]): Recipe => ({ kind: "operation", name, operands });
export const not = (operand: Recipe): Recipe => operation("==", operand, constant(0));
export const levelOf = (factor: Factor): Recipe => ({ kind: "level", factor });

/** Functions that turn one number into several columns. */
export type Basis =
  /** p₋₁ = 0, p₀ = 1, pₖ₊₁ = (x − centresₖ) pₖ − ratiosₖ pₖ₋₁; column k is pₖ₊₁ / lengthsₖ. */
  | { kind: "poly"; centres: number[]; ratios: number[]; lengths: number[] }
  | { kind: "ns" | "bs"; lower: number; upper: number; knots: number[]; degree: number; intercept: boolean };

/** Something that terms are products of: `x`, `ns(year, 2)`, `factor(period)`. */
export interface Input {
  label: string;
  recipe: Recipe;
  basis?: Basis;
  /** A factor's levels, the reference first. */
  levels?: string[];
  /** The recipe gives 0 and 1, for the levels FALSE and TRUE. */
  logical?: boolean;
  /** The recipe gives places in this list of texts, as for the intervals of `cut()`. Each in use is a level. */
  labels?: string[];
  /** A factor's contrasts, unless they are treatment contrasts. */
  contrasts?: CentredContrasts;
}

export type Factor = Input & { levels: string[] };

/** One term of a model matrix. */
export interface CodedTerm {
  /** As R prints it: `(Intercept)`, `ns(year, 2)`, `sex:year`. */
  label: string;
  /** Its columns in the matrix, after aliased ones are dropped. */
  columns: number[];
  /** The table columns that it reads. */
  variables: string[];
  /** Its places in the coding's `inputs`. */
  inputs: number[];
  /** The matrix column, or −1, of each combination of its inputs' levels and columns; the first varies fastest. */
  slots: number[];
  /**
   * Those of its inputs that enter through their sum, Helmert or polynomial contrasts. Contrast j has the slot of
   * level j, and the first level's slot is empty, as with treatment contrasts.
   */
  centred?: number[];
}

/** A column that earlier ones determine: in every row, the weighted sum of it and them is 0, to within `slack`. */
export interface Alias {
  column: number;
  weights: number[];
  slack: number;
}

/** How rows become a model matrix. It remembers levels, knots and centring, and is plain JSON. */
export interface Coding {
  /** The matrix columns, as R names them. */
  names: string[];
  /** Columns dropped because earlier ones determine them. */
  aliased: string[];
  terms: CodedTerm[];
  /**
   * Every table column read, offsets included, with its levels in coding order when it serves as a factor, and the
   * days in one unit when it holds dates. An `optional` one may be missing, because `is.na()` provides for that.
   */
  variables: { name: string; levels?: string[]; days?: number; optional?: boolean }[];
  inputs: Input[];
  offset?: Recipe;
  /** The columns before any were dropped, and how those depend on the others. */
  complete?: { names: string[]; terms: CodedTerm[]; aliases: Alias[] };
}
