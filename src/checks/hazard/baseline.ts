import { expandBasis } from "../../formula/basis.js";
import type { Basis } from "../../formula/coding.js";
import type { BaselineCoding } from "../../model/joint/design.js";
import { quantile } from "../../numeric/columns.js";
import { extent } from "../../numeric/summary.js";
import { type CheckedHazard, FEWEST_EVENTS, type HazardAlternative } from "./alternatives.js";
import type { TestedFeature } from "./scores.js";

/** About 15 events between each two knots. */
const EVENTS_FOR_THREE_KNOTS = 60;

const evenKnots = (sorted: Float64Array, count: number): number[] =>
  [
    ...new Set(Array.from({ length: count }, (_, k) => Number(quantile(sorted, (k + 1) / (count + 1)).toPrecision(3)))),
  ].filter((knot) => knot > sorted[0] && knot < sorted[sorted.length - 1]);

/** A more flexible shape for the log baseline, and the knots of the splines that might mend it. */
interface FlexibleBaseline extends TestedFeature {
  fixes: (number[] | undefined)[];
}

const splineAt = (basis: Basis, values: Float64Array): Float64Array[] =>
  expandBasis(basis, { values }).map((column) => column.values);

/** For a Weibull or piecewise baseline: a natural spline in log time or in time. */
function smoothCurve({ kind }: BaselineCoding, eventTimes: Float64Array): FlexibleBaseline | undefined {
  const scale = kind === "weibull" ? Math.log : (time: number) => time;
  const knots = evenKnots(eventTimes, eventTimes.length < EVENTS_FOR_THREE_KNOTS ? 1 : 3).map(scale);
  if (knots.length === 0) return undefined;
  const [lower, upper] = extent(eventTimes).map(scale);
  const basis: Basis = { kind: "ns", lower, upper, knots, degree: 3, intercept: false };
  return { columns: ({ times }) => splineAt(basis, times.map(scale)), fixes: [undefined, evenKnots(eventTimes, 9)] };
}

/**
 * For a spline baseline: one with a knot between each two. Only the B-spline that is centred on each new knot is
 * added. The model's own make up the rest, and rounding would let some of those pass for new.
 */
function finerSpline({ knots: own, horizon }: BaselineCoding, eventTimes: Float64Array): FlexibleBaseline | undefined {
  const edges = [0, ...own, horizon];
  const halves = edges.slice(1).flatMap((upper, k) => {
    const within = eventTimes.filter((time) => time > edges[k] && time <= upper);
    return within.length >= FEWEST_EVENTS ? evenKnots(within, 1) : [];
  });
  if (halves.length === 0) return undefined;
  const knots = [...own, ...halves].sort((a, b) => a - b);
  const basis: Basis = { kind: "bs", lower: 0, upper: horizon, knots, degree: 3, intercept: false };
  return {
    knots: halves,
    columns: ({ times }) => splineAt(basis, times).filter((_, c) => halves.includes(knots[c - 1])),
    fixes: [knots, evenKnots(eventTimes, 2 * knots.length + 1)],
  };
}

export function baselineAlternatives({ event, eventTimes, name: hazard }: CheckedHazard): HazardAlternative[] {
  const { kind } = event.baseline;
  const alternative = (kind === "spline" ? finerSpline : smoothCurve)(event.baseline, eventTimes);
  if (!alternative) return [];
  const { fixes, ...term } = alternative;
  return [
    {
      check: "baseline",
      claim: `${hazard} changes over time in a way that the ${kind} baseline misses`,
      fault: `Over time, ${hazard} changes in a way that the ${kind} baseline misses`,
      advice: "Try a piecewise baseline, with knots where the hazard changes abruptly.",
      ...term,
      remedies: () => fixes.map((knots) => ({ change: { baseline: "spline", knots } })),
    },
  ];
}
