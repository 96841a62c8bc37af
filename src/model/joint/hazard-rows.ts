import { InputError } from "../../errors.js";
import { applyCoding, type Coded } from "../../formula/apply.js";
import { baselineOf } from "../../hazards/baseline.js";
import { limits } from "../../limits.js";
import { asColumn } from "../../numeric/columns.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";
import { sum } from "../../numeric/summary.js";
import type { MixedCoding } from "../design.js";
import { codeMeanEffects } from "../effects.js";
import { stateAt } from "./coding/states.js";
import type { AtRisk, JointCoding } from "./design.js";
import type { JointParameters } from "./parameters.js";
import { type Moments, timeRule } from "./time-rule.js";

/**
 * Where things stand in a row of features. Column 0 is an offset. Each link, which is one association with one marker,
 * has the value, slope or area of the marker's offset, then of its X, then of its Z.
 */
export interface FeatureColumns {
  width: number;
  baseline: number;
  covariates: number;
  links: { marker: number; association: JointCoding["associations"][number]; at: number }[];
}

export function featureColumns({ baseline, covariates, markers, associations }: JointCoding): FeatureColumns {
  const covariatesAt = 1 + baselineOf(baseline).terms.length;
  let width = covariatesAt + covariates.names.length;
  const links = markers.flatMap(({ fixed, groups }, marker) =>
    associations.map((association) => {
      const at = width;
      width += 1 + fixed.names.length + groups[0].names.length;
      return { marker, association, at };
    }),
  );
  return { width, baseline: 1, covariates: covariatesAt, links };
}

/** What the log hazard is linear in, at some subjects' times. It does not depend on the parameters. */
export interface HazardRows {
  coding: JointCoding;
  features: Matrix;
  strata: Int32Array;
}

/** Rows are coded this many at a time, which bounds the memory of what is made on the way. */
const BATCH = 4096;

interface Trajectory {
  fixed: Pick<Coded, "matrix" | "offset">;
  random: Pick<Coded, "matrix">;
}

function codeTrajectory(
  { coding, states }: AtRisk,
  marker: MixedCoding,
  { subjects, times }: Moments,
  derivative: boolean,
) {
  const rows = states.carried.length ? subjects.map((subject, j) => stateAt(states, subject, times[j])) : subjects;
  const frame = { table: states.table, rows, vary: { column: coding.time, values: times, derivative } };
  return { fixed: applyCoding(marker.fixed, frame), random: codeMeanEffects(marker.groups[0], frame) };
}

function place({ rows, columns, values }: Matrix, out: Matrix, at: number): void {
  const { columns: width, values: target } = out;
  for (let c = 0; c < columns; c++) {
    for (let j = 0, from = c, to = at + c; j < rows; j++, from += columns, to += width) target[to] = values[from];
  }
}

function placeTrajectory({ fixed: { matrix, offset }, random }: Trajectory, out: Matrix, at: number): void {
  if (offset) place(asColumn(offset), out, at);
  place(matrix, out, at + 1);
  place(random.matrix, out, at + 1 + matrix.columns);
}

/** Integrates a trajectory from 0. While a subject's times ascend, each integral continues the one before. */
function placeArea(cohort: AtRisk, marker: MixedCoding, { subjects, times }: Moments, out: Matrix, at: number): void {
  const from = times.map((time, j) =>
    j > 0 && subjects[j - 1] === subjects[j] && times[j - 1] <= time ? times[j - 1] : 0,
  );
  const rule = timeRule(cohort, { subjects, from, to: times }, 1.5);
  const trajectory = codeTrajectory(cohort, marker, rule, false);
  const integrand = zeros(rule.times.length, 1 + trajectory.fixed.matrix.columns + trajectory.random.matrix.columns);
  placeTrajectory(trajectory, integrand, 0);
  const { columns, values } = integrand;
  for (let j = 0, to = at; j < times.length; j++, to += out.columns) {
    for (let c = 0; c < columns; c++) {
      let total = from[j] > 0 ? out.values[to - out.columns + c] : 0;
      for (let k = rule.starts[j]; k < rule.starts[j + 1]; k++) total += rule.weights[k] * values[k * columns + c];
      out.values[to + c] = total;
    }
  }
}

function fillBatch(cohort: AtRisk, columns: FeatureColumns, moments: Moments, out: Matrix): void {
  const { coding } = cohort;
  const { subjects, times } = moments;
  const { width } = columns;
  const baseline = baselineOf(coding.baseline);
  for (let j = 0; j < times.length; j++) baseline.basis(times[j], out.values, j * width + columns.baseline);
  const frame = { table: cohort.subjects, rows: subjects, vary: { column: coding.time, values: times } };
  const { matrix, offset } = applyCoding(coding.covariates.coding, frame);
  if (offset) place(asColumn(offset), out, 0);
  coding.covariates.columns.forEach((column, c) => {
    const at = columns.covariates + c;
    for (let j = 0; j < times.length; j++) out.values[j * width + at] = matrix.values[j * matrix.columns + column];
  });
  for (const { marker, association, at } of columns.links) {
    if (association === "area") {
      placeArea(cohort, coding.markers[marker], moments, out, at);
      continue;
    }
    const { fixed, random } = codeTrajectory(cohort, coding.markers[marker], moments, association === "slope");
    placeTrajectory({ fixed: fixed.derivative ?? fixed, random: random.derivative ?? random }, out, at);
  }
}

/** The features in the user's units. `finish` may rewrite each batch of rows while it is in the cache. */
export function hazardRows(cohort: AtRisk, { subjects, times }: Moments, finish?: (batch: Matrix) => void): HazardRows {
  const { coding } = cohort;
  const columns = featureColumns(coding);
  const { width } = columns;
  if (times.length * width > limits.matrixCells) {
    throw new InputError(
      `The hazard has ${width} terms at ${times.length} points in time; the limit is ${limits.matrixCells} cells. Use fewer knots or covariates.`,
    );
  }
  const features = zeros(times.length, width);
  for (let from = 0, to = 0; from < times.length; from = to) {
    // Ending between subjects keeps each one's areas the same, whoever else is in the data.
    to = Math.min(times.length, from + BATCH);
    while (to < times.length && subjects[to] === subjects[to - 1]) to++;
    const batch = { rows: to - from, columns: width, values: features.values.subarray(from * width, to * width) };
    fillBatch(cohort, columns, { subjects: subjects.subarray(from, to), times: times.subarray(from, to) }, batch);
    finish?.(batch);
  }
  const isStratified = coding.strata.labels.length > 1;
  return {
    coding,
    features,
    strata: isStratified ? subjects.map((subject) => cohort.strata[subject]) : new Int32Array(times.length),
  };
}

/** Each row's log hazard of one cause, as a line in the random effects: log h(t | b) = line₀ + line₁…·b. */
export function logHazards(
  { coding, features, strata }: HazardRows,
  parameters: JointParameters,
  cause: number,
): Matrix {
  const columns = featureColumns(coding);
  const { baseline, covariates, associations } = parameters.causes[cause];
  const counts = parameters.markers.map(({ factors }) => factors[0].rows);
  const size = columns.covariates - columns.baseline;
  const lines = zeros(features.rows, 1 + sum(counts));
  const { rows, columns: width, values } = features;
  const add = (feature: number, target: number, coefficient: number): void => {
    for (let j = 0; j < rows; j++)
      lines.values[j * lines.columns + target] += coefficient * values[j * width + feature];
  };
  add(0, 0, 1);
  for (let j = 0; j < rows; j++) {
    for (let k = 0; k < size; k++) {
      lines.values[j * lines.columns] += baseline[strata[j] * size + k] * values[j * width + columns.baseline + k];
    }
  }
  for (let c = 0; c < covariates.length; c++) add(columns.covariates + c, 0, covariates[c]);
  columns.links.forEach(({ marker, at }, link) => {
    const { fixed } = parameters.markers[marker];
    const first = 1 + sum(counts.slice(0, marker));
    add(at, 0, associations[link]);
    for (let c = 0; c < fixed.length; c++) add(at + 1 + c, 0, associations[link] * fixed[c]);
    for (let e = 0; e < counts[marker]; e++) add(at + 1 + fixed.length + e, first + e, associations[link]);
  });
  return lines;
}
