import { timeBreaks } from "../../formula/breaks.js";
import { baselineOf } from "../../hazards/baseline.js";
import { gaussLegendre } from "../../numeric/quadrature.js";
import type { AtRisk } from "./design.js";

/** Stretches of subjects' time. Without `from`, they start at 0. */
export interface Intervals {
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

const withinFollowUp = new WeakMap<AtRisk, Breaks>();

/** For each subject, the times up to `end` at which its hazard may jump or have a corner. */
function breaksOf(cohort: AtRisk, end: number): Breaks {
  const { horizon } = cohort.coding.baseline;
  if (end > horizon) return findBreaks(cohort, end);
  const breaks = withinFollowUp.get(cohort) ?? findBreaks(cohort, horizon);
  withinFollowUp.set(cohort, breaks);
  return breaks;
}

function findBreaks({ coding, subjects, states, entry }: AtRisk, end: number): Breaks {
  const { knots, horizon, kind } = coding.baseline;
  const trajectories = coding.markers.flatMap(({ fixed, groups }) => [fixed, ...groups[0].parts]);
  const search = (codings: typeof trajectories, table: typeof subjects) => {
    const rows = new Int32Array(table.rowCount).map((_, row) => row);
    return timeBreaks(codings, table, rows, coding.time, 0, end);
  };
  const byState = search(trajectories, states.table);
  const bySubject = search([coding.covariates.coding], subjects);
  const own = kind === "spline" ? [...knots, horizon] : knots;
  const shared = ascending([...own, ...byState[0], ...bySubject[0]]);
  return (subject) => {
    const [first, last] = [states.starts[subject], states.starts[subject + 1]];
    if (!entry && last - first === 1 && byState[first] === byState[0] && bySubject[subject] === bySubject[0])
      return shared;
    return ascending([
      ...own,
      // The likelihood's two integrals then share their points up to entry, so that their errors cancel.
      ...(entry ? [entry[subject]] : []),
      ...bySubject[subject],
      ...byState.slice(first, last).flat(),
      ...states.since.subarray(first, last),
    ]);
  };
}

/**
 * Gauss–Legendre rules in u, where t = u^power, on each smooth piece of each interval. A piece gets points by the
 * square root of its share of follow-up; `fineness` multiplies their number.
 */
export function timeRule(cohort: AtRisk, { subjects, from, to }: Intervals, fineness = 1): TimeRule {
  const { power, points } = baselineOf(cohort.coding.baseline);
  const root = power === 1 ? (time: number) => time : (time: number) => time ** (1 / power);
  const density = (points * fineness) ** 2 / root(cohort.coding.baseline.horizon);
  const fewest = Math.ceil(2 * fineness);
  const breaks = breaksOf(
    cohort,
    to.reduce((most, time) => Math.max(most, time), 0),
  );
  const starts = new Int32Array(subjects.length + 1);
  /** The lower end, width and number of points of each piece in turn. */
  const pieces: number[] = [];
  for (let i = 0; i < subjects.length; i++) {
    const times = breaks(subjects[i]);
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
