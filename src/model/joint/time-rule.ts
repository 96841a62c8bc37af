import { timeBreaks } from "../../formula/breaks.js";
import type { Coding } from "../../formula/coding.js";
import { baselineOf } from "../../hazards/baseline.js";
import { gaussLegendre } from "../../numeric/quadrature.js";
import { meanParts } from "../effects.js";
import type { AtRisk, States } from "./design.js";
import { modifiersOf } from "./links.js";
import { eventCoding, eventCovariates, type Process, TERMINAL } from "./processes.js";

/** Stretches of subjects' time. Without `from`, they start at 0. */
export interface TimeIntervals {
  subjects: Int32Array;
  from?: Float64Array;
  to: Float64Array;
}

/** Subjects at times. */
export interface Moments {
  subjects: Int32Array;
  times: Float64Array;
}

/** The integral of f over interval i is Σ wⱼ f(tⱼ), for j from `starts`[i] to `starts`[i + 1] − 1. Times ascend. */
export interface TimeRule extends Moments {
  starts: Int32Array;
  weights: Float64Array;
  /** The number of points on each smooth piece in turn. */
  sizes: Uint8Array;
}

const ascending = (times: number[]): number[] => [...new Set(times)].sort((a, b) => a - b);

type Breaks = (subject: number) => number[];

const withinFollowUp = [new WeakMap<AtRisk, Breaks>(), new WeakMap<AtRisk, Breaks>()];

/** For each subject, the times up to `end` at which its hazard may jump or have a corner. */
function breaksOf(cohort: AtRisk, process: Process, end: number): Breaks {
  const { horizon } = cohort.coding.baseline;
  if (end > horizon) return findBreaks(cohort, process, end);
  const breaks = withinFollowUp[process].get(cohort) ?? findBreaks(cohort, process, horizon);
  withinFollowUp[process].set(cohort, breaks);
  return breaks;
}

function findBreaks(cohort: AtRisk, process: Process, end: number): Breaks {
  const { coding, states, entry } = cohort;
  const { baseline, covariates } = eventCoding(coding, process);
  const { periods } = eventCovariates(cohort, process);
  const search = (codings: Coding[], { table }: States) => {
    const rows = new Int32Array(table.rowCount).map((_, row) => row);
    return timeBreaks(codings, table, rows, coding.time, 0, end);
  };
  const byState = search(
    coding.markers.flatMap(({ fixed, groups }) => [fixed, ...meanParts(groups[0])]),
    states,
  );
  const byPeriod = search([covariates.coding, ...modifiersOf(coding)], periods);
  const within = ({ starts, since }: States, lists: number[][], subject: number): number[] => [
    ...lists.slice(starts[subject], starts[subject + 1]).flat(),
    ...since.subarray(starts[subject] + 1, starts[subject + 1]),
  ];
  const lags = ascending(coding.associations.flatMap(({ lag }) => lag ?? []));
  const timesOf = (subject: number): number[] => {
    const ofMarkers = within(states, byState, subject);
    return ascending([
      ...baseline.knots,
      ...(baseline.kind === "spline" ? [baseline.horizon] : []),
      // The likelihood's two integrals then share their points up to entry, so that their errors cancel.
      ...(entry ? [entry[subject]] : []),
      ...within(periods, byPeriod, subject),
      ...ofMarkers,
      // A lagged marker is level until the lag, and has each of its corners that much later.
      ...lags.flatMap((lag) => [lag, ...ofMarkers.map((time) => time + lag)]),
    ]);
  };
  const isUniform = (lists: number[][]) =>
    lists.length === states.starts.length - 1 && lists.every((times) => times === lists[0]);
  if (entry || !isUniform(byState) || !isUniform(byPeriod)) return timesOf;
  const shared = timesOf(0);
  return () => shared;
}

/**
 * Gauss–Legendre rules in u, where t = u^power, on each smooth piece of each interval. A piece gets points by the
 * square root of its share of follow-up; `fineness` multiplies their number. The rule serves the hazards of `processes`.
 */
export function timeRule(
  cohort: AtRisk,
  { subjects, from, to }: TimeIntervals,
  fineness = 1,
  processes: Process[] = [TERMINAL],
): TimeRule {
  const { power, points } = baselineOf(cohort.coding.baseline);
  const root = power === 1 ? (time: number) => time : (time: number) => time ** (1 / power);
  const density = (points * fineness) ** 2 / root(cohort.coding.baseline.horizon);
  const fewest = Math.ceil(2 * fineness);
  const end = to.reduce((most, time) => Math.max(most, time), 0);
  const each = processes.map((process) => breaksOf(cohort, process, end));
  const breaks: Breaks = each.length === 1 ? each[0] : (subject) => ascending(each.flatMap((own) => own(subject)));
  const starts = new Int32Array(subjects.length + 1);
  /** The lower end, width and number of points of each piece in turn. */
  const pieces: number[] = [];
  let times: number[] = [];
  for (let i = 0; i < subjects.length; i++) {
    if (subjects[i] !== subjects[i - 1]) times = breaks(subjects[i]);
    starts[i + 1] = starts[i];
    for (let k = 0, lower = from ? from[i] : 0; lower < to[i]; k++) {
      const upper = k < times.length ? Math.min(times[k], to[i]) : to[i];
      if (upper <= lower) continue;
      const start = root(lower);
      const width = root(upper) - start;
      const count = Math.min(200, Math.max(fewest, Math.ceil(Math.sqrt(density * width))));
      pieces.push(start, width, count);
      starts[i + 1] += count;
      lower = upper;
    }
  }
  const total = starts[subjects.length];
  const rule = {
    starts,
    subjects: new Int32Array(total),
    times: new Float64Array(total),
    weights: new Float64Array(total),
    sizes: new Uint8Array(pieces.length / 3).map((_, piece) => pieces[3 * piece + 2]),
  };
  for (let i = 0; i < subjects.length; i++) rule.subjects.fill(subjects[i], starts[i], starts[i + 1]);
  for (let piece = 0, j = 0; piece < pieces.length; piece += 3) {
    const { nodes, weights } = gaussLegendre(pieces[piece + 2]);
    for (let k = 0; k < nodes.length; k++, j++) {
      const u = pieces[piece] + pieces[piece + 1] * nodes[k];
      let lowerPower = 1;
      for (let p = 1; p < power; p++) lowerPower *= u;
      rule.times[j] = lowerPower * u;
      rule.weights[j] = power * lowerPower * pieces[piece + 1] * weights[k];
    }
  }
  return rule;
}
