import type { Control } from "../control.js";
import type { JointOptions, MixedOptions, Plain } from "../options/model.js";
import type { OptionSpec } from "../options/spec.js";

export type CheckName =
  | "nonlinearity"
  | "link"
  | "variance"
  | "dispersion"
  | "zeros"
  | "random-slope"
  | "serial-correlation"
  | "error-distribution"
  | "effects-distribution"
  | "outliers"
  | "cluster-confounding"
  | "baseline"
  | "proportional-hazards"
  | "association";

export type ModelOptions = Plain<MixedOptions> | Plain<JointOptions>;

/** How large a fault is, in the user's units. */
export interface EffectSize {
  value: number;
  /** What `value` measures, such as "largest gap between the curve and the line, in Reaction". */
  measure: string;
  /** The fault is real but too small to matter, as happens with very many rows. */
  negligible: boolean;
}

/** One test, aimed at one fault. */
export interface Finding<Options = ModelOptions> {
  check: CheckName;
  /** A heading of a few words. */
  title: string;
  /** The column in question, or the random effect; `fitted` stands for the fitted value. */
  term?: string;
  /** The grouping factor in question. */
  group?: string;
  /** The 1-based marker, with several; the status value, with competing risks. */
  marker?: number;
  cause?: string;
  /** Present when the check is of a joint model's event part. */
  submodel?: "event";
  /** Whether the check is about the model for a given cluster, or for the population of clusters. */
  target: "conditional" | "marginal";
  /** Of this test alone. */
  p: number;
  /** Allows for the number of checks. */
  adjustedP: number;
  flagged: boolean;
  /** One plain sentence. */
  message: string;
  /** Present when flagged. */
  effect?: EffectSize;
  /** All the options of a model that mends the fault. One that must go is set to `undefined`. */
  fix?: Options;
  /** The command that fits `fix`. */
  command?: string;
  /** What to try, where no option mends the fault. */
  advice?: string;
  /** The places in `findings` of the other flags that go when `fix` is fitted. */
  clears?: number[];
  /** The place in `findings` of an earlier finding whose fix clears this flag. */
  clearedBy?: number;
  /** The 1-based rows of the data, or the ids of the clusters, that stand out. */
  rows?: number[];
  clusters?: string[];
}

/** One grouping factor's clusters, in order of first appearance. Influence may be computed when it is first read. */
export interface ClusterTable {
  group: string;
  id: string[];
  /** The number of rows. */
  size: Int32Array;
  /** The mean over its effects of V̂ₐₐ/D̂ₐₐ: 0 when the cluster's own rows fix its effects, 1 when they tell nothing. */
  shrinkage: Float64Array;
  /** Cook's distance over the coefficients, had the cluster been left out. NaN for given parameters. */
  influence: Float64Array;
  /** The coefficient that moves most without the cluster, as a place in `coefficients`, and by how many SEs. */
  mostMoved: Int32Array;
  shift: Float64Array;
  coefficients: string[];
}

export interface Diagnosis<Options = ModelOptions> {
  /** Every check that ran: flagged ones first, the most likely cause at the top. */
  findings: Finding<Options>[];
  /** One sentence on the whole. */
  verdict: string;
  /** What is worth knowing but is no fault: sparse clusters, influential ones, checks that could not run. */
  notes: string[];
  /** The most that a correct model risks of getting any flag. */
  level: number;
  /** One for each grouping factor. */
  clusters: ClusterTable[];
}

export interface DiagnoseOptions extends Control {
  /** The data's file name, for each finding's `command`. */
  file?: string;
  /** Other options to repeat in `command`: those of `readTable`, and `events` as a file name. */
  commandOptions?: object;
}

export const DIAGNOSE_OPTIONS: OptionSpec[] = [
  { name: "file", type: "text", help: "the data's file name" },
  { name: "commandOptions", type: "table", help: "other options to repeat in each command" },
];
