import { errorDesign } from "../covariance/error-design.js";
import { mixedIntegrand, wholeClusters } from "../likelihood/clustered/histories.js";
import { mixedPlaces } from "../likelihood/terms/response-coefficients.js";
import type { RowRanges } from "../likelihood/terms/term.js";
import type { Clusters } from "../model/clusters.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { componentPoints } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import { layoutOf, pack } from "../model/parameters.js";
import { responseRowsOf } from "../model/rows.js";
import type { PosteriorModel } from "./posteriors.js";
import { Posteriors } from "./posteriors.js";

/** The posteriors in a model with one grouping factor, given some ranges of its rows in the order of `clusters`. */
export function mixedPosteriors(
  design: Design,
  parameters: Parameters,
  clusters: Clusters,
  ranges: RowRanges = wholeClusters(clusters.starts),
): Posteriors<Parameters> {
  const { coding, groups } = design;
  const { order } = clusters;
  // The rows carry xβ as an offset, which spares sorting X.
  const rows = { ...responseRowsOf(design, order, parameters), errors: errorDesign(design, clusters) };
  const layout = layoutOf(coding);
  const [factor] = parameters.factors;
  const components = componentPoints(pack(layout, parameters), layout.mixture, factor.rows);
  const model: PosteriorModel<Parameters> = {
    integrand: () => mixedIntegrand(rows, mixedPlaces(layout), ranges),
    prior: () => ({ factor, components }),
    nameOf: (history) => `${coding.groups[0].name} ${groups[0].levels[groups[0].index[order[ranges.from[history]]]]}`,
  };
  return new Posteriors(model).set(parameters);
}

/** The posterior of each cluster given all its rows. */
export const clusterPosteriors = (design: Design, parameters: Parameters): Posteriors<Parameters> =>
  mixedPosteriors(design, parameters, sortByCluster(design.groups[0], design.serial?.positions));
