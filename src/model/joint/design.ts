import type { Coding, Input } from "../../formula/coding.js";
import type { AssociationKind, JointOptions, Plain } from "../../options/model.js";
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

/** What one event formula learned from the data. */
export interface EventCoding {
  baseline: BaselineCoding;
  outcome: OutcomeCoding;
  covariates: CovariateCoding;
  /** The factors in `strata()`, and each stratum as `sex=f`. Without them there is one stratum, "". */
  strata: { inputs: Input[]; labels: string[] };
}

/** One way in which one marker enters the log hazards. */
export interface AssociationCoding {
  kind: AssociationKind;
  /** A place in `markers`. */
  marker: number;
  /** The hazard at time t reads the marker at max(t − lag, 0). */
  lag?: number;
  /** The covariates that the association differs by. Each of their columns, an intercept included, has a coefficient. */
  modifiers?: Coding;
}

/**
 * All that is needed to code new subjects as the fitting ones were. Plain JSON, with no row of the data. The fields of
 * `EventCoding` describe the terminal event, which is the one that ends follow-up.
 */
export interface JointCoding extends EventCoding {
  /** The condition of the option `subset`. */
  subset?: Input;
  options: Plain<JointOptions>;
  /** Each has one grouping factor, the subject. */
  markers: MixedCoding[];
  /** The visit-time column. */
  time: string;
  /** Marker by marker. */
  associations: AssociationCoding[];
  /**
   * The status of each cause of the terminal event. More than one means competing risks. A model without a terminal
   * event has none, and its `baseline` and `outcome` repeat those of the recurrent event.
   */
  causes: string[];
  recurrent?: EventCoding;
}

/** Covariates as step functions of time. Subject i has rows `starts`[i] to `starts`[i + 1] − 1, each in force after `since`. */
export interface States {
  table: Table;
  starts: Int32Array;
  since: Float64Array;
  /** The columns that change within some subject. */
  carried: string[];
}

/** The columns that one event formula reads on its right side, with those that the associations differ by. */
export interface EventCovariates {
  /** A row for each subject. A covariate that changes has its first value here. */
  subjects: Table;
  /** The same columns over time. */
  periods: States;
  /** Each subject's place in the labels of the strata. */
  strata: Int32Array;
}

/** The intervals (`from`, `to`] on which subjects are at risk of the recurrent event, by subject and then time. */
export interface Episodes extends EventCovariates {
  /** Subject i has episodes `starts`[i] to `starts`[i + 1] − 1. */
  starts: Int32Array;
  from: Float64Array;
  to: Float64Array;
  /** 1 where the episode ends in a recurrence. */
  recurs: Uint8Array;
}

/** Subjects with their visits and covariates, in the user's units. Read only. */
export interface Cohort extends EventCovariates {
  coding: JointCoding;
  /** In order of first appearance among the visits, then in the events table. */
  ids: string[];
  /** Each marker's rows. Their grouping has `ids` as its levels, so some levels may have no rows. */
  markers: Design[];
  /** The markers' covariates over time. */
  states: States;
  /** Undefined without a recurrent event. */
  episodes: Episodes | undefined;
  /** Subjects left out because an event column or a covariate is missing. */
  droppedSubjects: number;
  /** The visits and the subjects that the option `subset` left out. */
  excluded?: { rows: number; subjects: number };
}

/** What of a cohort its hazards depend on. */
export type AtRisk = Omit<Cohort, "ids" | "markers" | "droppedSubjects" | "excluded"> & Pick<JointDesign, "entry">;

/** The tables that may come with the visits. */
export interface EventTables {
  events?: Table;
  episodes?: Table;
}

/** A cohort with how each subject's follow-up began and ended. */
export interface JointDesign extends Cohort {
  /** Absent when all are followed from 0. */
  entry?: Float64Array;
  stop: Float64Array;
  /** A place in `coding.causes`, or −1 if censored. */
  cause: Int32Array;
  /** How many visits came after the end of follow-up. The option `laterVisits` says whether `markers` have them. */
  laterVisits: number;
  /** What it was built from, for building another model of the same data. */
  source: { visits: Table } & EventTables;
}
