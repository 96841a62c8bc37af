import type { Control } from "../control.js";
import { type OptionSpec, THREADS } from "../table/option-spec.js";
import type { Data } from "../table/table.js";

/** A level, a number, or a date as `2020-03-01`. */
export type Value = string | number | boolean;

export interface AverageOptions extends Control {
  /** Columns to set to each of their levels. */
  by?: string | string[];
  /** Columns to set to these values. */
  at?: Record<string, Value | Value[]>;
  /** The column whose values are contrasted: its levels, unless `at` has it. By default, the first with several. */
  compare?: string;
  /** Each value against the first, or every pair. */
  pairs?: "first" | "all";
  /** What the other columns are averaged over. */
  over?: "rows" | "clusters" | "grid";
  /** Rows to average over, in place of the fitting rows. */
  data?: Data;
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

const level: OptionSpec = { name: "level", type: "number", help: "the confidence level", default: "0.95" };

/** All but `at`, whose values depend on the columns. */
export const AVERAGE_OPTIONS: OptionSpec[] = [
  { name: "by", type: "column", list: "also", help: "columns to set to each of their levels" },
  { name: "compare", type: "column", help: "the column whose values are contrasted" },
  { name: "pairs", type: "choice", choices: ["first", "all"], default: "first", help: "which values are contrasted" },
  { name: "over", type: "choice", choices: ["rows", "clusters", "grid"], help: "what the means are averaged over" },
  { name: "data", type: "table", help: "rows to average over, in place of the fitting rows" },
  { name: "marker", type: "integer", help: "the marker of a joint model", default: "1" },
  level,
];

export const TERM_TEST_OPTIONS: OptionSpec[] = [
  { name: "type", type: "integer", range: [2, 3], default: "2", help: "the type of the tests of terms" },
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
    help: "how intervals are found",
  },
  { name: "terms", type: "text", list: "also", help: "the terms to give intervals for" },
  {
    name: "replicates",
    type: "integer",
    range: [20, 1_000_000],
    default: "1000",
    help: "the number of bootstrap refits",
  },
  { name: "seed", type: "integer", help: "the seed of the bootstrap" },
  THREADS,
  level,
];
