import { InputError } from "../../errors.js";
import { applyCoding } from "../../formula/apply.js";
import { baselineOf } from "../../hazards/baseline.js";
import { limits } from "../../limits.js";
import { asColumn } from "../../numeric/columns.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";
import { associations, placeColumns } from "./associations.js";
import { framedAt } from "./coding/states.js";
import type { AtRisk, JointCoding } from "./design.js";
import { type FeatureColumns, featureColumns } from "./links.js";
import { eventCoding, eventCovariates, type Process, TERMINAL } from "./processes.js";
import type { Moments } from "./time-rule.js";

/** What the log hazards of one process are linear in, at some subjects' times. It does not depend on the parameters. */
export interface HazardRows {
  coding: JointCoding;
  features: Matrix;
  strata: Int32Array;
}

/** Rewrites a batch of one process's rows of features in place. */
export type FeatureRewriter = (batch: Matrix, process: Process) => void;

/** Rows are coded this many at a time, which bounds the memory of what is made on the way. */
const BATCH = 4096;

/** Replaces the `width` features at `at` by their products with each modifier in turn, side by side. */
function crossWith(modifiers: Matrix, { rows, columns, values }: Matrix, at: number, width: number): void {
  for (let j = 0, first = at; j < rows; j++, first += columns) {
    for (let k = modifiers.columns - 1; k >= 0; k--) {
      const modifier = modifiers.values[j * modifiers.columns + k];
      for (let c = 0; c < width; c++) values[first + k * width + c] = modifier * values[first + c];
    }
  }
}

function fillBatch(cohort: AtRisk, process: Process, columns: FeatureColumns, moments: Moments, out: Matrix): void {
  const { coding } = cohort;
  const { subjects, times } = moments;
  const { width, frailty } = columns;
  const { baseline, covariates } = eventCoding(coding, process);
  const { basis } = baselineOf(baseline);
  for (let j = 0; j < times.length; j++) basis(times[j], out.values, j * width + columns.baseline);
  const frame = framedAt(eventCovariates(cohort, process).periods, coding.time, moments);
  const { matrix, offset } = applyCoding(covariates.coding, frame);
  if (offset) placeColumns(asColumn(offset), out, 0);
  covariates.columns.forEach((column, c) => {
    const at = columns.covariates + c;
    for (let j = 0; j < times.length; j++) out.values[j * width + at] = matrix.values[j * matrix.columns + column];
  });
  for (const link of columns.links.filter(({ modifier }) => modifier === 0)) {
    const { kind, marker, lag, modifiers } = link.association;
    const read = lag ? { subjects, times: times.map((time) => Math.max(time - lag, 0)) } : moments;
    associations[kind].write(cohort, coding.markers[marker], read, { out, at: link.at }, link.effect);
    if (modifiers) crossWith(applyCoding(modifiers, frame).matrix, out, link.at, link.width);
  }
  if (frailty) for (let j = 0; j < times.length; j++) out.values[j * width + frailty] = 1;
}

/** The features in the user's units. `finish` may rewrite each batch of rows while it is in the cache. */
export function hazardRows(
  cohort: AtRisk,
  { subjects, times }: Moments,
  process: Process = TERMINAL,
  finish?: FeatureRewriter,
): HazardRows {
  const { coding } = cohort;
  const columns = featureColumns(coding, process);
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
    const moments = { subjects: subjects.subarray(from, to), times: times.subarray(from, to) };
    fillBatch(cohort, process, columns, moments, batch);
    finish?.(batch, process);
  }
  const { strata } = eventCovariates(cohort, process);
  const isStratified = eventCoding(coding, process).strata.labels.length > 1;
  return {
    coding,
    features,
    strata: isStratified ? subjects.map((subject) => strata[subject]) : new Int32Array(times.length),
  };
}
