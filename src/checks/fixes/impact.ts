import { designsOf, type Fit } from "../../inference/fits.js";
import type { ComparedTerm, Impact, Move } from "../diagnosis.js";
import { rounded } from "../wording.js";
import { ModelComparison, type TermEstimate } from "./compared-terms.js";

/** A bias of half a standard error takes a 95% interval's coverage to 92%. A smaller move changes no conclusion. */
const NOTABLE_SHIFT = 0.5;
/** So does a standard error that is a tenth too small. One that changes by less than 15% is within its own noise. */
const NOTABLE_RATIO = 1.15;
/** Of many rows, some marginal mean always moves more than a coefficient does, so it must leave its interval to count. */
const NOTABLE_ROW_SHIFT = 2;

const seRatio = ({ seBefore, seAfter }: Move): number => Math.max(seAfter / seBefore, seBefore / seAfter);

/** Whether going from one estimate to another could change a conclusion: its size, its precision or its significance. */
export function isNotableChange(before: TermEstimate, after: TermEstimate): boolean {
  const excludesZero = ({ lower, upper }: TermEstimate) => lower > 0 || upper < 0;
  return (
    Math.abs(after.estimate - before.estimate) >= NOTABLE_SHIFT * before.se ||
    Math.abs(Math.log(after.se / before.se)) >= Math.log(NOTABLE_RATIO) ||
    excludesZero(before) !== excludesZero(after)
  );
}

/** The row whose marginal mean moves most, in the larger of its two standard errors. */
function largestRowMove(comparison: ModelComparison, first: Fit, marker: number): Move | undefined {
  const [before, after] = [0, 1].map((model) => comparison.summaryOf(model, marker).rows);
  const shifts = before.estimates.map(
    (mean, j) => (after.estimates[j] - mean) / Math.max(before.errors[j], after.errors[j]) || 0,
  );
  const j = shifts.reduce((most, shift, k) => (Math.abs(shift) > Math.abs(shifts[most]) ? k : most), 0);
  const { coding, rows } = designsOf(first)[marker];
  if (!shifts[j] || !Number.isFinite(shifts[j])) return undefined;
  return {
    term: `${coding.response.label} in row ${rows[j] + 1}`,
    scale: "marginal mean",
    before: before.estimates[j],
    after: after.estimates[j],
    seBefore: before.errors[j],
    seAfter: after.errors[j],
    shift: shifts[j],
  };
}

/** How a sentence names the quantity. */
export const describeTerm = ({ term, scale }: ComparedTerm): string =>
  ({
    coefficient: `the coefficient of ${term}`,
    "marginal effect": `the average effect of ${term} on the marginal mean`,
    "marginal mean": `the marginal mean of ${term}`,
  })[scale];

/** A number to the second digit of its standard error. */
export function toPrecisionOf(value: number, se: number): string {
  const digits = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(se)) + 2;
  return digits >= 1 ? String(Number(value.toPrecision(Math.min(digits, 15)))) : "0";
}

function describeMove(move: Move): string {
  const { before, after, seBefore, seAfter, shift } = move;
  const [from, to, seFrom, seTo] = [before, after, seBefore, seAfter].map((value) =>
    toPrecisionOf(value, Math.min(seBefore, seAfter)),
  );
  const size = Math.abs(shift) < 0.05 ? "under 0.05" : rounded(Math.abs(shift));
  const estimate = from === to ? `stays at ${from}` : `goes from ${from} to ${to} (${size} SE)`;
  const error = seFrom === seTo ? `its SE stays at ${seFrom}` : `its SE goes from ${seFrom} to ${seTo}`;
  return `${describeTerm(move)} ${estimate}${move.scale === "marginal mean" ? "" : `, and ${error}`}`;
}

/** What fitting `fix` in place of `first` does to the answers. Undefined if the first has no standard errors. */
export function impactOf(first: Fit, fix: Fit): Impact | undefined {
  const fixRows = designsOf(fix).map(({ y }) => y.length);
  if (first.method === "given" || designsOf(first).some(({ y }, m) => y.length !== fixRows[m])) return undefined;
  const comparison = new ModelComparison([first, fix]);
  const notable = new Set<Move>();
  const terms = comparison.terms().flatMap(({ term, scale, estimates: [before, after] }) => {
    if (!before || !after) return [];
    const shift = (after.estimate - before.estimate) / before.se;
    const move = {
      term,
      scale,
      before: before.estimate,
      after: after.estimate,
      seBefore: before.se,
      seAfter: after.se,
      shift,
    };
    if (isNotableChange(before, after)) notable.add(move);
    return [move];
  });
  const rows = designsOf(first).flatMap((_, marker) =>
    comparison.haveOneMean(marker) ? [] : (largestRowMove(comparison, first, marker) ?? []),
  );
  const byShift = (moves: Move[]) => moves.toSorted((a, b) => Math.abs(b.shift) - Math.abs(a.shift));
  const farRows = rows.filter(({ shift }) => Math.abs(shift) >= NOTABLE_ROW_SHIFT);
  const [largest] = byShift(notable.size > 0 ? [...notable] : terms);
  const [widest] = [...notable]
    .filter((move) => seRatio(move) >= NOTABLE_RATIO)
    .sort((a, b) => seRatio(b) - seRatio(a));
  const told = [...new Set([largest, widest, byShift(farRows)[0]])].filter((move) => move !== undefined);
  if (told.length === 0) return undefined;
  return {
    matters: notable.size + farRows.length > 0,
    message: `With the fix, ${told.map(describeMove).join("; ")}.`,
    moves: [...byShift(terms), ...rows],
  };
}
