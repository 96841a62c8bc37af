import { type Matrix, zeros } from "../../numeric/matrix.js";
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
import { eachBlock, HAZARD_BLOCKS, type HazardBlock, type HazardParameters, hazardTerms } from "./hazard-blocks.js";
import { hazardsOf } from "./processes.js";

/** A joint model's parameters. Each marker's one factor holds its rows of the joint Λ, where b = Λu and D = ΛΛᵀ. */
export interface JointParameters {
  markers: Parameters[];
  /** With a recurrent event: the SD of the frailty, which is the last effect. Its sign is arbitrary. */
  frailty?: number;
  /** In the order of `hazardsOf`: the causes of the terminal event, then the recurrent event. */
  causes: HazardParameters[];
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
  causes: Record<HazardBlock, Span>[];
}

/** Effects correlate if they have equal keys. The markers' first random terms share one, as do terms with one label. */
export function jointCorrelationKeys({ markers, recurrent }: JointCoding): string[] {
  const own = markers.map(({ groups }, m) =>
    correlationKeys(groups[0]).map((key) => (key.startsWith("label") ? key : `${key} of marker ${m}`)),
  );
  const firsts = own.map(([key]) => key);
  return [...own.flat().map((key) => (firsts.includes(key) ? firsts[0] : key)), ...(recurrent ? ["frailty"] : [])];
}

/** The layout of `Estimates`, or of the optimizer's point if `free`, where Λ is lower triangular. */
export function jointLayout(coding: JointCoding, free = false): JointLayout {
  const [span, effectSpan] = [spans(), spans()];
  const markers = coding.markers.map((marker): MarkerLayout => {
    const own = layoutOf(marker);
    return { ...mapBlocks((name) => span(own[name].size)), effects: effectSpan(own.factors[0].effects) };
  });
  const factor = factorLayout(jointCorrelationKeys(coding), free, span);
  const causes = hazardsOf(coding).map((hazard) => {
    const terms = hazardTerms(coding, hazard);
    return eachBlock((block) => span(terms[block].length));
  });
  return { size: span(0).at, markers, factor, causes };
}

const hasFrailty = ({ markers, factor }: JointLayout): boolean =>
  markers.reduce((total, { effects }) => total + effects.size, 0) < factor.effects;

/** Linear, so a direction unpacks as a point does. */
export function unpackJoint(layout: JointLayout, values: Float64Array): JointParameters {
  const part = ({ at, size }: Span) => values.slice(at, at + size);
  const factor = unpackFactor(layout.factor, values);
  return {
    markers: layout.markers.map((marker) => ({
      ...unpackBlocks(marker, values),
      factors: [markerRows(factor, marker.effects)],
    })),
    ...(hasFrailty(layout) && { frailty: factor.values.at(-1) }),
    causes: layout.causes.map((own) => eachBlock((block) => part(own[block]))),
  };
}

export function packJoint(layout: JointLayout, parameters: JointParameters): Float64Array {
  const values = new Float64Array(layout.size);
  for (const [m, places] of layout.markers.entries()) packBlocks(places, parameters.markers[m], values);
  packFactor(layout.factor, jointFactor(parameters), values);
  parameters.causes.forEach((cause, c) => {
    for (const block of HAZARD_BLOCKS) values.set(cause[block], layout.causes[c][block].at);
  });
  return values;
}

/** The whole of Λ. */
export function jointFactor({ markers, frailty = 0 }: Pick<JointParameters, "markers" | "frailty">): Matrix {
  const { columns } = markers[0].factors[0];
  const factor = zeros(columns, columns);
  // Without a frailty, the markers' rows reach to the last entry and overwrite it.
  factor.values[columns * columns - 1] = frailty;
  factor.values.set(markers.flatMap(({ factors }) => [...factors[0].values]));
  return factor;
}

export function markerRows({ columns, values }: Matrix, { at, size }: Span): Matrix {
  return { rows: size, columns, values: values.slice(at * columns, (at + size) * columns) };
}

/** The joint effects' names: `year`, or with several markers `1:year`; and last, with a recurrent event, `frailty`. */
export function effectNames({ markers, recurrent }: JointCoding): string[] {
  const names = markers.flatMap(({ groups }, m) =>
    groups[0].names.map((name) => (markers.length > 1 ? `${m + 1}:${name}` : name)),
  );
  return recurrent ? [...names, "frailty"] : names;
}
