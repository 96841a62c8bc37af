import { InputError } from "../../../errors.js";
import { countUpTo } from "../../../numeric/columns.js";

/** The closest pair of usual units, weeks and months, differ by a factor of 4.35, and rounding can take a little off that. */
const SMALLEST_FACTOR = 3.9;
/** A design with one unit shows the pattern of two by chance less often than this. */
const BY_CHANCE = 1e-4;
/** No real study carries a marker's course this many times past the visits before the first subject leaves. */
const ABSURD_FACTOR = 100;
/** The share of subjects whose visits must run far past their end of follow-up, for the visits to be in a smaller unit. */
const NEARLY_ALL = 0.8;

const CONVERSIONS: [factor: number, larger: string, smaller: string][] = [
  [365.25 / 84, "months", "weeks"],
  [7, "weeks", "days"],
  [12, "years", "months"],
  [24, "days", "hours"],
  [365.25 / 12, "months", "days"],
  [365.25 / 7, "years", "weeks"],
  [365.25, "years", "days"],
];

interface Observed {
  label: string;
  /** Each subject's last time of observation. */
  last: Float64Array;
  /** Whether the hazard carries what was observed forward in time. */
  isExtrapolated?: boolean;
}

interface Ends {
  label: string;
  stop: Float64Array;
  cause: Int32Array;
}

/**
 * The permutation p-value of the fact that `factor` × last ≤ stop for every subject: the chance of that if the last visits
 * were dealt to the subjects at random. It is tiny if leaving the study is what ends the visits, on that scale.
 */
function chanceOfOrder(last: Float64Array, stop: Float64Array, factor: number): number {
  const scaled = last.map((time) => time * factor * (1 - 1e-12)).sort();
  return stop.toSorted().reduce((chance, time, i) => (chance * (countUpTo(scaled, time) - i)) / (stop.length - i), 1);
}

/**
 * Refuses visits and event times that are in different units. In one unit, some subject leaves soon after a visit, so the
 * smallest ratio of the end of follow-up to the last visit is near 1. In two, it is near their conversion factor. A study
 * that measures only early on has a large ratio too, but there the visits end by schedule and not by leaving.
 */
export function refuseMixedUnits(observed: Observed, ends: Ends): void {
  const followed = [...ends.stop.keys()].filter((i) => observed.last[i] > 0 && ends.stop[i] > 0);
  if (followed.length === 0) return;
  const ratioOf = (i: number) => ends.stop[i] / observed.last[i];
  const factor = followed.reduce((least, i) => Math.min(least, ratioOf(i)), Number.POSITIVE_INFINITY);
  // Visits go on after a non-fatal event, but then they do not also run far past the censoring of the other subjects.
  const overrun = (subjects: number[]) =>
    subjects.filter((i) => ratioOf(i) < 1 / 2).length >= NEARLY_ALL * subjects.length;
  const isSmaller =
    factor <= 1 / SMALLEST_FACTOR &&
    [true, false].every((censored) => overrun(followed.filter((i) => ends.cause[i] < 0 === censored)));
  if (factor < SMALLEST_FACTOR && !isSmaller) return;
  const known = [...ends.stop.keys()].filter((i) => ends.stop[i] > 0);
  const [last, stop] = [observed.last, ends.stop].map((times) => Float64Array.from(known, (i) => times[i]));
  const isAbsurd = observed.isExtrapolated && factor >= ABSURD_FACTOR;
  if (!isAbsurd && chanceOfOrder(last, stop, factor) > BY_CHANCE) return;

  const size = isSmaller ? 1 / factor : factor;
  const usual = CONVERSIONS.find(([conversion]) => Math.abs(Math.log(size / conversion)) < 0.1);
  const [own, other] = usual ? (isSmaller ? [usual[2], usual[1]] : [usual[1], usual[2]]) : [];
  const [latest, longest] = [last, stop].map((times) => Number(times.reduce((a, b) => Math.max(a, b)).toPrecision(4)));
  const advice = usual
    ? `If the first is in ${own} and the second in ${other}, write (${ends.label}) ${isSmaller ? "*" : "/"} ${Number(usual[0].toPrecision(6))} in Surv(), and likewise any start.`
    : `They differ by a factor of about ${Number(size.toPrecision(3))}. Convert one of them; Surv() takes arithmetic.`;
  throw new InputError(
    `${observed.label} and ${ends.label} are not in the same unit: the first runs to ${latest} and the second to ${longest}. ${advice}`,
  );
}
