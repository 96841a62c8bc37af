import { baselineOf } from "../../hazards/baseline.js";
import { applyRoot, invertInformation } from "../../numeric/information.js";
import { addTransposed, crossProduct, type Matrix, times, zeros } from "../../numeric/matrix.js";
import { type BlockName, blocksOf } from "../blocks.js";
import type { Parameters } from "../parameters.js";
import type { BaselineCoding, EventCoding, JointCoding } from "./design.js";
import { eachBlock, hazardTerms } from "./hazard-blocks.js";
import { type JointParameters, jointFactor, jointLayout, markerRows, unpackJoint } from "./parameters.js";
import { eventCoding, hazardsOf } from "./processes.js";

const GRID = 400;

const byName = (from: string[], values: Float64Array, to: string[]): Float64Array =>
  Float64Array.from(to, (name) => values[from.indexOf(name)] ?? 0);

function basisOnGrid(coding: BaselineCoding, horizon: number): Matrix {
  const { terms, basis } = baselineOf(coding);
  const matrix = zeros(GRID, terms.length);
  for (let k = 0; k < GRID; k++) basis((horizon * (k + 0.5)) / GRID, matrix.values, k * terms.length);
  return matrix;
}

/** The least-squares match of one log baseline by another over follow-up: exact when the second contains the first. */
function matchBaseline(from: BaselineCoding, coefficients: Float64Array, to: BaselineCoding): Float64Array {
  const basis = basisOnGrid(to, to.horizon);
  const target = times(basisOnGrid(from, to.horizon), coefficients);
  const { root } = invertInformation(crossProduct(basis), basis.columns);
  return applyRoot(root, addTransposed(basis, target, new Float64Array(basis.columns)));
}

/** The same for each stratum. A new stratum starts from the first of the old. */
function matchStrata(from: EventCoding, coefficients: Float64Array, to: EventCoding): Float64Array {
  const size = baselineOf(from.baseline).terms.length;
  return Float64Array.from(
    to.strata.labels.flatMap((label) => {
      const at = Math.max(0, from.strata.labels.indexOf(label)) * size;
      return [...matchBaseline(from.baseline, coefficients.subarray(at, at + size), to.baseline)];
    }),
  );
}

/** The coefficients of `variance`, where a constant variance counts as an intercept on the log scale. */
function matchVariance(from: JointCoding["markers"][number], values: Float64Array, to: typeof from): Float64Array {
  const [before, after] = [from, to].map(({ variance }) => variance?.names ?? ["(Intercept)"]);
  const [wasLog, isLog] = [from, to].map(({ options }) => options.varianceLink !== "identity");
  if (wasLog === isLog) return byName(before, values, after);
  return byName(["(Intercept)"], Float64Array.of((isLog ? Math.log : Math.exp)(values[0])), after);
}

/**
 * The parameters of one model as those of another of the same markers and causes, matched by name. What is new is 0,
 * so a model that was enlarged by adding terms has the same likelihood there.
 */
export function transferParameters(from: JointCoding, parameters: JointParameters, to: JointCoding): JointParameters {
  const layout = jointLayout(to);
  const blank = unpackJoint(layout, new Float64Array(layout.size));
  const effectsOf = ({ markers, recurrent }: JointCoding) => [
    ...markers.flatMap(({ groups }, m) => groups[0].names.map((name) => `${m}:${name}`)),
    ...(recurrent ? ["frailty"] : []),
  ];
  const places = effectsOf(to).map((name) => effectsOf(from).indexOf(name));
  const before = jointFactor(parameters);
  const factor = zeros(places.length, places.length);
  places.forEach((row, a) => {
    for (const [b, column] of places.entries()) {
      if (row >= 0 && column >= 0) factor.values[a * places.length + b] = before.values[row * before.columns + column];
    }
  });
  return {
    ...parameters,
    markers: to.markers.map((marker, m): Parameters => {
      const [old, given] = [from.markers[m], parameters.markers[m]];
      const matched = (name: BlockName) => byName(blocksOf(old)[name].terms, given[name], blocksOf(marker)[name].terms);
      const isNewCar = marker.serial?.kind === "car1" && !old.serial;
      return {
        ...given,
        fixed: matched("fixed"),
        zero: matched("zero"),
        dispersion: matched("dispersion"),
        shape: matched("shape"),
        factors: [markerRows(factor, layout.markers[m].effects)],
        variance: blank.markers[m].variance.length ? matchVariance(old, given.variance, marker) : given.variance,
        // No finite value makes car1 independent: this one leaves a correlation of 1/e over a thirtieth of follow-up.
        correlation: isNewCar
          ? blank.markers[m].correlation.fill(
              Math.log(30 / to.baseline.horizon),
              Math.max(0, (marker.serial?.arms.length ?? 0) - 1),
            )
          : blank.markers[m].correlation.map((_, k) =>
              old.options.correlation === marker.options.correlation ? given.correlation[k] : 0,
            ),
      };
    }),
    causes: hazardsOf(to).map((hazard, h) => {
      const own = parameters.causes[h];
      const [before, after] = [from, to].map((coding) => hazardTerms(coding, hazard));
      const keys = (terms: typeof before.covariates) => terms.map(({ marker, term }) => `${marker}:${term}`);
      return {
        ...eachBlock((block) => byName(keys(before[block]), own[block], keys(after[block]))),
        baseline: matchStrata(eventCoding(from, hazard.process), own.baseline, eventCoding(to, hazard.process)),
      };
    }),
  };
}
