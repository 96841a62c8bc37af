import type { Control } from "../control.js";
import type { Data } from "../table/table.js";

export type ModelKind = "mixed" | "joint";

export const FAMILY_NAMES = [
  "gaussian",
  "student",
  "binomial",
  "betabinomial",
  "ordinal",
  "poisson",
  "negbin",
  "negbin1",
  "compois",
  "truncated_poisson",
  "truncated_negbin",
  "truncated_negbin1",
  "truncated_compois",
  "gamma",
  "tweedie",
  "beta",
] as const;
export const LINK_NAMES = ["identity", "log", "logit", "probit", "cloglog"] as const;
export const BASELINE_NAMES = ["spline", "weibull", "piecewise"] as const;
export const ASSOCIATIONS = ["value", "slope", "area", "effects", "variability"] as const;
export const CONTRASTS = ["treatment", "sum", "helmert", "poly"] as const;
export const DATE_UNITS = ["days", "weeks", "months", "years"] as const;

export type FamilyName = (typeof FAMILY_NAMES)[number];
export type LinkName = (typeof LINK_NAMES)[number];
export type AssociationKind = (typeof ASSOCIATIONS)[number];
export type Contrasts = (typeof CONTRASTS)[number];
export type DateUnit = (typeof DATE_UNITS)[number];

interface CommonOptions extends Control {
  /** Quadrature nodes per dimension. `auto` refines until `logLik` is within 0.001; 1 is Laplace. */
  nodes?: "auto" | number;
  /** A column of prior weights: Gaussian variance σ²/w, or binomial trials. */
  weights?: string;
  /** `~ terms` that the Gaussian error variance depends on. */
  variance?: string;
  /** `~ terms` for the logarithm of any other family's dispersion parameter. */
  dispersion?: string;
  varianceLink?: "log" | "identity";
  /** `~ terms` for the logit of the probability of a structural zero. */
  zero?: string;
  zeroModel?: "inflated" | "hurdle";
  /** The covariance of a subject's Gaussian errors, such as `us(visit | id)`, `ar1(visit)` or `car1(time)`. */
  correlation?: string;
  /** `robust` standard errors hold whatever the covariance within clusters. */
  se?: "model" | "robust";
  /** The number of normals, with one covariance matrix, that the random effects are a mixture of. */
  effectsMixture?: number;
  /** The estimate b̂ of the random effects. */
  effects?: "mode" | "mean";
  /** The reference level of each factor named, by column. */
  reference?: Record<string, string>;
  /** How factors are coded: one kind for all, or a kind for each factor named, by column. */
  contrasts?: Contrasts | Record<string, Contrasts>;
  /** A condition that the rows to use must meet, such as `PARAMCD == "ALT" & ANL01FL == "Y"`. */
  subset?: string;
  /** The unit in which dates count when a formula uses them as numbers. */
  dateUnit?: DateUnit;
  seed?: number;
}

export interface MixedOptions extends CommonOptions {
  formula: string;
  family?: FamilyName;
  link?: LinkName;
  method?: "REML" | "ML";
  /** How t and F tests of a Gaussian model allow for a small sample. Kenward–Roger also enlarges standard errors. */
  df?: "satterthwaite" | "kenward-roger";
  /** The column that orders a cluster's rows. */
  time?: string;
}

export interface JointOptions extends CommonOptions {
  /** One formula for each marker. */
  formula: string | string[];
  family?: FamilyName | FamilyName[];
  link?: LinkName | LinkName[];
  /** The event that ends follow-up: `Surv(stop, status) ~ terms` or `Surv(start, stop, status) ~ terms`. */
  event?: string;
  /** An event that repeats: `Surv(start, stop, status) ~ terms`. A model needs this or `event`, and may have both. */
  recurrent?: string;
  /** The intervals at risk of the recurrent event, joined on the grouping column. */
  episodes?: Data;
  /** The visit-time column. */
  time: string;
  /** One row per subject or per (start, stop] interval, joined on the grouping column, when the visits do not hold the event columns. */
  events?: Data;
  baseline?: (typeof BASELINE_NAMES)[number];
  /** Interior knots of the baseline. */
  knots?: number[];
  /** `value`, `slope`, `area`, `effects` or `variability`, as in `value(lag = 2)`, `slope(marker = 2)` or `value:drug`. */
  association?: string | string[];
  /** What to do about visits after a subject's event or censoring. */
  laterVisits?: "refuse" | "ignore" | "use";
  /** Competing risks: the status value that means censored. */
  censored?: string | number;
  /** What b̂ is estimated from: markers and event time, or the markers alone. */
  information?: "all" | "markers";
}

/** Options as plain JSON: what a fit remembers, a saved model stores and a finding's fix offers. */
export type Plain<Options> = Omit<Options, keyof Control | "events" | "episodes">;
