import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import { Point } from "../families/point.js";
import { hasMass } from "../families/probability.js";
import type { Design } from "../model/design.js";
import type { JointDesign } from "../model/joint/design.js";
import { columnOf } from "../numeric/columns.js";
import { sameNumbers } from "./columns.js";
import { designsOf, type Fit, requireMaximum } from "./fits.js";

function requireSameRows(first: Design, other: Design, place: number): void {
  const refuse = (reason: string) => new InputError(`Models 1 and ${place} cannot be compared: ${reason}`);
  const isSameTable = first.table.rowCount === other.table.rowCount;
  if (first.y.length !== other.y.length || (isSameTable && !sameNumbers(first.rows, other.rows))) {
    throw refuse(
      `they were fitted to different rows (${first.y.length} and ${other.y.length}). Drop the rows that either lacks a value for, and fit both again.`,
    );
  }
  const [from, to] = [first, other].map(({ coding }) => chooseFamily(coding.options));
  const trials = (design: Design) => (chooseFamily(design.coding.options).trials ? design.weights : undefined);
  if (!sameNumbers(first.y, other.y) || !sameNumbers(trials(first), trials(other))) {
    const labels = [first, other].map(({ coding }) => coding.response.label);
    throw refuse(
      labels[0] === labels[1]
        ? "they were fitted to different rows."
        : `their responses differ (${labels.join(" and ")}).`,
    );
  }
  const censoring = ({ censoring, y }: Design) => censoring ?? y.map(() => 0);
  if (!sameNumbers(censoring(first), censoring(other))) throw refuse("they do not take the same rows as censored.");
  const zero = new Point();
  zero.y = 0;
  if (from.discrete !== to.discrete || (first.y.includes(0) && hasMass(from, zero) !== hasMass(to, zero)))
    throw refuse(`${from.name} and ${to.name} give a density and a probability.`);
}

function requireSameOutcomes(first: JointDesign, other: JointDesign, place: number): void {
  const outcomesOf = ({ entry, stop, cause, episodes }: JointDesign) => [
    entry,
    stop,
    cause,
    episodes?.from,
    episodes?.to,
    episodes && Int32Array.from(episodes.recurs),
  ];
  const others = outcomesOf(other);
  if (outcomesOf(first).every((part, k) => sameNumbers(part, others[k]))) return;
  throw new InputError(
    `Models 1 and ${place} cannot be compared: they were fitted to different subjects or events (${first.ids.length} and ${other.ids.length} subjects).`,
  );
}

/** Refuses fits whose likelihoods are not of the same data. */
export function requireComparable(fits: Fit[]): void {
  if (!Array.isArray(fits) || fits.length < 2)
    throw new InputError("A comparison needs an array of two or more models.");
  const [first] = fits;
  for (const [k, fit] of fits.entries()) {
    requireMaximum(fit, "Comparisons");
    const designs = designsOf(fit);
    if (fit.kind !== first.kind || designs.length !== designsOf(first).length) {
      throw new InputError(`Models 1 and ${k + 1} cannot be compared: they are likelihoods of different outcomes.`);
    }
    if (fit.kind === "joint" && first.kind === "joint") requireSameOutcomes(first.design, fit.design, k + 1);
    for (const [m, design] of designs.entries()) requireSameRows(designsOf(first)[m], design, k + 1);
  }
}

/** A restricted likelihood depends on how the fixed effects are scaled, so only the very same matrix will do. */
export function canStayRestricted(fits: Fit[]): boolean {
  const [first] = designsOf(fits[0]);
  const columnsOf = ({ coding, fixed }: Design) =>
    new Map(coding.fixed.names.map((name, j) => [name, columnOf(fixed, j)]));
  const wanted = columnsOf(first);
  return fits.every((fit) => {
    const [design] = designsOf(fit);
    if (fit.method !== "REML" || design.fixed.columns !== wanted.size || !sameNumbers(design.offset, first.offset))
      return false;
    return [...columnsOf(design)].every(([name, column]) => sameNumbers(wanted.get(name), column));
  });
}
