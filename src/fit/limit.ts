import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import { blocksOf } from "../model/blocks.js";
import type { Design } from "../model/design.js";
import { layoutOf, type Parameters, pack, type Unbounded, unpack } from "../model/parameters.js";
import { columnOf } from "../numeric/columns.js";
import { criticalValue } from "../numeric/distributions.js";
import type { Matrix } from "../numeric/matrix.js";
import { matrixOf, rowsOf } from "../numeric/matrix.js";
import { extent } from "../numeric/summary.js";
import type { MixedFit } from "./result.js";
import { LIMIT_ETA, movesOf, type OpenDirections, SeparationError, withIntercept } from "./separation.js";

/** Maximizes a likelihood, and throws a `SeparationError` if it has no finite maximum. */
export type FiniteFitter = (design: Design) => Promise<MixedFit>;

/** The standard error given to an η that the data leave open. Beside it, `LIMIT_ETA` is no evidence in any Wald test. */
const OPEN_SE = 10 * LIMIT_ETA;
/** Each one-sided limit takes about six fits. They are found with the fit while their number times the rows is below this. */
const MOST_PROFILED_ROWS = 50_000;

/** A design without some columns of X, whose part in η is now given. */
function withoutColumns(design: Design, dropped: number[], given: Float64Array): Design {
  const { coding, fixed, offset } = design;
  const isKept = (column: number) => !dropped.includes(column);
  const names = coding.fixed.names.filter((_, column) => isKept(column));
  return {
    ...design,
    coding: { ...coding, fixed: { ...coding.fixed, names, terms: [] } },
    fixed: {
      rows: fixed.rows,
      columns: names.length,
      values: fixed.values.filter((_, at) => isKept(at % fixed.columns)),
    },
    offset: given.map((value, i) => value + (offset ? offset[i] : 0)),
  };
}

/** The fit with the open coefficients held far along the way to their limit, where the likelihood has reached its own. */
async function fitAtLimit(design: Design, open: OpenDirections, fitFinite: FiniteFitter): Promise<MixedFit> {
  const first = chooseFamily(design.coding.options).categorical ? 1 : 0;
  const dropped = open.dropped.map((column) => column - first);
  const limitRows = movesOf(withIntercept(design, first > 0), open.toLimit);
  const reduced = { ...withoutColumns(design, dropped, limitRows), limitRows };
  const fit = await fitFinite(reduced);

  const [narrow, wide] = [layoutOf(reduced.coding), layoutOf(design.coding)];
  const kept = [...design.coding.fixed.names.keys()].filter((column) => !dropped.includes(column));
  /** Puts the dropped columns back, and adds a change of the coefficients. An intercept lowers every threshold. */
  const widen = (values: Float64Array, change: Float64Array = new Float64Array(open.toLimit.length)): Float64Array => {
    const parameters: Parameters = unpack(narrow, values);
    const fixed = change.slice(first);
    for (const [k, column] of kept.entries()) fixed[column] += parameters.fixed[k];
    return pack(wide, { ...parameters, fixed, shape: parameters.shape.map((value) => value - first * change[0]) });
  };
  const widenRoot = (root: Matrix): Matrix =>
    matrixOf(
      [
        ...rowsOf(root).map((row) => widen(row)),
        ...open.basis.map((direction) =>
          widen(
            new Float64Array(narrow.size),
            direction.map((weight) => OPEN_SE * weight),
          ),
        ),
      ],
      wide.size,
    );
  const { values, directions, modelDirections } = fit.estimates;
  const unbounded: Unbounded[] = [
    ...Array.from(open.signs.subarray(first), (sign, index) => ({ block: "fixed" as const, index, sign })),
    ...Array.from({ length: first * wide.shape.size }, (_, index) => ({
      block: "shape" as const,
      index,
      sign: 0 - open.signs[0],
    })),
  ].filter(({ sign }) => !Number.isNaN(sign));
  return {
    ...fit,
    design,
    estimates: {
      values: widen(values, open.toLimit),
      directions: widenRoot(directions),
      modelDirections: modelDirections && widenRoot(modelDirections),
    },
    parameterCount: fit.parameterCount + dropped.length,
    unbounded,
  };
}

/** The fit of a design, or its limit with the directions that lead there. */
async function fitOrLimit(design: Design, fitFinite: FiniteFitter): Promise<[MixedFit, OpenDirections?]> {
  try {
    return [await fitFinite(design)];
  } catch (error) {
    if (!(error instanceof SeparationError && error.open)) throw error;
    return [await fitAtLimit(design, error.open, fitFinite), error.open];
  }
}

/**
 * The finite end of the profile-likelihood interval of a coefficient that grows without limit, or NaN if it cannot be
 * found. There the log-likelihood has fallen by z²/2, as at either end of any other profile interval.
 */
async function oneSidedLimit(fit: MixedFit, { index, sign }: Unbounded, z: number, fitFinite: FiniteFitter) {
  const column = columnOf(fit.design.fixed, index);
  const [least, most] = extent(column);
  const unit = -sign / Math.max(-least, most);
  const target = (z * z) / 2;
  /** The fall grows about exponentially with the distance from the limit, so its logarithm is nearly a straight line. */
  const missAt = async (distance: number): Promise<number> => {
    const held = withoutColumns(
      fit.design,
      [index],
      column.map((value) => value * unit * distance),
    );
    const [{ logLik }] = await fitOrLimit(held, fitFinite);
    return Math.log(Math.max(fit.logLik - logLik, 1e-6) / target);
  };
  // For a normal response η has the units of y, so the steps grow until they have bracketed the limit.
  let [inside, outside] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  let [distance, last, lastMiss] = [0, Number.NaN, Number.NaN];
  for (let tries = 0, reach = 4; tries < 40; tries++, reach *= 2) {
    const miss = await missAt(distance);
    if (miss > 0) outside = distance;
    else inside = distance;
    const slope = (miss - lastMiss) / (distance - last);
    const step = Math.max(
      -reach,
      Math.min(slope > 0 ? -miss / slope : -Math.sign(miss) * (tries ? reach : Math.abs(miss)), reach),
    );
    if (Math.abs(miss) < 1e-3) return unit * (distance + (slope > 0 ? step : 0));
    [last, lastMiss] = [distance, miss];
    distance = distance + step > inside && distance + step < outside ? distance + step : (inside + outside) / 2;
  }
  return Number.NaN;
}

/** How a row of the table of parameters is unbounded, if it is. */
export function unboundedAt({ design, unbounded }: MixedFit, { component, term }: { component: string; term: string }) {
  const blocks = blocksOf(design.coding);
  return unbounded?.find(
    ({ block, index }) => blocks[block].component === component && blocks[block].terms[index] === term,
  );
}

/** The profile interval of such a parameter. The finite end of a threshold's is not sought, and is NaN. */
export async function unboundedLimits(fit: MixedFit, open: Unbounded, z: number, fitFinite: FiniteFitter) {
  if (open.sign === 0) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const limit = open.block === "fixed" ? await oneSidedLimit(fit, open, z, fitFinite) : Number.NaN;
  return open.sign < 0 ? [Number.NEGATIVE_INFINITY, limit] : [limit, Number.POSITIVE_INFINITY];
}

function describeLimit({ design: { coding }, unbounded = [] }: MixedFit, rows: number): string {
  const blocks = blocksOf(coding);
  const names = unbounded.map(({ block, index }) => blocks[block].terms[index]);
  const listed = names.length > 6 ? `${names.slice(0, 5).join(", ")} and ${names.length - 5} more` : names.join(", ");
  const cause = rows
    ? `${coding.response.label} is predicted perfectly in ${rows} ${rows > 1 ? "rows" : "row"} (separation)`
    : `the rows that would determine it hold only zeros, which the hurdle takes`;
  return `There is no finite estimate of ${listed}: ${cause}. The other estimates are those of the limit. A Wald test says nothing about such a term, so compare fits with and without it.`;
}

/**
 * Fits a design. Where some rows are predicted perfectly, as in a cell of all zeros, the likelihood has a limit and no
 * maximum. The result is then that limit, with the coefficients that it leaves open marked as `unbounded`.
 */
export async function fitWithLimit(design: Design, fitFinite: FiniteFitter): Promise<MixedFit> {
  const [fit, open] = await fitOrLimit(design, fitFinite);
  if (!open) return fit;
  const infinite = fit.unbounded?.filter(({ block, sign }) => block === "fixed" && sign !== 0) ?? [];
  const notes = [describeLimit(fit, open.rows)];
  if (infinite.length * design.y.length > MOST_PROFILED_ROWS)
    notes.push("The profile intervals give their one-sided limits.");
  else {
    for (const each of infinite) {
      const limit = await oneSidedLimit(fit, each, criticalValue(0.95), fitFinite).catch((error) => {
        if (error instanceof InputError) return Number.NaN;
        throw error;
      });
      if (!Number.isNaN(limit)) each.limit = limit;
    }
  }
  return { ...fit, notes: [...notes, ...fit.notes] };
}
