import type { Design } from "../model/design.js";
import { antedependence, type CorrelationForm, exchangeable, toeplitz, unstructured } from "./forms.js";
import { STRUCTURES } from "./structures.js";

const isSame = (left?: ArrayLike<number>, right?: ArrayLike<number>): boolean =>
  left !== undefined && right !== undefined && Array.from(left).every((value, j) => value === right[j]);

/** Whether the visits are equally far apart, so that a lag in visits is also a distance. */
function isEvenlySpaced({ positions, visits }: NonNullable<Design["serial"]>): boolean {
  const places: number[] = [];
  visits?.forEach((visit, j) => {
    places[visit] = positions[j];
  });
  return places.every((place, a) => Math.abs(place - places[0] - a * (places[1] - places[0])) < 1e-8);
}

/** Whether every covariance that the small model's option `correlation` allows, the large model's does, on the same rows. */
export function structureIsNested(small: Design, large: Design): boolean {
  const [few, many] = [small.serial, large.serial];
  if (!few || !many) return !few;
  const [inner, outer] = [STRUCTURES[few.kind], STRUCTURES[many.kind]];
  if (!isSame(small.groups[few.group].index, large.groups[many.group].index)) return false;
  if (!isSame(few.positions, many.positions) || (few.arms && !isSame(few.arms, many.arms))) return false;
  if (inner.heterogeneous && !outer.heterogeneous) return false;
  const wider: CorrelationForm[] = [inner.form, unstructured];
  if (inner.form.markov) wider.push(antedependence);
  if (inner.form === exchangeable || (inner.form.markov && isEvenlySpaced(many))) wider.push(toeplitz);
  return wider.includes(outer.form);
}
