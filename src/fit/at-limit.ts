import { chooseFamily } from "../families/index.js";
import type { Coding } from "../formula/coding.js";
import type { Design, Predictor } from "../model/design.js";
import { layoutOf, pack, type Unbounded, unpack } from "../model/parameters.js";
import { type Matrix, matrixOf, rowsOf } from "../numeric/matrix.js";
import type { MixedFit } from "./result.js";
import {
  LIMIT_ETA,
  movesOf,
  type OpenDirections,
  type SeparableBlock,
  SeparationError,
  separableOf,
  withIntercept,
} from "./separation.js";

/** Maximizes a likelihood, and throws a `SeparationError` if it has no finite maximum. */
export type FiniteFitter = (design: Design) => Promise<MixedFit>;

/** A fit, with the directions along which it was taken to its limit, if any. */
export interface LimitFit {
  fit: MixedFit;
  opens: OpenDirections[];
}

/** The standard error given to an η that the data leave open. Beside it, `LIMIT_ETA` is no evidence in any Wald test. */
const OPEN_SE = 10 * LIMIT_ETA;

/** A design without some columns of one predictor's X, whose part in that predictor is now `given`. */
export function withoutColumns(design: Design, block: SeparableBlock, dropped: number[], given: Float64Array): Design {
  const { fixed, offset, random } = separableOf(design, block);
  const isKept = (column: number) => !dropped.includes(column);
  const own = design.coding[block] as Coding;
  const names = own.names.filter((_, column) => isKept(column));
  const values = fixed.values.filter((_, at) => isKept(at % fixed.columns));
  const predictor: Predictor = {
    fixed: { rows: fixed.rows, columns: names.length, values },
    offset: given.map((value, i) => value + (offset ? offset[i] : 0)),
    random,
  };
  return {
    ...design,
    coding: { ...design.coding, [block]: { ...own, names, terms: [] } },
    ...(block === "fixed" ? predictor : { zero: predictor }),
  };
}

/** The fit with the open coefficients held far along the way to their limit, where the likelihood has reached its own. */
async function fitAtLimit(design: Design, open: OpenDirections, fitFinite: FiniteFitter): Promise<LimitFit> {
  const { block } = open;
  const first = chooseFamily(design.coding.options).categorical ? 1 : 0;
  const dropped = open.dropped.map((column) => column - first);
  const moves = movesOf(withIntercept(separableOf(design, block), first > 0), open.toLimit);
  const limitRows = { ...design.limitRows, [block]: moves };
  const reduced = { ...withoutColumns(design, block, dropped, moves), limitRows };
  const { fit, opens } = await fitOrLimit(reduced, fitFinite);

  const [narrow, wide] = [layoutOf(reduced.coding), layoutOf(design.coding)];
  const kept = [...Array(wide[block].size).keys()].filter((column) => !dropped.includes(column));
  /** Puts the dropped columns back, and adds a change of the coefficients. An intercept lowers every threshold. */
  const widen = (values: Float64Array, change: Float64Array = new Float64Array(open.toLimit.length)): Float64Array => {
    const parameters = unpack(narrow, values);
    const coefficients = change.slice(first);
    for (const [k, column] of kept.entries()) coefficients[column] += parameters[block][k];
    const shape = parameters.shape.map((value) => value - first * change[0]);
    return pack(wide, { ...parameters, [block]: coefficients, shape });
  };
  const vast = open.basis.map((direction) => direction.map((weight) => OPEN_SE * weight));
  const openRows = vast.map((direction) => widen(new Float64Array(narrow.size), direction));
  const widenRoot = (root: Matrix) => matrixOf([...rowsOf(root).map((row) => widen(row)), ...openRows], wide.size);

  const thresholdSigns = Array<number>(first * wide.shape.size).fill(0 - open.signs[0]);
  const unbounded: Unbounded[] = [
    ...Array.from(open.signs.subarray(first), (sign, index) => ({ block, index, sign })),
    ...thresholdSigns.map((sign, index) => ({ block: "shape" as const, index, sign })),
    ...(fit.unbounded ?? []).map((own) => (own.block === block ? { ...own, index: kept[own.index] } : own)),
  ].filter(({ sign }) => !Number.isNaN(sign));
  const { values, directions, modelDirections } = fit.estimates;
  const estimates = {
    values: widen(values, open.toLimit),
    directions: widenRoot(directions),
    modelDirections: modelDirections && widenRoot(modelDirections),
  };
  const parameterCount = fit.parameterCount + dropped.length;
  return { fit: { ...fit, design, estimates, parameterCount, unbounded }, opens: [open, ...opens] };
}

/** The fit of a design, or else its limit: first that of the mean, and then that of the zero part. */
export async function fitOrLimit(design: Design, fitFinite: FiniteFitter): Promise<LimitFit> {
  try {
    return { fit: await fitFinite(design), opens: [] };
  } catch (error) {
    if (!(error instanceof SeparationError && error.open) || design.limitRows?.[error.open.block]) throw error;
    return fitAtLimit(design, error.open, fitFinite);
  }
}
