import type { Family } from "../../families/family.js";
import { NodeSums } from "../../families/node-sums.js";
import { DISPERSION, MEAN, Point, pairOf, SHAPE } from "../../families/point.js";
import { RowConstants, withConstant } from "../../families/row-constants.js";
import { Coefficients } from "../../model/coefficients.js";
import { responsePredictors } from "../../model/response-predictors.js";
import type { ResponseRows } from "../../model/rows.js";
import { project, withRoom } from "../../numeric/matrix.js";
import { sum } from "../../numeric/summary.js";
import type { AdaptedGrid } from "../clustered/grid.js";
import { LinearPredictor, lineAt } from "./predictor.js";
import type { ResponsePlaces } from "./response-coefficients.js";
import { responseFeatures } from "./response-coefficients.js";
import type { DerivativeOrder, Expansion, RowRanges } from "./term.js";
import { addRow, SweptTerm } from "./term.js";

/** The rows of a response of any family: the sum of their log densities. */
export class ResponseTerm extends SweptTerm {
  override readonly isConcave: boolean;
  override readonly isNonNormalResponse: boolean;
  private readonly family: Family;
  private readonly point = new Point();
  private readonly sums: NodeSums;
  private readonly constants: RowConstants;
  /** Each predictor's place in a `Point`. */
  private readonly slots: number[];
  /** The predictors besides the mean's that a formula can describe: those without random effects, and those with. */
  private readonly steady: number[] = [];
  private readonly varying: number[] = [];
  private readonly y: Float64Array;
  private readonly weights: Float64Array | undefined;
  private readonly censoring: Float64Array | undefined;
  /** The records of the loaded rows' constants, which are written when a sweep first needs them. */
  private records: Float64Array = new Float64Array(0);
  private hasRecords = false;

  constructor(
    rows: ResponseRows,
    private readonly ranges: RowRanges,
    private readonly places: ResponsePlaces,
    grid: AdaptedGrid,
  ) {
    const described = responsePredictors(rows, places.shape.size);
    const lineWidth = grid.dimension + 1;
    super(
      described.map((predictor) => {
        const { matrices, terms } = responseFeatures(predictor, places);
        const width = sum(matrices.map(({ columns }) => columns));
        return new LinearPredictor(matrices, predictor.offset, new Coefficients(terms, width, lineWidth), lineWidth);
      }),
      grid,
    );
    this.slots = described.map(({ place }) => place);
    this.slots.forEach((slot, k) => {
      if (slot !== MEAN && slot < SHAPE) (this.predictors[k].isRandom ? this.varying : this.steady).push(k);
    });
    const hasRandomDispersion = this.varying.some((k) => this.slots[k] === DISPERSION);
    this.family = hasRandomDispersion ? withConstant(rows.family) : rows.family;
    this.isConcave = rows.family.logConcave === true && this.varying.length === 0;
    this.isNonNormalResponse = !rows.family.normal;
    [this.y, this.weights, this.censoring] = [rows.y, rows.weights, rows.censoring];
    this.constants = new RowConstants(this.family, rows, !rows.dispersion && !rows.variance);
    this.sums = new NodeSums(this.family, grid.dimension);
  }

  override set(theta: Float64Array): number {
    const { at, size } = this.places.shape;
    super.set(theta);
    this.point.shape = theta.slice(at, at + size);
    this.constants.reset();
    return this.constants.total;
  }

  load(history: number): void {
    const { predictors } = this;
    const from = this.ranges.from[history];
    for (let k = 0; k < predictors.length; k++) predictors[k].select(from, this.ranges.to[history] - from);
    this.hasRecords = false;
  }

  /** Points the family at the j-th loaded row, with the predictors that are free of u. The point is reused. */
  pointAt(j: number): Point {
    const { point, predictors, steady, weights, censoring } = this;
    const row = predictors[0].from + j;
    point.y = this.y[row];
    if (weights) point.weight = weights[row];
    if (censoring) point.censoring = censoring[row];
    for (let i = 0; i < steady.length; i++) {
      const { lines, lineWidth } = predictors[steady[i]];
      point.setPredictor(this.slots[steady[i]], lines[j * lineWidth]);
    }
    return point;
  }

  expand(rest: Expansion, forceConcave: boolean, needsValue: boolean): number {
    const { family, point, predictors, varying, slots } = this;
    const { lines, lineWidth, count } = predictors[0];
    const { mode } = this.grid;
    let total = 0;
    point.needsKernel = needsValue;
    point.needsCurvatures = varying.length > 0;
    for (let j = 0, at = 0; j < count; j++, at += lineWidth) {
      this.pointAt(j).eta = lineAt(lines, at, mode);
      for (let i = 0; i < varying.length; i++)
        point.setPredictor(slots[varying[i]], lineAt(predictors[varying[i]].lines, at, mode));
      family.evaluate(point);
      const { weight, curvature } = point;
      addRow(rest, lines, at + 1, weight * point.score, weight * (forceConcave ? Math.abs(curvature) : curvature));
      if (varying.length > 0) this.addAuxiliary(rest, at + 1, forceConcave);
      if (needsValue) total += weight * point.logKernel;
    }
    return total;
  }

  /** Adds what the row just evaluated owes to the other predictors that depend on u, whose slopes start at `at`. */
  private addAuxiliary(rest: Expansion, at: number, forceConcave: boolean): void {
    const { predictors, varying, slots } = this;
    const { weight, scores, curvatures } = this.point;
    const size = rest.gradient.length;
    for (let i = 0; i < varying.length; i++) {
      const slot = slots[varying[i]];
      const { lines } = predictors[varying[i]];
      const own = curvatures[pairOf(slot, slot)];
      addRow(rest, lines, at, weight * scores[slot], weight * (forceConcave ? Math.abs(own) : own));
      // Without the terms between two predictors, the curvature is a sum of squares.
      for (let h = -1; !forceConcave && h < i; h++) {
        const other = h < 0 ? 0 : varying[h];
        const between = weight * curvatures[pairOf(slot, slots[other])];
        const slopes = predictors[other].lines;
        for (let a = 0; a < size; a++) {
          for (let b = 0; b < size; b++)
            rest.curvature[a * size + b] += between * (lines[at + a] * slopes[at + b] + slopes[at + a] * lines[at + b]);
        }
      }
    }
  }

  override discordantRows() {
    const { family, predictors, varying, slots } = this;
    const { lines, lineWidth, count } = predictors[0];
    const found = [];
    for (let j = 0, at = 0; !this.isConcave && j < count; j++, at += lineWidth) {
      const point = this.pointAt(j);
      point.eta = lines[at];
      for (const k of varying) point.setPredictor(slots[k], predictors[k].lines[at]);
      point.needsCurvatures = false;
      family.evaluate(point);
      // A zero among counts is fitted by any mean well below 1. A structural one has no curvature at all.
      const best = family.link.apply(family.discrete && point.y === 0 ? 0.1 : point.y);
      if (point.curvature <= 0 && Number.isFinite(best))
        found.push({ slopes: lines.slice(at + 1, at + lineWidth), shift: best - point.eta });
    }
    return found;
  }

  override dispersionGradient(): Float64Array | undefined {
    const k = this.varying.find((each) => this.slots[each] === DISPERSION);
    if (k === undefined || this.count === 0) return undefined;
    const { lines, lineWidth, count } = this.predictors[k];
    const rows = { rows: count, columns: lineWidth, values: lines };
    return project(rows, new Float64Array(count).fill(1)).subarray(1);
  }

  sweep(order: DerivativeOrder): void {
    const { grid, sums, point, predictors, varying, slots } = this;
    const { lines, lineWidth, count } = predictors[0];
    if (count === 0) return;
    point.needsKernel = true;
    point.needsCurvatures = order === 2;
    sums.begin(grid.nodes, grid.logs, count, order > 0);
    for (let j = 0, at = 0; j < count; j++, at += lineWidth) {
      this.pointAt(j).eta = lines[at];
      for (let i = 0; i < varying.length; i++) {
        const own = predictors[varying[i]].lines;
        sums.vary(slots[varying[i]], own[at], grid.project(own, at));
      }
      sums.add(point, grid.project(lines, at));
    }
    grid.common += sums.end();
    grid.divideBy(sums.divisors);
    if (this.constants.varies) this.addConstants(order);
  }

  /** Adds each row's constant to the integrand, and its derivatives to those at every node. */
  private addConstants(order: DerivativeOrder): void {
    const { constants, count, sums, grid } = this;
    const { size, predictors, pairs } = constants;
    if (!this.hasRecords) {
      this.records = withRoom(this.records, count * size);
      for (let j = 0; j < count; j++) constants.write(this.pointAt(j), this.records, j * size);
      this.hasRecords = true;
    }
    const { records } = this;
    for (let j = 0; j < count; j++) grid.common += records[j * size];
    for (let i = 0; i < (order === 2 ? size - 1 : order * predictors.length); i++) {
      const values = i < predictors.length ? sums.scores[predictors[i]] : sums.curvatures[pairs[i - predictors.length]];
      for (let j = 0, at = 0; j < count; j++) {
        const constant = records[j * size + 1 + i];
        for (const end = at + grid.count; at < end; at++) values[at] += constant;
      }
    }
  }

  scoresOf(k: number): Float64Array {
    return this.sums.scores[this.slots[k]];
  }

  curvaturesOf(k: number, l: number): Float64Array {
    return this.sums.curvatures[pairOf(this.slots[k], this.slots[l])];
  }
}
