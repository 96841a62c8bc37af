import { errorVariances } from "../covariance/error-design.js";
import { CovarianceLayout, isContinuous } from "../covariance/structures.js";
import { InputError } from "../errors.js";
import { Point } from "../families/point.js";
import type { Integration } from "../likelihood/integration.js";
import type { GroupCoding } from "../model/design.js";
import { effectsOn, isLinear } from "../model/effects.js";
import { diagonalOf, type FactorLayout, indexesOf, type Parameters, type Span, unpack } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { tiedTermAt } from "../model/tied-terms.js";
import { isOnBoundary } from "../numeric/boundary.js";
import { integrationTolerance } from "../numeric/ladder.js";
import { times } from "../numeric/matrix.js";
import type { Optimum } from "../numeric/optimizer.js";
import { mean } from "../numeric/summary.js";
import { describeFailure, nameAt } from "./failure.js";
import { capFailures, rangeNotes } from "./range.js";

export interface Verdict {
  converged: boolean;
  /** The effects that have no variance beyond what those before them explain. Empty unless D̂ is on the boundary. */
  singular: { group: string; term: string }[];
  /** Sentences on what the reader of this fit must know. */
  notes: string[];
}

/** On the scale of a logit or a logarithm, an SD past this has run away. */
export const RUNAWAY_SD = 30;
/** So has a standardized coefficient on those scales whose standard error is past this. */
const VAGUE = 30;
/** And so has a dispersion whose logarithm is past this. */
const FAR_LOG = 40;

/**
 * Sets the diagonal entries of a Λ that are on the boundary to exactly zero, and returns their effects. The entries of a
 * tied term cannot change alone, and its search has settled them.
 */
export function settleBoundary(
  { at, rows, columns }: FactorLayout,
  { point, information }: Optimum,
  group?: GroupCoding,
): number[] {
  return rows.filter((row, e) => {
    const i = at + e;
    if (row !== columns[e]) return false;
    if (group && tiedTermAt(group, row)) return point[i] === 0;
    const isZero = isOnBoundary(point[i], information[i * point.length + i]);
    if (isZero) point[i] = 0;
    return isZero;
  });
}

/** A row with the mean response, and with the fit's dispersion and shape. `parameters` are standardized. */
function typicalPoint({ family, dispersion, y }: StandardizedDesign, parameters: Parameters): Point {
  const point = new Point();
  point.shape = parameters.shape;
  point.eta = family.link.apply(mean(y));
  if (family.dispersion && !dispersion) point.logDispersion = parameters[family.dispersion.option][0];
  return point;
}

/** On a dispersion, a correlation or a mean that has reached the end of its range. `parameters` are standardized. */
export function errorNotes(standard: StandardizedDesign, parameters: Parameters): string[] {
  const { design, family, errors } = standard;
  const { label } = design.coding.response;
  const note = family.boundaryNote?.(typicalPoint(standard, parameters), label);
  if (note || family.range) return [...(note ? [note] : []), ...rangeNotes(standard, parameters)];
  const layout =
    errors.serial && isContinuous(errors.serial.shape) ? new CovarianceLayout(errors.serial.shape) : undefined;
  if (layout?.form.reported(parameters.correlation.subarray(layout.ratioCount), 0).some((phi) => phi < 1e-6))
    return [`phi is on its boundary, 0: successive errors of ${label} show no positive correlation.`];
  return [];
}

export function integrationNotes({ error, isSampled, notes = [] }: Integration, logLik: number): string[] {
  if (!error || isSampled || error <= 10 * integrationTolerance(logLik)) return notes;
  return [
    ...notes,
    `The quadrature reached its largest grid, and the log-likelihood may be off by ${error.toPrecision(2)}.`,
  ];
}

/** Reads the optimum, after settling its boundary. */
export function judge(standard: StandardizedDesign, optimum: Optimum, integration: Integration): Verdict {
  const { layout, design } = standard;
  const singular = design.coding.groups.flatMap(({ name, names }, group) =>
    settleBoundary(layout.factors[group], optimum, design.coding.groups[group]).map((effect) => ({
      group: name,
      term: names[effect],
    })),
  );
  const runaways = [
    ...runawayNotes(standard, optimum.point),
    ...openMeanNotes(standard, optimum),
    ...capFailures(standard, unpack(layout, optimum.point), integration),
  ];
  const hasCorners = standard.family.hasCorners?.(typicalPoint(standard, unpack(layout, optimum.point)));
  const converged = optimum.converged && runaways.length === 0 && !hasCorners;
  // A mixture has passed this test with one normal, and has its own verdict on what is left open.
  if (converged && singular.length === 0 && layout.mixture.size === 0) refuseUnidentified(standard, optimum);
  const { failure } = optimum;
  const failures = failure && !runaways.length ? [describeFailure(failure, nameAt(standard, failure.parameter))] : [];
  const notes = [
    ...runaways,
    ...failures,
    ...boundaryNotes(standard, optimum),
    ...integrationNotes(integration, optimum.value),
  ];
  return { converged, singular, notes };
}

function runawayNotes({ layout, design }: StandardizedDesign, point: Float64Array): string[] {
  if (isLinear(design.coding)) return [];
  const effects = design.coding.groups.flatMap(({ name, names }) => names.map((effect) => `${effect} in ${name}`));
  return diagonalOf(layout.factors).flatMap((i, effect) =>
    Math.abs(point[i]) > RUNAWAY_SD
      ? `The variance of ${effects[effect]} grows without limit: each cluster's responses are predicted perfectly.`
      : [],
  );
}

/**
 * Under inflation a zero can be structural whatever its mean, so only the positive responses are sure to hold the mean.
 * Counts without zeros keep a distribution of their own as the mean before truncation falls to zero.
 */
function openMeanNotes({ layout, family, design }: StandardizedDesign, { flat }: Optimum): string[] {
  const isOfMean = (direction: Float64Array) => indexesOf(layout.fixed).some((i) => Math.abs(direction[i]) > 0.5);
  if (!flat.some(isOfMean)) return [];
  const tooFew = `The positive values of ${design.coding.response.label} are too few to determine its mean`;
  if (family.zeroModel === "inflated")
    return [
      `${tooFew}, which grows without limit in rows whose zeros count as structural. Use fewer terms, or leave out the option zero.`,
    ];
  return family.truncated
    ? [`${tooFew} before truncation, which falls to zero in some rows. Use fewer terms, or Poisson counts.`]
    : [];
}

/** Variances that trade off exactly against each other would be reported as whichever mix the search stopped at. */
function refuseUnidentified({ layout, design }: StandardizedDesign, { information, root, flat }: Optimum): void {
  const { size } = layout;
  // Differences leave a flat direction a little curvature, so it shows as a variance inflated ten thousand times.
  const inflated = (i: number): boolean => {
    let variance = 0;
    for (let k = 0; k < root.rows; k++) variance += root.values[k * size + i] ** 2;
    return (
      variance > 1e5 ||
      (variance > 30 && variance * information[i * size + i] > 1e4) ||
      flat.some((direction) => Math.abs(direction[i]) > 0.05)
    );
  };
  const any = (span: Span) => indexesOf(span).some(inflated);
  // Where a zero part or a dispersion is at the end of its range, its effects do nothing, and a note says so.
  const idle = (["zero", "dispersion"] as const).filter((block) => any(layout[block]));
  const groups = design.coding.groups.filter((group, index) => {
    const { at, rows } = layout.factors[index];
    const excused = idle.flatMap((block) => indexesOf(effectsOn(group, block)));
    return rows.some((effect, e) => !excused.includes(effect) && inflated(at + e));
  });
  if (!groups.length) return;
  const parts = groups.map(({ name, names }) => `the variances of ${names.join(", ")} in ${name}`);
  if (any(layout.variance)) parts.push("the error variance");
  throw new InputError(
    `The data cannot identify ${parts.join(" and ")}: different values fit equally well. Use fewer random effects, or ones that vary within clusters and are not also fixed effects.`,
  );
}

function boundaryNotes(standard: StandardizedDesign, { point, root, converged }: Optimum): string[] {
  const { layout, errors, design } = standard;
  const parameters = unpack(layout, point);
  const notes = errorNotes(standard, parameters);
  const isVague = ({ at, size }: Span) =>
    root.values.some((value, k) => k % layout.size >= at && k % layout.size < at + size && Math.abs(value) > VAGUE);
  // A search that runs far enough meets overflow, whose curvature looks like information.
  const isFarOut = (values: Float64Array) => values.some((value) => Math.abs(value) > FAR_LOG);
  const { dispersion } = standard;
  if (dispersion && (isVague(layout.dispersion) || isFarOut(times(dispersion.fixed, parameters.dispersion))))
    notes.push(
      `In some rows ${standard.family.dispersion?.term} is at the end of its range, so the dispersion formula has no finite estimate there.`,
    );
  if (isVague(layout.zero))
    notes.push(
      "The probability of a structural zero is 0 or 1 in some rows, so the zero part has no finite estimate there.",
    );
  if (
    !converged &&
    errors.variance &&
    errors.link === "identity" &&
    errorVariances(errors, parameters).some((value) => value < 1e-4)
  ) {
    notes.push(
      `The error variance of ${design.coding.response.label} falls to zero in some rows. The log scale keeps it positive.`,
    );
  }
  return notes;
}
