import type { ErrorDesign } from "../../covariance/error-design.js";
import type { JointCoding } from "../../model/joint/design.js";
import type { Exposure } from "../../model/joint/exposure.js";
import { coefficientsByHazard } from "../../model/joint/hazard-coefficients.js";
import type { JointLayout } from "../../model/joint/parameters.js";
import type { ResponseRows } from "../../model/rows.js";
import { GaussianTerm } from "../terms/gaussian.js";
import { HazardTerm } from "../terms/hazard.js";
import { ResponseTerm } from "../terms/response.js";
import type { ResponsePlaces } from "../terms/response-coefficients.js";
import type { RowRanges, Term } from "../terms/term.js";
import { AdaptedGrid } from "./grid.js";
import { Integrand } from "./integrand.js";

// The integrands of mixed and joint models. A mixed model is a joint model with one response and no hazard.

/** A response's rows, sorted by cluster, with what its errors depend on if they are Gaussian. */
export interface ClusteredRows extends ResponseRows {
  errors: ErrorDesign;
}

/** What each of some integrals over the random effects conditions on. */
export interface Histories {
  /** The rows of each marker. */
  visits: RowRanges[];
  /** One for each event process. */
  exposures: Exposure[];
}

/** One history for each cluster, with all its rows. */
export const wholeClusters = (starts: Int32Array): RowRanges => ({ from: starts, to: starts.subarray(1) });

/** Whether a response's density is exactly normal in the effects, so that it needs no nodes. */
export const isQuadratic = ({ family, variance }: ResponseRows): boolean =>
  family.normal === true && !variance?.random.length;

const responseTerm = (rows: ClusteredRows, ranges: RowRanges, places: ResponsePlaces, grid: AdaptedGrid): Term =>
  new (isQuadratic(rows) ? GaussianTerm : ResponseTerm)(rows, ranges, places, grid);

/** The integrands of one response over the effects of one grouping factor. */
export function mixedIntegrand(rows: ClusteredRows, places: ResponsePlaces, ranges: RowRanges): Integrand {
  const grid = new AdaptedGrid(places.factor.effects);
  return new Integrand(grid, [responseTerm(rows, ranges, places, grid)], places.size, ranges.to.length);
}

/** The same for a response that is known not to be quadratic, and so needs no model of its errors. */
export function familyIntegrand(rows: ResponseRows, places: ResponsePlaces, ranges: RowRanges): Integrand {
  const grid = new AdaptedGrid(places.factor.effects);
  return new Integrand(grid, [new ResponseTerm(rows, ranges, places, grid)], places.size, ranges.to.length);
}

/** The integrands of a joint model. Its terms are the markers', in their order, and then the hazards'. */
export function jointIntegrand(
  coding: JointCoding,
  layout: JointLayout,
  markers: ClusteredRows[],
  { visits, exposures }: Histories,
): Integrand {
  const { size, factor } = layout;
  const grid = new AdaptedGrid(factor.effects);
  const terms = [
    ...markers.map((rows, m) => responseTerm(rows, visits[m], { ...layout.markers[m], size, factor, group: 0 }, grid)),
    ...coefficientsByHazard(coding, layout).map(
      ({ process, cause, byStratum }) => new HazardTerm(exposures[process], cause, byStratum, grid),
    ),
  ];
  return new Integrand(grid, terms, size, visits[0].to.length);
}
