// A mixture's likelihood can rise for ever as one component's mean moves away from the others.

import { blockComponents } from "../../model/mixture.js";
import type { Span } from "../../model/parameters.js";
import { indexesOf } from "../../model/parameters.js";
import { symmetricEigen } from "../../numeric/eigen.js";
import { dot, mirror, rowsOf } from "../../numeric/matrix.js";

/** Standardized parameters are of order 1, so less information than this, a standard error past 30, is none. */
export const NO_INFORMATION = 1e-3;
/** Along a runaway the curvature is about what is left to gain. Below this the search has reached the limit. */
const REACHED = 1e-5;
/** Two means that are this far apart along a level direction, in standardized units, are running from each other. */
const FAR_APART = 3;
/** A component with less weight than this has vanished, and its mean could be anywhere. */
const VANISHED = 1e-6;

/** The unit directions with less curvature than `least`, among those that leave the `held` places alone. */
export function levelDirections(information: Float64Array, least: number, held: number[] = []): Float64Array[] {
  const size = Math.sqrt(information.length);
  const restricted = mirror(information.slice(), size);
  for (const i of held) for (let j = 0; j < size; j++) restricted[i * size + j] = restricted[j * size + i] = +(i === j);
  const { values, vectors } = symmetricEigen(restricted, size);
  return rowsOf({ rows: size, columns: size, values: vectors }).filter((_, k) => Math.abs(values[k]) < least);
}

/** The level directions in which components that are already far apart move further, at the same weights. */
export function runawaysAt(
  point: Float64Array,
  information: Float64Array,
  { at, size }: Span,
  effects: number,
  least = NO_INFORMATION,
): Float64Array[] {
  const logits = size / (1 + effects);
  const offsetsOf = (vector: Float64Array) => vector.subarray(at + logits, at + size);
  const hasVanished = blockComponents(point.subarray(at, at + size), effects).some(({ weight }) => weight < VANISHED);
  if (hasVanished || Math.hypot(...offsetsOf(point)) < FAR_APART || !information.every(Number.isFinite)) return [];
  return levelDirections(information, least, indexesOf({ at, size: logits })).flatMap((direction) => {
    const distance = dot(offsetsOf(direction), offsetsOf(point));
    return Math.abs(distance) > FAR_APART ? [direction.map((entry) => Math.sign(distance) * entry)] : [];
  });
}

/** The information with some `curvature` added along each of some unit directions. */
export function stiffened(information: Float64Array, directions: Float64Array[], curvature: number): Float64Array {
  const size = Math.sqrt(information.length);
  return information.map((value, at) =>
    directions.reduce((total, along) => total + curvature * along[at % size] * along[Math.floor(at / size)], value),
  );
}

/**
 * The information that a search should step by. The ridge to a limit is level and slightly curved, so that Newton's
 * method would wander along it. A little curvature holds the search still, and is too little to count as information.
 */
export function holdRunaways(point: Float64Array, information: Float64Array, mixture: Span, effects: number) {
  if (mixture.size === 0) return information;
  return stiffened(information, runawaysAt(point, information, mixture, effects, REACHED), NO_INFORMATION / 2);
}
