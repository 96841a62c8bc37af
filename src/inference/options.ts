import type { Control } from "../control.js";
import { LEVEL_OPTION, type OptionSpec, SEED } from "../options/spec.js";
import type { Data } from "../table/table.js";

/** A level, a number, or a date as `2020-03-01`. */
export type Value = string | number | boolean;

const ADJUSTMENTS = ["none", "tukey", "dunnett", "holm"] as const;
export type Adjustment = (typeof ADJUSTMENTS)[number];

export interface AverageOptions extends Control {
  /** Columns to set to each of their levels. */
  by?: string | string[];
  /** Columns to set to these values. */
  at?: Record<string, Value | Value[]>;
  /** The columns whose cells are contrasted, within each combination of the others. By default, the first with several. */
  compare?: string | string[];
  /** Each cell against the first, or every pair. */
  pairs?: "first" | "all";
  /** Contrasts by name, in place of pairs. Each has a weight for each compared cell, in the order of the means. */
  weights?: Record<string, number[]>;
  /** How p-values and intervals allow for the number of contrasts. */
  adjust?: Adjustment;
  /** A column of numbers. The means' average slope in it takes the place of the means. */
  slope?: string;
  /** What the other columns are averaged over. */
  over?: "rows" | "clusters" | "grid";
  /** Rows to average over, in place of the fitting rows. */
  data?: Data;
  /** The 1-based marker of a joint model. */
  marker?: number;
  level?: number;
}

export interface MarginalCoefficientOptions {
  /** The 1-based marker of a joint model. */
  marker?: number;
  level?: number;
}

export interface TermTestOptions {
  /** 2 ignores the terms that contain the one tested; 3 averages over them. */
  type?: 2 | 3;
}

export interface CompareOptions extends Control {
  /** `ML` refits REML models even where their fixed effects are the same. */
  method?: "ML";
}

export interface IntervalOptions extends Control {
  method?: "profile" | "bootstrap";
  level?: number;
  /** The terms to give intervals for, by default all. */
  terms?: string | string[];
  replicates?: number;
  seed?: number;
}

const MARKER: OptionSpec = { name: "marker", type: "integer", help: "which marker of a joint model", default: "1" };

/** All but `at` and `weights`, whose values depend on the columns. */
export const AVERAGE_OPTIONS: OptionSpec[] = [
  { name: "by", type: "column", list: "also", help: "give means at each level of this factor" },
  {
    name: "compare",
    type: "column",
    list: "also",
    help: "the columns whose cells are contrasted, if not the first that has several values",
  },
  { name: "pairs", type: "choice", choices: ["first", "all"], default: "first", help: "contrast each value with" },
  { name: "adjust", type: "choice", choices: ADJUSTMENTS, default: "none", help: "allow for the number of contrasts" },
  { name: "slope", type: "column", help: "give the average slope in this column, in place of means" },
  {
    name: "over",
    type: "choice",
    choices: ["rows", "clusters", "grid"],
    help: "what the other covariates are averaged over",
  },
  { name: "data", type: "table", help: "rows to average over, in place of the fitting rows" },
  MARKER,
  LEVEL_OPTION,
];

export const MARGINAL_COEFFICIENT_OPTIONS: OptionSpec[] = [MARKER, LEVEL_OPTION];

export const TERM_TEST_OPTIONS: OptionSpec[] = [
  { name: "type", type: "integer", range: [2, 3], default: "2", placeholder: "type", help: "type 2 or type 3 tests" },
];

export const COMPARE_OPTIONS: OptionSpec[] = [
  { name: "method", type: "choice", choices: ["ML"], help: "refit REML models by ML in any case" },
];

export const INTERVAL_OPTIONS: OptionSpec[] = [
  {
    name: "method",
    type: "choice",
    choices: ["profile", "bootstrap"],
    default: "profile",
    help: "more accurate intervals than Wald's",
  },
  { name: "terms", type: "text", list: "also", help: "a parameter to give an interval for, if not all" },
  {
    name: "replicates",
    type: "integer",
    range: [20, 1_000_000],
    default: "1000",
    placeholder: "count",
    help: "the number of bootstrap refits",
  },
  SEED,
  LEVEL_OPTION,
];
