import type { Coding, Input } from "../../formula/coding.js";
import type { Association, JointOptions, Plain } from "../../options/model.js";
import type { Table } from "../../table/table.js";
import type { Design, MixedCoding } from "../design.js";

export interface BaselineCoding {
  kind: "spline" | "weibull" | "piecewise";
  /** Interior knots, ascending. */
  knots: number[];
  /** The last follow-up time. */
  horizon: number;
}

/** The arguments of `Surv()`. */
export interface OutcomeCoding {
  entry?: Input;
  stop: Input;
  status: Input;
  /** The status that means censored. */
  censored: string;
}

/** The right side of the event formula. */
export interface CovariateCoding {
  coding: Coding;
  /** The coding's columns that have a coefficient: not the intercept or functions of time alone, which are the baseline's. */
  columns: number[];
  names: string[];
}

/** All that is needed to code new subjects as the fitting ones were. Plain JSON, with no row of the data. */
export interface JointCoding {
  /** The condition of the option `subset`. */
  subset?: Input;
  options: Plain<JointOptions>;
  /** Each has one grouping factor, the subject. */
  markers: MixedCoding[];
  /** The visit-time column. */
  time: string;
  associations: Association[];
  baseline: BaselineCoding;
  outcome: OutcomeCoding;
  covariates: CovariateCoding;
  /** The status of each cause. More than one means competing risks. */
  causes: string[];
  /** The factors in `strata()`, and each stratum as `sex=f`. Without them there is one stratum, "". */
  strata: { inputs: Input[]; labels: string[] };
}

/** The markers' covariates over time. Subject i has rows `starts`[i] to `starts`[i + 1] − 1, each in force after `since`. */
export interface States {
  table: Table;
  starts: Int32Array;
  since: Float64Array;
  /** The columns that change within some subject. */
  carried: string[];
}

/** Subjects with their visits and covariates, in the user's units. Read only. */
export interface Cohort {
  coding: JointCoding;
  /** In order of first appearance among the visits, then in the events table. */
  ids: string[];
  /** Each marker's rows. Their grouping has `ids` as its levels, so some levels may have no rows. */
  markers: Design[];
  /** The columns of the event formula's right side, with a row for each subject. */
  subjects: Table;
  /** Each subject's place in `coding.strata.labels`. */
  strata: Int32Array;
  states: States;
  /** Subjects left out because an event column or a covariate is missing. */
  droppedSubjects: number;
  /** The visits and the subjects that the option `subset` left out. */
  excluded?: { rows: number; subjects: number };
}

/** What of a cohort its hazards depend on. */
export type AtRisk = Pick<Cohort, "coding" | "subjects" | "strata" | "states"> & Pick<JointDesign, "entry">;

/** A cohort with how each subject's follow-up began and ended. */
export interface JointDesign extends Cohort {
  /** Absent when all are followed from 0. */
  entry?: Float64Array;
  stop: Float64Array;
  /** A place in `coding.causes`, or −1 if censored. */
  cause: Int32Array;
  /** What it was built from, for building another model of the same data. */
  source: { visits: Table; events?: Table };
}
