import { baselineOf } from "../../hazards/baseline.js";
import type { Matrix } from "../../numeric/matrix.js";
import type { BlockName } from "../blocks.js";
import { mapBlocks } from "../blocks.js";
import { correlationKeys } from "../effects.js";
import {
  type FactorLayout,
  factorLayout,
  layoutOf,
  type Parameters,
  packBlocks,
  packFactor,
  type Span,
  spans,
  unpackBlocks,
  unpackFactor,
} from "../parameters.js";
import type { JointCoding } from "./design.js";

/** One cause: log h(t) = B(t)·`baseline` + w(t)·`covariates` + m(t)·`associations`. */
export interface CauseParameters {
  /** Stratum by stratum. A Weibull's basis is 1 and log t, so its coefficients are c + log k and k − 1. */
  baseline: Float64Array;
  covariates: Float64Array;
  /** Marker by marker, and within that in the order of `coding.associations`. */
  associations: Float64Array;
}

/** A joint model's parameters. Each marker's one factor holds its rows of the joint Λ, where b = Λu and D = ΛΛᵀ. */
export interface JointParameters {
  markers: Parameters[];
  causes: CauseParameters[];
}

export interface MarkerLayout extends Record<BlockName, Span> {
  /** The marker's place among the joint effects. */
  effects: Span;
}

/** Where each parameter stands in a flat vector. A part that is absent has size 0. */
export interface JointLayout {
  size: number;
  markers: MarkerLayout[];
  factor: FactorLayout;
  causes: Record<keyof CauseParameters, Span>[];
}

/** Effects correlate if they have equal keys. The markers' first random terms share one, as do terms with one label. */
export function jointCorrelationKeys({ markers }: JointCoding): string[] {
  const own = markers.map(({ groups }, m) =>
    correlationKeys(groups[0]).map((key) => (key.startsWith("label") ? key : `${key} of marker ${m}`)),
  );
  const firsts = own.map(([key]) => key);
  return own.flat().map((key) => (firsts.includes(key) ? firsts[0] : key));
}

/** The layout of `Estimates`, or of the optimizer's point if `free`, where Λ is lower triangular. */
export function jointLayout(coding: JointCoding, free = false): JointLayout {
  const [span, effectSpan] = [spans(), spans()];
  const markers = coding.markers.map((marker): MarkerLayout => {
    const own = layoutOf(marker);
    return { ...mapBlocks((name) => span(own[name].size)), effects: effectSpan(own.factors[0].effects) };
  });
  const factor = factorLayout(jointCorrelationKeys(coding), free, span);
  const baselineSize = baselineOf(coding.baseline).terms.length * coding.strata.labels.length;
  const causes = coding.causes.map(() => ({
    baseline: span(baselineSize),
    covariates: span(coding.covariates.names.length),
    associations: span(markers.length * coding.associations.length),
  }));
  return { size: span(0).at, markers, factor, causes };
}

/** Linear, so a direction unpacks as a point does. */
export function unpackJoint(layout: JointLayout, values: Float64Array): JointParameters {
  const part = ({ at, size }: Span) => values.slice(at, at + size);
  const factor = unpackFactor(layout.factor, values);
  return {
    markers: layout.markers.map((marker) => ({
      ...unpackBlocks(marker, values),
      factors: [markerRows(factor, marker.effects)],
    })),
    causes: layout.causes.map(({ baseline, covariates, associations }) => ({
      baseline: part(baseline),
      covariates: part(covariates),
      associations: part(associations),
    })),
  };
}

export function packJoint(layout: JointLayout, parameters: JointParameters): Float64Array {
  const values = new Float64Array(layout.size);
  for (const [m, places] of layout.markers.entries()) packBlocks(places, parameters.markers[m], values);
  packFactor(layout.factor, jointFactor(parameters), values);
  parameters.causes.forEach((cause, c) => {
    for (const name of ["baseline", "covariates", "associations"] as const) {
      values.set(cause[name], layout.causes[c][name].at);
    }
  });
  return values;
}

/** The whole of Λ. */
export function jointFactor({ markers }: Pick<JointParameters, "markers">): Matrix {
  const { columns } = markers[0].factors[0];
  const values = Float64Array.from(markers.flatMap(({ factors }) => [...factors[0].values]));
  return { rows: values.length / columns, columns, values };
}

export function markerRows({ columns, values }: Matrix, { at, size }: Span): Matrix {
  return { rows: size, columns, values: values.slice(at * columns, (at + size) * columns) };
}

/** The joint effects' names: `year`, or with several markers `1:year`. */
export function effectNames({ markers }: JointCoding): string[] {
  return markers.flatMap(({ groups }, m) =>
    groups[0].names.map((name) => (markers.length > 1 ? `${m + 1}:${name}` : name)),
  );
}
