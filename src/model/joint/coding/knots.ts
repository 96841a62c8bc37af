import { InputError } from "../../../errors.js";
import type { JointOptions } from "../../../options/model.js";
import type { BaselineCoding, JointCoding } from "../design.js";
import type { Outcomes } from "./outcomes.js";

/**
 * Without the option `knots`: the events that each interior knot needs, the most knots, and the different event times
 * that each interval needs. A cubic can fall without limit between fewer than three, as when times are whole years.
 */
const DEFAULT_KNOTS = { spline: { events: 25, most: 5, times: 3 }, piecewise: { events: 15, most: 6, times: 1 } };

type Cells = Pick<JointCoding, "outcome" | "causes" | "strata">;

/** The event times that each baseline is estimated from: one list for each cause and stratum. */
function eventTimes({ outcome, causes, strata }: Cells, { stop, cause }: Outcomes, stratum: Int32Array): number[][] {
  const { label } = outcome.status;
  if (!cause.some((place) => place >= 0)) {
    throw new InputError(`${label} shows no events: every subject is censored, so no hazard can be estimated.`);
  }
  const cells = causes.flatMap(() => strata.labels.map((): number[] => []));
  for (let i = 0; i < stop.length; i++) {
    if (cause[i] >= 0) cells[cause[i] * strata.labels.length + stratum[i]].push(stop[i]);
  }
  const empty = cells.findIndex((times) => times.length === 0);
  if (empty < 0) return cells;
  const which = causes.length > 1 ? ` with ${label} = ${causes[Math.floor(empty / strata.labels.length)]}` : "";
  throw new InputError(
    `The stratum ${strata.labels[empty % strata.labels.length]} has no events${which}, so its baseline cannot be estimated. Merge it with another.`,
  );
}

/** Quantiles of all event times, as many as leave every baseline enough event times between each two. */
function defaultKnots(kind: keyof typeof DEFAULT_KNOTS, cells: number[][], horizon: number): number[] {
  const { events, most, times: needed } = DEFAULT_KNOTS[kind];
  const sorted = Float64Array.from(cells.flat()).sort();
  const fewest = Math.min(...cells.map((times) => times.length));
  const distinct = cells.map((times) => [...new Set(times)]);
  for (let count = Math.min(most, Math.floor(fewest / events)); count > 0; count--) {
    // Event times themselves, so that rounding cannot move a tied event across a knot when the unit changes.
    const quantiles = Array.from(
      { length: count },
      (_, k) => sorted[Math.round(((sorted.length - 1) * (k + 1)) / (count + 1))],
    );
    const knots = [...new Set(quantiles)].filter((knot) => knot < horizon);
    const isFilled = (times: number[]) =>
      [0, ...knots].every(
        (lower, k) => times.filter((time) => time > lower && time <= (knots[k] ?? horizon)).length >= needed,
      );
    if (distinct.every(isFilled)) return knots;
  }
  return [];
}

export function learnBaseline(
  { baseline: asked, knots: given }: Pick<JointOptions, "baseline" | "knots">,
  coding: Cells,
  outcomes: Outcomes,
  stratum: Int32Array,
): BaselineCoding {
  const cells = eventTimes(coding, outcomes, stratum);
  const horizon = outcomes.stop.reduce((most, time) => Math.max(most, time));
  // Event times too coarse for any spline still give each step of a piecewise baseline a finite estimate.
  const isCoarse = cells.some((times) => new Set(times).size < Math.min(DEFAULT_KNOTS.spline.times, times.length));
  const kind = asked ?? (isCoarse && !given ? "piecewise" : "spline");
  if (kind === "weibull") return { kind, knots: [], horizon };
  if (!given) return { kind, knots: defaultKnots(kind, cells, horizon), horizon };
  const knots = given.toSorted((a, b) => a - b);
  const stray = knots.find((knot, k) => !(knot > (knots[k - 1] ?? 0) && knot < horizon));
  if (stray === undefined) return { kind, knots, horizon };
  throw new InputError(
    `The option knots has ${stray}. Knots must differ, and lie between 0 and the last ${coding.outcome.stop.label}, ${horizon}. Knots, event times and visit times all count in one unit.`,
  );
}
