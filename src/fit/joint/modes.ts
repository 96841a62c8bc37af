// With few events and an association that the data barely determine, the likelihood can have a second maximum, where a
// strong association goes with a small variance. A search from the two-stage estimates does not see it.
import { InputError } from "../../errors.js";
import { associationLinks } from "../../model/joint/links.js";
import { unpackJoint } from "../../model/joint/parameters.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import { rowsOf } from "../../numeric/matrix.js";
import type { Optimum } from "../../numeric/optimizer.js";

/** Further searches are made only with fewer subjects than this, where they are cheap. */
const FEW_SUBJECTS = 100;
/** With this standard error, the 95% interval of the hazard ratio for one SD of the marker spans a factor of 7. */
const WEAK = 0.5;
/** The further searches start this many standard errors to either side, well outside the first maximum's interval. */
const AWAY = 3;
/** Two searches whose values differ by less than this have found the same maximum. */
const SAME = 0.01;

const SEVERAL_MAXIMA =
  "The likelihood has more than one maximum, and this is the highest that was found. The data barely determine the association, so its standard error does not show all the values that fit them.";

const RISES_ELSEWHERE =
  "A search from another value of the association found no maximum, so the likelihood may be higher far from these estimates. The data barely determine the association, and its standard error does not show all the values that fit them.";

/** The points to either side of the maximum in its least determined association, or none if that is not weak. */
function furtherStarts(
  { layout, design }: StandardizedJointDesign,
  { point, root, converged }: Optimum,
): Float64Array[] {
  if (!converged || design.ids.length >= FEW_SUBJECTS) return [];
  const { markers } = unpackJoint(layout, point);
  const links = associationLinks(design.coding);
  const directions = rowsOf(root);
  const [weakest] = layout.causes
    .flatMap(({ associations: { at, size } }) =>
      links.slice(0, size).map(({ marker }, link) => {
        const se = Math.hypot(...directions.map((direction) => direction[at + link]));
        return { index: at + link, se, perSd: se * Math.hypot(...markers[marker].factors[0].values) };
      }),
    )
    .sort((a, b) => b.perSd - a.perSd);
  if (!(weakest?.perSd > WEAK)) return [];
  const { index, se } = weakest;
  return [AWAY, -AWAY].map((steps) => point.with(index, point[index] + steps * se));
}

/** `first`, or a higher maximum that `search` finds from elsewhere. A search that is refused or does not converge gets a note. */
export async function highestMaximum<Found extends { optimum: Optimum }>(
  standard: StandardizedJointDesign,
  first: Found,
  search: (start: Float64Array) => Promise<Found>,
): Promise<{ best: Found; notes: string[] }> {
  let best = first;
  let isOpen = false;
  for (const start of furtherStarts(standard, first.optimum)) {
    const other = await search(start).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
    });
    if (!other?.optimum.converged) isOpen = true;
    else if (other.optimum.value > best.optimum.value + SAME) best = other;
  }
  return { best, notes: [...(best === first ? [] : [SEVERAL_MAXIMA]), ...(isOpen ? [RISES_ELSEWHERE] : [])] };
}
