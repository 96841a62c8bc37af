import { baselineOf } from "../../hazards/baseline.js";
import { type MarkerRows, markerRowsOf } from "../../likelihood/clustered/histories.js";
import { dot, type Matrix, times, zeros } from "../../numeric/matrix.js";
import { orthogonalize, standardizeCoefficients } from "../../numeric/standardize.js";
import type { Parameters } from "../parameters.js";
import { fromUser, type StandardizedDesign, standardize, toUser, triangular } from "../standardized.js";
import type { JointDesign } from "./design.js";
import { featureColumns, hazardRows } from "./hazard-rows.js";
import {
  type CauseParameters,
  type JointLayout,
  type JointParameters,
  jointFactor,
  jointLayout,
  markerRows,
  packJoint,
  unpackJoint,
} from "./parameters.js";

/**
 * A joint design as the likelihood takes it. The markers are standardized as in a mixed model; the event's covariates
 * are orthogonal; each link is centred and scaled; and a baseline of 0 is the crude rate of events.
 */
export interface StandardizedJointDesign {
  design: JointDesign;
  /** Of the optimizer's point. */
  layout: JointLayout;
  markers: StandardizedDesign[];
  rows: MarkerRows[];
  /** The log of the crude rate. */
  level: number;
  /** T, which makes (1, w)T orthogonal. */
  covariates: Matrix;
  links: { centre: number; scale: number }[];
}

/** `markers` are rough estimates, which tell where each link is centred. */
export function standardizeJoint(design: JointDesign, markers: Pick<Parameters, "fixed">[]): StandardizedJointDesign {
  const { coding, stop, entry, cause } = design;
  const { horizon } = coding.baseline;
  const standards = design.markers.map(standardize);
  const columns = featureColumns(coding);
  const ends = { subjects: cause.map((_, subject) => subject), times: stop.map((time) => time || horizon) };
  const { rows, values } = hazardRows(design, ends).features;
  const covariates = zeros(rows, 1 + coding.covariates.names.length);
  const means = new Float64Array(columns.width);
  let events = 0;
  let exposure = 0;
  for (let i = 0; i < rows; i++) {
    for (let c = 0; c < columns.width; c++) means[c] += values[i * columns.width + c] / rows;
    for (let c = 0; c < covariates.columns; c++) {
      covariates.values[i * covariates.columns + c] = c ? values[i * columns.width + columns.covariates + c - 1] : 1;
    }
    if (cause[i] >= 0) events++;
    exposure += stop[i] - (entry ? entry[i] : 0);
  }
  const timeScales = { value: 1, slope: 3 / horizon, area: horizon / 3 };
  return {
    design,
    layout: jointLayout(coding, true),
    markers: standards,
    rows: standards.map(markerRowsOf),
    level: Math.log(events / exposure) - means[0],
    covariates: orthogonalize(covariates),
    links: columns.links.map(({ marker, association, at }) => ({
      centre: means[at] + dot(markers[marker].fixed, means.subarray(at + 1)),
      scale: standards[marker].scaling.unit * timeScales[association],
    })),
  };
}

/** How the hazard's features are standardized. */
export interface HazardScaling extends Pick<StandardizedJointDesign, "level" | "covariates" | "links"> {
  design: Pick<JointDesign, "coding">;
  markers: Pick<StandardizedDesign, "scaling">[];
}

/** Rewrites rows of hazard features, in place, as those that the standardized parameters multiply. */
export function featureStandardizer({
  design,
  markers,
  level,
  covariates,
  links,
}: HazardScaling): (rows: Matrix) => void {
  const columns = featureColumns(design.coding);
  const { centres = [] } = baselineOf(design.coding.baseline);
  return ({ columns: width, values }) => {
    /** Column `target` becomes `own` times itself, plus a constant, plus multiples of the columns from `first`. */
    const rewrite = (target: number, own: number, constant: number, first = 0, weights: number[] = []): void => {
      for (let at = 0; at < values.length; at += width) {
        let total = constant + own * values[at + target];
        for (let k = 0; k < weights.length; k++) total += weights[k] * values[at + first + k];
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
    for (const [k, centre] of centres.entries()) if (centre) rewrite(columns.baseline + k, 1, -centre);
    transform(covariates, columns.covariates, 1, 1);
    columns.links.forEach(({ marker, at }, link) => {
      const { random } = markers[marker].scaling;
      const { transform: fixed, origin: fixedOrigin } = markers[marker].scaling.fixed;
      const { centre, scale } = links[link];
      rewrite(
        at,
        1 / scale,
        -centre / scale,
        at + 1,
        Array.from(fixedOrigin, (value) => value / scale),
      );
      transform(fixed, at + 1, 1 / scale);
      transform(random[0], at + 1 + fixed.columns, 1 / scale);
    });
  };
}

/** Moves each stratum's log baseline by `sign` times what standardizing took out of it. `standard` is θ̃. */
function shiftBaseline(
  { design, level, covariates, links }: StandardizedJointDesign,
  standard: CauseParameters,
  sign: 1 | -1,
  origin: 0 | 1,
): Float64Array {
  const { constant, centres = [] } = baselineOf(design.coding.baseline);
  const { baseline } = standard;
  const shift = links.reduce(
    (total, { centre, scale }, link) => total - (standard.associations[link] * centre) / scale,
    origin * level + dot(standard.covariates, covariates.values.subarray(1)),
  );
  return baseline.map((value, i) => {
    const k = i % constant.length;
    return value + sign * constant[k] * (shift - dot(centres, baseline.subarray(i - k)));
  });
}

/** A standardized point in the user's units. With `origin` 0, a direction instead. */
export function toUserJoint(
  standard: StandardizedJointDesign,
  point: Float64Array,
  origin: 0 | 1 = 1,
): JointParameters {
  const { markers, causes } = unpackJoint(standard.layout, point);
  return {
    markers: markers.map((marker, m) => toUser(standard.markers[m].scaling, marker, origin)),
    causes: causes.map((cause) => ({
      baseline: shiftBaseline(standard, cause, 1, origin),
      covariates: times(standard.covariates, [0, ...cause.covariates]).slice(1),
      associations: cause.associations.map((value, link) => value / standard.links[link].scale),
    })),
  };
}

/** The inverse of `toUserJoint`, with Λ made lower triangular. */
export function fromUserJoint(standard: StandardizedJointDesign, parameters: JointParameters): Float64Array {
  const { layout } = standard;
  const scaled = parameters.markers.map((marker, m) => fromUser(standard.markers[m].scaling, marker));
  const factor = triangular(jointFactor({ markers: scaled }));
  return packJoint(layout, {
    markers: scaled.map((marker, m) => ({ ...marker, factors: [markerRows(factor, layout.markers[m].effects)] })),
    causes: parameters.causes.map((cause) => {
      const own = {
        baseline: cause.baseline,
        covariates: standardizeCoefficients(standard.covariates, Float64Array.of(0, ...cause.covariates)).slice(1),
        associations: cause.associations.map((value, link) => value * standard.links[link].scale),
      };
      return { ...own, baseline: shiftBaseline(standard, own, -1, 1) };
    }),
  });
}
