import type { Control } from "../control.js";
import type { JointOptions, MixedOptions, Plain } from "../options/model.js";
import type { OptionSpec } from "../options/spec.js";

export type CheckName =
  | "nonlinearity"
  | "interaction"
  | "link"
  | "offset"
  | "variance"
  | "cluster-variance"
  | "dispersion"
  | "zeros"
  | "zero-part"
  | "random-slope"
  | "group-interaction"
  | "serial-correlation"
  | "covariance"
  | "response-type"
  | "proportional-odds"
  | "error-distribution"
  | "effects-distribution"
  | "effects-variance"
  | "outliers"
  | "cluster-confounding"
  | "baseline"
  | "proportional-hazards"
  | "association"
  | "given-parameters";

export type ModelOptions = Plain<MixedOptions> | Plain<JointOptions>;

/** How large a fault is, in the user's units. */
export interface EffectSize {
  value: number;
  /** What `value` measures, such as "largest gap between the curve and the line, in Reaction". */
  measure: string;
  /** The fault is real but too small to matter, as happens with very many rows. */
  negligible: boolean;
}

/** What a check is aimed at. */
export interface CheckSubject {
  check: CheckName;
  /** The column in question, or the random effect; `fitted` stands for the fitted value. */
  term?: string;
  /** The grouping factor in question. */
  group?: string;
  /** With several markers: the 1-based marker, and its response. */
  marker?: number;
  response?: string;
  /** The status value with competing risks, or `recurrent`. */
  cause?: string;
  /** Present when the check is of a joint model's event part. */
  submodel?: "event";
}

/** A check that applies to the model and could not be run. It has cleared nothing. */
export interface NotRun extends CheckSubject {
  title: string;
  /** Completes "… is not checked, because …". */
  reason: string;
}

/** A quantity that has one meaning in several models. */
export interface ComparedTerm {
  /** The coefficient's name, with its marker or hazard where there are several. */
  term: string;
  /**
   * `marginal effect` stands in where a model gives the coefficient another scale or meaning. It is the coefficient in a
   * regression of the rows' marginal means on the first model's terms. `marginal mean` is that of one row.
   */
  scale: "coefficient" | "marginal effect" | "marginal mean";
}

/** What a fix does to one quantity. */
export interface Move extends ComparedTerm {
  before: number;
  after: number;
  seBefore: number;
  seAfter: number;
  /** `after` less `before`, in standard errors. */
  shift: number;
}

/** Whether a fix changes the answer. */
export interface Impact {
  matters: boolean;
  /** The largest moves, in a sentence or two. */
  message: string;
  /** The coefficients, the largest shift first; then, if the mean changes its form, the row that moves most. */
  moves: Move[];
}

/** Another model to fit. */
export interface Proposal<Options = ModelOptions> {
  /** All the options of the model. One that must go is set to `undefined`. */
  fix: Options;
  /** The command that fits `fix`. */
  command: string;
  /** Whether `fix` was fitted. It is not when the data are very large or time runs out. */
  tried: boolean;
  /** How far AIC falls, on the scale of the first response. Absent where the likelihoods do not compare. */
  gain?: number;
  impact?: Impact;
}

/** One test, aimed at one fault. A flagged one proposes a model that mends the fault, if there is one. */
export interface Finding<Options = ModelOptions> extends CheckSubject, Partial<Proposal<Options>> {
  /** A heading of a few words. */
  title: string;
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
  /** The fix helps, but `diagnose()` of it still has this flag, or cannot run this check. */
  remains?: "flagged" | "unchecked";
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
  /** Every check that applies and did not run. */
  notRun: NotRun[];
  /** For a singular fit: a model with fewer random effects that fits as well. */
  simpler?: Proposal<Options> & { message: string };
  /** What is no fault but calls for a look: an influential cluster, a miscalibrated marginal mean, a lack of time. */
  notes: string[];
  /** What calls for no action, such as clusters whose effects are much shrunk. */
  remarks: string[];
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
  /** The most seconds to take. By default, ten times what the fit took, and at least two. */
  timeLimit?: number;
}

export const DIAGNOSE_OPTIONS: OptionSpec[] = [
  { name: "file", type: "text", help: "the data's file name" },
  { name: "commandOptions", type: "table", help: "other options to repeat in each command" },
  { name: "timeLimit", type: "number", range: [0, 1e6], help: "the most seconds to take" },
];
