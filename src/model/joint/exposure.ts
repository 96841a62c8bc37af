import { type Matrix, zeros } from "../../numeric/matrix.js";
import type { AtRisk } from "./design.js";
import { hazardRows } from "./hazard-rows.js";
import { type Intervals, timeRule } from "./time-rule.js";

/** The mark of a row that is a point of the rule in time, and not an event. */
export const AT_RISK = -1;

/**
 * The time at risk and the events of one event process, in some histories. With η the log hazard of a cause, a history
 * adds −exp η to that cause's log-likelihood for each point of the rule in time, and η for each event of that cause.
 */
export interface Exposure {
  /** History i has rows `starts`[i] to `starts`[i + 1] − 1: first its points, then its events, which share one cause. */
  starts: Int32Array;
  /** A point has the logarithm of its weight in the offset. */
  features: Matrix;
  /** For each row, `AT_RISK` or the cause of its event. */
  events: Int16Array;
  /** The stratum of each history. */
  strata: Int32Array;
}

/** Rewrites a batch of one process's rows of features in place. */
export type FeatureRewriter = (batch: Matrix, process: number) => void;

/** The exposure of each event process over the `intervals`. A cause of −1 means that no event ends the interval. */
export function exposuresOf(
  cohort: AtRisk,
  intervals: Intervals,
  causes: Int32Array,
  fineness: number,
  finish?: FeatureRewriter,
): Exposure[] {
  const rule = timeRule(cohort, intervals, fineness);
  const starts = new Int32Array(rule.starts.length);
  for (let i = 0; i < causes.length; i++) {
    starts[i + 1] = starts[i] + rule.starts[i + 1] - rule.starts[i] + (causes[i] < 0 ? 0 : 1);
  }
  const subjects = new Int32Array(starts[causes.length]);
  const times = new Float64Array(subjects.length);
  const events = new Int16Array(subjects.length).fill(AT_RISK);
  for (let i = 0; i < causes.length; i++) {
    for (let j = starts[i], k = rule.starts[i]; j < starts[i + 1]; j++, k++) {
      subjects[j] = intervals.subjects[i];
      times[j] = k < rule.starts[i + 1] ? rule.times[k] : intervals.to[i];
    }
    if (causes[i] >= 0) events[starts[i + 1] - 1] = causes[i];
  }
  const { features } = hazardRows(cohort, { subjects, times }, finish && ((batch) => finish(batch, 0)));
  for (let i = 0; i < causes.length; i++) {
    for (let j = starts[i], k = rule.starts[i]; k < rule.starts[i + 1]; j++, k++) {
      features.values[j * features.columns] += Math.log(rule.weights[k]);
    }
  }
  return [{ starts, features, events, strata: intervals.subjects.map((subject) => cohort.strata[subject]) }];
}

/** The exposures of `count` histories that say nothing about events. */
export function noExposures(_cohort: AtRisk, count: number): Exposure[] {
  const strata = new Int32Array(count);
  return [{ starts: new Int32Array(count + 1), features: zeros(0, 0), events: new Int16Array(0), strata }];
}

/** The row after the last of a history's points, where its events begin. */
export function endOfPoints({ starts, events }: Exposure, history: number): number {
  let end = starts[history + 1];
  while (end > starts[history] && events[end - 1] !== AT_RISK) end--;
  return end;
}
