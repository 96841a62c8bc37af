import { applyCoding } from "../../formula/apply.js";
import { baselineOf } from "../../hazards/baseline.js";
import { columnOf, columnRange } from "../../numeric/columns.js";
import { addTransposed, dot, identity, type Matrix, times, zeros } from "../../numeric/matrix.js";
import { orthogonalize, standardizeCoefficients } from "../../numeric/standardize.js";
import { mean, sum } from "../../numeric/summary.js";
import type { Parameters } from "../parameters.js";
import type { StandardizedDesign } from "../standardized.js";
import { associations, placeColumns } from "./associations.js";
import { framedAt, periodEnds } from "./coding/states.js";
import type { BaselineCoding, JointDesign } from "./design.js";
import type { HazardParameters } from "./hazard-blocks.js";
import { type FeatureRewriter, hazardRows } from "./hazard-rows.js";
import { type AssociationLink, featureColumns } from "./links.js";
import { eventCoding, eventCovariates, type Process, processesOf, RECURRENT } from "./processes.js";

/**
 * How the features of one event process are standardized, so that the search does not depend on units: the covariates
 * are orthogonal, each link is centred and scaled, and a baseline of 0 is the crude rate of events.
 */
export interface ProcessScaling {
  baseline: BaselineCoding;
  /** The log of the crude rate. */
  level: number;
  /** The upper triangular T that makes (1, w)T orthogonal. */
  covariates: Matrix;
  /** The standardized links are mT − `centres`. T is upper triangular, and mixes only the links of one association. */
  links: Matrix;
  centres: Float64Array;
  /**
   * A row for each orthogonal covariate, with how much of it is also taken out of each link. A marker far from zero, times
   * a modifier, would otherwise be all but that modifier's own column.
   */
  overlaps: Matrix;
}

type MarkerScaling = Pick<StandardizedDesign, "scaling">;

/** What `featureStandardizer` reads of a standardized design. */
export interface HazardScaling {
  design: Pick<JointDesign, "coding">;
  markers: MarkerScaling[];
  processes: ProcessScaling[];
}

function crudeRate({ entry, stop, cause, episodes }: JointDesign, process: Process): number {
  if (process === RECURRENT && episodes) return sum(episodes.recurs) / (sum(episodes.to) - sum(episodes.from));
  return cause.reduce((count, each) => count + +(each >= 0), 0) / (sum(stop) - sum(entry ?? []));
}

/** The size of a link in the user's units that counts as 1. */
function typicalSize({ association, effect }: AssociationLink, { scaling }: MarkerScaling, horizon: number): number {
  const { effects, timePower } = associations[association.kind];
  if (!effects) return scaling.unit * (horizon / 3) ** timePower;
  const { columns, values } = scaling.random[0];
  return Math.hypot(...values.subarray(effect * columns, (effect + 1) * columns));
}

/** `estimates` are rough ones of the markers, which tell where each link is centred. */
export function scaleProcess(
  design: JointDesign,
  process: Process,
  markers: MarkerScaling[],
  estimates: Pick<Parameters, "fixed">[],
): ProcessScaling {
  const { coding, stop } = design;
  const {
    baseline,
    covariates: { names },
  } = eventCoding(coding, process);
  const { periods } = eventCovariates(design, process);
  const columns = featureColumns(coding, process);
  const ends = periodEnds(periods, stop, baseline.horizon);
  const { features } = hazardRows(design, ends, process);
  const means = Float64Array.from({ length: columns.width }, (_, c) => mean(columnOf(features, c)));
  const covariates = zeros(features.rows, 1 + names.length);
  covariates.values.fill(1);
  placeColumns(columnRange(features, { at: columns.covariates, size: names.length }), covariates, 1);

  const count = columns.links.length;
  const links = zeros(count, count);
  columns.links.forEach((link, first) => {
    if (link.modifier > 0) return;
    const { modifiers } = link.association;
    const mixing = modifiers
      ? orthogonalize(applyCoding(modifiers, framedAt(periods, coding.time, ends)).matrix)
      : identity(1);
    const size = typicalSize(link, markers[link.marker], baseline.horizon);
    const rows = { rows: mixing.rows, columns: count, values: links.values.subarray(first * count) };
    placeColumns({ ...mixing, values: mixing.values.map((value) => value / size) }, rows, first);
  });
  /** The links in a row of features, for a subject whose effects are zero. */
  const linksAt = (row: Float64Array) =>
    columns.links.map(({ marker, at }) => row[at] + dot(estimates[marker].fixed, row.subarray(at + 1)));
  const toOrthogonal = orthogonalize(covariates);
  const overlaps = zeros(names.length, count);
  const isModified = columns.links.some(({ modifier }) => modifier > 0);
  for (let c = 0; isModified && c < names.length; c++) {
    const moments = new Float64Array(columns.width);
    addTransposed(features, columnOf(covariates, 1 + c), moments);
    const products = linksAt(moments.map((total) => total / features.rows));
    for (const [link, { modifier }] of columns.links.entries())
      if (modifier > 0) overlaps.values[c * count + link] = dot(products, columnOf(links, link));
  }
  const typical = linksAt(means);
  return {
    baseline,
    level: Math.log(crudeRate(design, process)) - means[0],
    covariates: toOrthogonal,
    overlaps,
    links,
    centres: Float64Array.from(typical, (_, link) => dot(typical, columnOf(links, link))),
  };
}

/** Rewrites rows of hazard features, in place, as those that the standardized parameters multiply. */
export function featureStandardizer({ design: { coding }, markers, processes }: HazardScaling): FeatureRewriter {
  const byProcess = processesOf(coding).map((process) => featureColumns(coding, process));
  return ({ columns: width, values }, process) => {
    const columns = byProcess[process];
    const { baseline, level, covariates, links, centres, overlaps } = processes[process];
    /** Column `target` becomes `own` times itself, plus a constant, plus multiples of every `step`th column from `first`. */
    const rewrite = (
      target: number,
      own: number,
      constant: number,
      first = 0,
      weights: number[] = [],
      step = 1,
    ): void => {
      for (let at = 0; at < values.length; at += width) {
        let total = constant + own * values[at + target];
        for (let k = 0; k < weights.length; k++) total += weights[k] * values[at + first + k * step];
        values[at + target] = total;
      }
    };
    /** T is upper triangular, so going from the last column to the first reads only what is not yet rewritten. */
    const transform = (matrix: Matrix, first: number, unit: number, skipped = 0): void => {
      for (let c = matrix.columns - 1; c >= skipped; c--) {
        const column = Array.from({ length: c + 1 }, (_, row) => unit * matrix.values[row * matrix.columns + c]);
        rewrite(first + c - skipped, column[c], skipped ? column[0] : 0, first, column.slice(skipped, c));
      }
    };
    rewrite(0, 1, level);
    for (const [k, centre] of baselineOf(baseline).centres?.entries() ?? [])
      if (centre) rewrite(columns.baseline + k, 1, -centre);
    transform(covariates, columns.covariates, 1, 1);
    for (let link = columns.links.length - 1; link >= 0; link--) {
      const { marker, at, modifier, width: size } = columns.links[link];
      const { fixed, random } = markers[marker].scaling;
      const mixing = [...columnOf(links, link)];
      const own = mixing[link];
      const earlier = mixing.slice(link - modifier, link).map((weight) => weight / own);
      for (let c = 0; modifier > 0 && c < size; c++) rewrite(at + c, 1, 0, at + c - modifier * size, earlier, size);
      rewrite(
        at,
        own,
        -centres[link],
        at + 1,
        Array.from(fixed.origin, (value) => own * value),
      );
      if (modifier > 0)
        rewrite(
          at,
          1,
          0,
          columns.covariates,
          Array.from(columnOf(overlaps, link), (share) => -share),
        );
      transform(fixed.transform, at + 1, own);
      transform(random[0], at + 1 + fixed.origin.length, own);
    }
  };
}

/** Moves each stratum's log baseline by `sign` times what standardizing took out of it. The other blocks are standardized. */
function shiftBaseline(
  scaling: ProcessScaling,
  { baseline, covariates, associations: alphas }: HazardParameters,
  sign: 1 | -1,
  origin: 0 | 1,
): Float64Array {
  const { constant, centres = [] } = baselineOf(scaling.baseline);
  const shift =
    origin * scaling.level + dot(covariates, scaling.covariates.values.subarray(1)) - dot(alphas, scaling.centres);
  return baseline.map((value, i) => {
    const k = i % constant.length;
    return value + sign * constant[k] * (shift - dot(centres, baseline.subarray(i - k)));
  });
}

/** Moves the covariates' coefficients by `sign` times what was taken out of the links. */
function shiftCovariates({ overlaps }: ProcessScaling, own: HazardParameters, sign: 1 | -1): HazardParameters {
  const shifts = times(overlaps, own.associations);
  return { ...own, covariates: own.covariates.map((value, c) => value - sign * shifts[c]) };
}

/** A hazard's standardized parameters in the user's units. With `origin` 0, a direction instead. */
export function hazardToUser(scaling: ProcessScaling, own: HazardParameters, origin: 0 | 1): HazardParameters {
  const standard = shiftCovariates(scaling, own, 1);
  return {
    ...standard,
    baseline: shiftBaseline(scaling, standard, 1, origin),
    covariates: times(scaling.covariates, [0, ...standard.covariates]).slice(1),
    associations: times(scaling.links, standard.associations),
  };
}

export function hazardFromUser(scaling: ProcessScaling, given: HazardParameters): HazardParameters {
  const standard = {
    ...given,
    covariates: standardizeCoefficients(scaling.covariates, Float64Array.of(0, ...given.covariates)).slice(1),
    associations: standardizeCoefficients(scaling.links, given.associations),
  };
  return { ...shiftCovariates(scaling, standard, -1), baseline: shiftBaseline(scaling, standard, -1, 1) };
}
