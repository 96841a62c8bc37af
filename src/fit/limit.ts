import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import { blocksOf } from "../model/blocks.js";
import type { Design } from "../model/design.js";
import { criticalValue } from "../numeric/distributions.js";
import { type FiniteFitter, fitOrLimit } from "./at-limit.js";
import { oneSidedLimit } from "./one-sided.js";
import type { MixedFit } from "./result.js";
import type { OpenDirections } from "./separation.js";

/** Each one-sided limit takes about six fits. They are found with the fit while their number times the rows is below this. */
const MOST_PROFILED_ROWS = 10_000;

/** How a row of the table of parameters is unbounded, if it is. */
export function unboundedAt({ design, unbounded }: MixedFit, { component, term }: { component: string; term: string }) {
  const blocks = blocksOf(design.coding);
  return unbounded?.find(
    ({ block, index }) => blocks[block].component === component && blocks[block].terms[index] === term,
  );
}

function describeOpen({ design: { coding }, unbounded = [] }: MixedFit, { block, rows }: OpenDirections): string {
  const blocks = blocksOf(coding);
  const isZero = block === "zero";
  const own = unbounded.filter((each) => (each.block === "zero") === isZero);
  const names = own.map((each) => blocks[each.block].terms[each.index]);
  const listed = names.length > 6 ? `${names.slice(0, 5).join(", ")} and ${names.length - 5} more` : names.join(", ");
  const predicted = isZero ? `whether ${coding.response.label} is zero` : coding.response.label;
  const cause = rows
    ? `${predicted} is predicted perfectly in ${rows} ${rows > 1 ? "rows" : "row"} (separation)`
    : "the rows that would determine it hold only zeros";
  return `There is no finite estimate of ${listed}${isZero ? " in the zero part" : ""}: ${cause}.`;
}

/**
 * Fits a design. Where some rows are predicted perfectly, as in a cell of all zeros, the likelihood has a limit and no
 * maximum. The result is then that limit, with the coefficients that it leaves open marked as `unbounded`.
 */
export async function fitWithLimit(design: Design, fitFinite: FiniteFitter): Promise<MixedFit> {
  const { fit, opens } = await fitOrLimit(design, fitFinite);
  if (opens.length === 0) return fit;
  const { unbounded = [] } = fit;
  const notes = [
    ...opens.map((open) => describeOpen(fit, open)),
    "The other estimates are those of the limit. A Wald test says nothing about such a term, so compare fits with and without it.",
  ];
  // If structural zeros could fill the cell just as well, its mean need not fall at all.
  const isEither = unbounded.some(({ block, sign }) => block === "zero" && sign === 0);
  if (isEither && chooseFamily(design.coding.options).zeroModel === "inflated")
    for (const each of unbounded) if (each.block === "fixed") each.sign = 0;

  const infinite = unbounded.filter(({ sign }) => sign !== 0);
  const isCheap = infinite.length * design.y.length <= MOST_PROFILED_ROWS;
  for (const each of isCheap ? infinite : []) {
    const limit = await oneSidedLimit(fit, each, criticalValue(0.95), fitFinite).catch((error) => {
      if (error instanceof InputError) return Number.NaN;
      throw error;
    });
    if (!Number.isNaN(limit)) each.limit = limit;
  }
  if (!isCheap) notes.push("Profile intervals give the one-sided limits.");
  return { ...fit, notes: [notes.join(" "), ...fit.notes] };
}
