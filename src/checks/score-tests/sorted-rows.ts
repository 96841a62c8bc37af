import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import { Point } from "../../families/point.js";
import type { Clusters } from "../../model/clusters.js";
import type { Design, PredictorName } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { take, takeRows } from "../../numeric/matrix.js";
import { type Conditions, linearPredictorOf, type PredictorRows, predictorNames } from "./linear-predictor.js";

/** One of a family's predictors, with its place in a `Point`. */
export interface PlacedPredictor extends PredictorRows {
  place: number;
  name: PredictorName;
}

type Responses = Pick<Design, "y" | "weights" | "censoring">;

/** A response's rows, sorted by cluster, whose distribution is known once their cluster's standard normal v is. */
export class SortedRows {
  readonly y: Float64Array;
  readonly weights: Float64Array | undefined;
  readonly censoring: Float64Array | undefined;
  /** The mean's comes first. */
  readonly predictors: PlacedPredictor[];
  readonly starts: Int32Array;
  readonly dimension: number;
  private readonly point = new Point();

  /** Takes the rows in the `order` of some clusters. */
  constructor(
    readonly family: Family,
    readonly shape: Float64Array,
    { y, weights, censoring }: Responses,
    predictors: PlacedPredictor[],
    { order, starts }: Clusters,
  ) {
    this.y = take(y, order);
    this.weights = weights && take(weights, order);
    this.censoring = censoring && take(censoring, order);
    this.predictors = predictors.map(({ place, name, predictor, loadings }) => ({
      place,
      name,
      predictor: take(predictor, order),
      loadings: takeRows(loadings, order),
    }));
    this.starts = starts;
    this.dimension = predictors[0].loadings.columns;
    this.point.shape = shape;
  }

  static of(design: Design, parameters: Parameters, group: number, conditions: Conditions, clusters: Clusters) {
    const predictors = predictorNames(design).map(([place, name]) => ({
      place,
      name,
      ...linearPredictorOf(design, parameters, group, conditions, name),
    }));
    return new SortedRows(chooseFamily(design.coding.options), parameters.shape, design, predictors, clusters);
  }

  /** The other rows of a row's cluster, as a single cluster. */
  without(row: number, cluster: number): SortedRows {
    const from = this.starts[cluster];
    const order = new Int32Array(this.starts[cluster + 1] - from - 1).map((_, k) => from + k + +(from + k >= row));
    return new SortedRows(this.family, this.shape, this, this.predictors, {
      order,
      starts: Int32Array.of(0, order.length),
    });
  }

  /** Whether these effects move anything but the mean. */
  get hasAuxiliaryEffects(): boolean {
    return this.predictors.slice(1).some(({ loadings }) => loadings.values.some(Boolean));
  }

  /** Points the family at a row, with v read from `values` at `at`, `at` + `stride`, and so on. The point is reused. */
  aim(row: number, values: Float64Array, at: number, stride = 1): Point {
    const { point, weights, censoring, predictors } = this;
    point.y = this.y[row];
    point.weight = weights ? weights[row] : 1;
    point.censoring = censoring ? censoring[row] : 0;
    for (let k = 0; k < predictors.length; k++) {
      const { place, predictor, loadings } = predictors[k];
      const { columns } = loadings;
      let value = predictor[row];
      for (let a = 0; a < columns; a++) value += loadings.values[row * columns + a] * values[at + a * stride];
      point.setPredictor(place, value);
    }
    return point;
  }
}
