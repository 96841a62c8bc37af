import { errorDesign } from "../covariance/error-design.js";
import type { Histories } from "../likelihood/clustered/histories.js";
import { type ClusteredRows, jointIntegrand } from "../likelihood/clustered/histories.js";
import type { Clusters } from "../model/clusters.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Cohort } from "../model/joint/design.js";
import { exposuresOf } from "../model/joint/exposure.js";
import { type JointParameters, jointFactor, jointLayout, packJoint } from "../model/joint/parameters.js";
import { componentPoints } from "../model/mixture.js";
import { responseRowsOf } from "../model/rows.js";
import { take } from "../numeric/matrix.js";
import type { PosteriorModel } from "./posteriors.js";
import { Posteriors } from "./posteriors.js";

/** What is known of some subjects, each of whom may be asked about more than once. */
export interface Queries {
  subjects: Int32Array;
  /** The time up to which each is free of events. 0 leaves the event out. */
  eventFree: Float64Array;
  /** The last time whose visits count; by default, all do. */
  visitsUntil?: Float64Array;
  /** The cause of an event at `eventFree`, or −1. */
  causes?: Int32Array;
}

/** A marker's rows in the user's units, by subject and then time. */
export interface SortedMarker extends Clusters {
  rows: ClusteredRows;
  times: Float64Array;
}

export function sortedMarker(design: Design): SortedMarker {
  const time = design.time as Float64Array;
  const clusters = sortByCluster(design.groups[0], design.serial?.positions ?? time);
  const { order } = clusters;
  const rows = { ...responseRowsOf(design, order), errors: errorDesign(design, clusters) };
  return { rows, ...clusters, times: take(time, order) };
}

/** How fine the rule in time is, for exact posteriors and for rough ones. */
const FINENESS = 2;
const ROUGH_FINENESS = 0.7;

/** The posteriors of some histories, each of one of the `subjects`. */
export function historyPosteriors(
  { coding, ids }: Cohort,
  markers: SortedMarker[],
  subjects: Int32Array,
  histories: Histories,
  rough = false,
): Posteriors<JointParameters> {
  const layout = jointLayout(coding);
  const rows = markers.map((marker) => marker.rows);
  const [{ mixture, effects }] = layout.markers;
  const model: PosteriorModel<JointParameters> = {
    integrand: () => jointIntegrand(coding, layout, rows, histories),
    prior: (parameters) => ({
      factor: jointFactor(parameters),
      components: componentPoints(packJoint(layout, parameters), mixture, effects.size),
    }),
    nameOf: (history) => `${coding.markers[0].groups[0].name} ${ids[subjects[history]]}`,
  };
  return new Posteriors(model, rough);
}

/** The posteriors of all markers' effects together, with a history for each query. */
export function jointPosteriors(cohort: Cohort, queries: Queries, rough = false): Posteriors<JointParameters> {
  const { subjects, eventFree, visitsUntil, causes = subjects.map(() => -1) } = queries;
  const markers = cohort.markers.map(sortedMarker);
  const visits = markers.map(({ starts, times }) => ({
    from: subjects.map((subject) => starts[subject]),
    to: subjects.map((subject, query) => {
      let end = starts[subject + 1];
      while (visitsUntil && end > starts[subject] && times[end - 1] > visitsUntil[query]) end--;
      return end;
    }),
  }));
  const exposures = exposuresOf(cohort, { subjects, to: eventFree }, causes, rough ? ROUGH_FINENESS : FINENESS);
  return historyPosteriors(cohort, markers, subjects, { visits, exposures }, rough);
}
