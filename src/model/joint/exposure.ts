import { type Matrix, zeros } from "../../numeric/matrix.js";
import type { AtRisk, Episodes } from "./design.js";
import { type FeatureRewriter, hazardRows } from "./hazard-rows.js";
import { eventCovariates, type Process, processesOf, RECURRENT } from "./processes.js";
import { type Moments, type TimeIntervals, timeRule } from "./time-rule.js";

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

/** The rows of an exposure before they are coded. An event has the weight 1. */
export interface ExposureMoments extends Moments, Pick<Exposure, "starts" | "events"> {
  weights: Float64Array;
}

/** The intervals at risk and the events of each history. Those of history i start at `firstIntervals`[i] and `firstEvents`[i]. */
interface Observed {
  intervals: TimeIntervals;
  firstIntervals: ArrayLike<number>;
  events: { time: number; cause: number }[];
  firstEvents: ArrayLike<number>;
}

function terminalEvents(intervals: TimeIntervals, causes: Int32Array): Observed {
  const events: Observed["events"] = [];
  const firstEvents = new Int32Array(causes.length + 1);
  for (let i = 0; i < causes.length; i++) {
    if (causes[i] >= 0) events.push({ time: intervals.to[i], cause: causes[i] });
    firstEvents[i + 1] = events.length;
  }
  return { intervals, firstIntervals: firstEvents.map((_, i) => i), events, firstEvents };
}

/** The parts of the subjects' episodes that lie within the intervals. Episodes that touch are joined, which saves points. */
function recurrences(episodes: Episodes, within: TimeIntervals): Observed {
  const [subjects, from, to, firstIntervals, firstEvents]: number[][] = [[], [], [], [0], [0]];
  const events: Observed["events"] = [];
  within.subjects.forEach((subject, i) => {
    for (let k = episodes.starts[subject]; k < episodes.starts[subject + 1]; k++) {
      const lower = Math.max(episodes.from[k], within.from?.[i] ?? 0);
      const upper = Math.min(episodes.to[k], within.to[i]);
      if (upper <= lower) continue;
      if (episodes.recurs[k] && upper === episodes.to[k]) events.push({ time: upper, cause: 0 });
      if (to.length > firstIntervals[i] && to.at(-1) === lower) to.pop();
      else {
        subjects.push(subject);
        from.push(lower);
      }
      to.push(upper);
    }
    firstIntervals.push(to.length);
    firstEvents.push(events.length);
  });
  const intervals = { subjects: Int32Array.from(subjects), from: Float64Array.from(from), to: Float64Array.from(to) };
  return { intervals, firstIntervals, events, firstEvents };
}

/**
 * The points in time and the events of one process, in one history for each of the `intervals`. `causes` are those of
 * the terminal events that end them, or −1.
 */
export function exposureMoments(
  cohort: AtRisk,
  process: Process,
  intervals: TimeIntervals,
  causes: Int32Array,
  fineness: number,
): ExposureMoments {
  const observed =
    process === RECURRENT ? recurrences(cohort.episodes as Episodes, intervals) : terminalEvents(intervals, causes);
  const rule = timeRule(cohort, observed.intervals, fineness, [process]);
  const count = rule.times.length + observed.events.length;
  const starts = new Int32Array(causes.length + 1);
  const subjects = new Int32Array(count);
  const times = new Float64Array(count);
  const weights = new Float64Array(count).fill(1);
  const events = new Int16Array(count).fill(AT_RISK);
  for (let i = 0, j = 0, k = 0; i < causes.length; i++) {
    for (const end = rule.starts[observed.firstIntervals[i + 1]]; k < end; j++, k++) {
      times[j] = rule.times[k];
      weights[j] = rule.weights[k];
    }
    for (let e = observed.firstEvents[i]; e < observed.firstEvents[i + 1]; j++, e++) {
      times[j] = observed.events[e].time;
      events[j] = observed.events[e].cause;
    }
    subjects.fill(intervals.subjects[i], starts[i], j);
    starts[i + 1] = j;
  }
  return { starts, subjects, times, weights, events };
}

function emptyExposure(count: number): Exposure {
  const strata = new Int32Array(count);
  return { starts: new Int32Array(count + 1), features: zeros(0, 0), events: new Int16Array(0), strata };
}

/** The exposure of each event process in those histories. */
export function exposuresOf(
  cohort: AtRisk,
  intervals: TimeIntervals,
  causes: Int32Array,
  fineness: number,
  finish?: FeatureRewriter,
): Exposure[] {
  return processesOf(cohort.coding).map((process) => {
    if (process !== RECURRENT && cohort.coding.causes.length === 0) return emptyExposure(causes.length);
    const moments = exposureMoments(cohort, process, intervals, causes, fineness);
    const { starts, weights, events } = moments;
    const { features } = hazardRows(cohort, moments, process, finish);
    for (let j = 0; j < weights.length; j++) features.values[j * features.columns] += Math.log(weights[j]);
    const { strata } = eventCovariates(cohort, process);
    return { starts, features, events, strata: intervals.subjects.map((subject) => strata[subject]) };
  });
}

/** The exposures of `count` histories that say nothing about events. */
export const noExposures = ({ coding }: AtRisk, count: number): Exposure[] =>
  processesOf(coding).map(() => emptyExposure(count));

/** The row after the last of a history's points, where its events begin. */
export function endOfPoints({ starts, events }: Exposure, history: number): number {
  let end = starts[history + 1];
  while (end > starts[history] && events[end - 1] !== AT_RISK) end--;
  return end;
}
