import { errorDesign } from "../covariance/error-design.js";
import { InputError } from "../errors.js";
import { type ClusteredRows, jointIntegrand } from "../likelihood/clustered/histories.js";
import { type Integrand, ROUGH } from "../likelihood/clustered/integrand.js";
import { sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import type { Cohort } from "../model/joint/design.js";
import { exposuresOf } from "../model/joint/exposure.js";
import { type JointParameters, jointFactor, jointLayout, packJoint } from "../model/joint/parameters.js";
import { responseRowsOf } from "../model/rows.js";
import { AxisLadder } from "../numeric/axis-ladder.js";
import { gridOf } from "../numeric/grid.js";
import { countFrom } from "../numeric/ladder.js";
import { type Matrix, matrixOf, multiply, rowsOf, take, times, transpose, zeros } from "../numeric/matrix.js";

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
export function sortedMarker(design: Design): {
  rows: ClusteredRows;
  order: Int32Array;
  starts: Int32Array;
  times: Float64Array;
} {
  const time = design.time as Float64Array;
  const clusters = sortByCluster(design.groups[0], design.serial?.positions ?? time);
  const { order } = clusters;
  const rows = { ...responseRowsOf(design, order), errors: errorDesign(design, clusters) };
  return { rows, ...clusters, times: take(time, order) };
}

/** Raises the `counts` of a history just placed, until one more rung on each axis would change its log integral by under `tolerance` in all. */
export function settleCounts(integrand: Integrand, ladder: AxisLadder, counts: Uint16Array, tolerance: number): void {
  const { active } = integrand.grid;
  ladder.refine({
    counts,
    at: 0,
    axes: active,
    logIntegral: () => integrand.integrate(gridOf(counts, 0, active)),
    prepare(climb, axis) {
      climb.coarsest = climb.fewest = counts[axis];
      climb.decay = 1;
      climb.slack = 0;
      climb.tolerance = tolerance / active;
    },
  });
}

const FINENESS = 2;
const TOLERANCE = 1e-6;
const MOST_NODES = 20_000;
const MODE_TOLERANCE = 1e-12;

/** The posterior of b for each query. No answer depends on the other queries, or on what was asked before. */
export class Posteriors {
  private readonly integrand: Integrand;
  private readonly ladder = new AxisLadder(MOST_NODES);
  private readonly counts: Uint16Array;
  private factor: Matrix = zeros(0, 0);

  constructor(
    private readonly cohort: Cohort,
    private readonly queries: Queries,
    /** Gives means to about a hundredth of an SD, in a fraction of the time. */
    private readonly rough = false,
  ) {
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
    const exposures = exposuresOf(cohort, { subjects, to: eventFree }, causes, rough ? 0.7 : FINENESS);
    const rows = markers.map((marker) => marker.rows);
    this.integrand = jointIntegrand(cohort.coding, jointLayout(cohort.coding), rows, { visits, exposures });
    this.counts = new Uint16Array(this.integrand.grid.dimension);
  }

  set(parameters: JointParameters): void {
    this.factor = jointFactor(parameters);
    if (Number.isNaN(this.integrand.set(packJoint(jointLayout(this.cohort.coding), parameters)))) {
      throw new InputError("The variance formula gives some of these visits a variance that is not positive.");
    }
  }

  private place(query: number): void {
    const { integrand, counts, cohort } = this;
    integrand.modes.fill(0, query * counts.length, (query + 1) * counts.length);
    if (integrand.place(query, this.rough ? ROUGH : MODE_TOLERANCE)) return;
    const { name } = cohort.coding.markers[0].groups[0];
    throw new InputError(
      `The model gives ${name} ${cohort.ids[this.queries.subjects[query]]} no finite likelihood. Check its values and their units.`,
    );
  }

  private settle(): void {
    this.counts.fill(3).fill(5, 0, 1);
    if (!this.rough) settleCounts(this.integrand, this.ladder, this.counts, TOLERANCE);
  }

  /** The mean and covariance of b, or its mode and the inverse curvature there. */
  moments(query: number, kind: "mean" | "mode"): { estimate: Float64Array; covariance: Float64Array } {
    const { integrand, counts, factor } = this;
    const { grid } = integrand;
    const size = grid.dimension;
    this.place(query);
    const centre = grid.mode.slice();
    const root = { rows: size, columns: size, values: grid.root };
    const spread = multiply(transpose(root), root);
    if (kind === "mean") {
      this.settle();
      integrand.integrate(gridOf(counts, 0, grid.active));
      grid.summarize();
      const { moments } = grid;
      for (let a = 0; a < size; a++) {
        centre[a] += moments[1 + a];
        for (let b = 0; b < size; b++) {
          spread.values[a * size + b] = moments[(1 + a) * (size + 1) + 1 + b] - moments[1 + a] * moments[1 + b];
        }
      }
    }
    return {
      estimate: times(factor, centre),
      covariance: multiply(multiply(factor, spread), transpose(factor)).values,
    };
  }

  /**
   * Values of b, as rows, with weights that sum to 1. They are good for the mean of any smooth function of the lines
   * `ahead`, such as a survival probability of log hazards; directions that those do not depend on may have no nodes.
   */
  nodes(query: number, ahead: Matrix[]): { effects: Matrix; weights: Float64Array } {
    const { integrand, counts, factor } = this;
    const { grid } = integrand;
    const size = grid.dimension;
    this.place(query);
    this.settle();
    const gradients = ahead.flatMap(rowsOf).map((line) => line.subarray(1));
    const slopes = multiply(matrixOf(gradients, size), factor);
    grid.widen(multiply(transpose(slopes), slopes).values);
    const along = multiply(slopes, transpose({ rows: size, columns: size, values: grid.root })).values;
    const steepest = Array.from({ length: grid.active }, (_, a) =>
      gradients.reduce((most, _, j) => Math.max(most, Math.abs(along[j * size + a])), 0),
    );
    // The nodes that integrate exp(−H e^(cx)) to about five digits, and fewer if that makes too many in all.
    const settled = counts.slice();
    for (let effort = 1, total = Infinity; total > 2 * MOST_NODES && effort > 0.01; effort *= 0.7) {
      total = 1;
      steepest.forEach((slope, a) => {
        counts[a] = Math.max(settled[a], countFrom(2.5 + effort * slope * (10 + 5 * slope)));
        total *= counts[a];
      });
    }
    integrand.integrate(gridOf(counts, 0, grid.active));
    grid.summarize();
    const { count, points, mode, posterior } = grid;
    const standard = zeros(count, size);
    for (let k = 0; k < count; k++) {
      for (let a = 0; a < size; a++) standard.values[k * size + a] = mode[a] + points[(1 + a) * count + k];
    }
    return { effects: multiply(standard, transpose(factor)), weights: posterior.slice(0, count) };
  }
}
