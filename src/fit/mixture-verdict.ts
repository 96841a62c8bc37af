// A mixture's maximum can lie at a limit: a component's mean at infinity, or a component that adds nothing.

import type { MixedCoding } from "../model/design.js";
import { blockComponents, componentCount, componentSlopes } from "../model/mixture.js";
import type { Span, Unbounded } from "../model/parameters.js";
import { unpack } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { toUser } from "../model/standardized.js";
import { symmetricEigen } from "../numeric/eigen.js";
import { dot, mirror, rowsOf } from "../numeric/matrix.js";
import type { Optimum } from "../numeric/optimizer.js";
import { sum } from "../numeric/summary.js";

/** Standardized parameters are of order 1, so less information than this, a standard error past 30, is none. */
const NO_INFORMATION = 1e-3;
/** A parameter with a smaller share of a direction takes no part in it. */
const STRAY_SHARE = 0.02;
/** Two means that are this far apart along a level direction, in standardized units, are running from each other. */
const FAR_APART = 3;

export interface MixtureVerdict {
  notes: string[];
  /** The standardized directions in which the likelihood rises for ever. */
  runaways: Float64Array[];
}

/** Looks at the directions in which the likelihood is level and the mixture changes. */
export function judgeMixture(coding: MixedCoding, { at, size }: Span, optimum: Optimum): MixtureVerdict {
  const { point, information, converged } = optimum;
  if (size === 0 || !converged) return { notes: [], runaways: [] };
  const count = componentCount(coding);
  const { name, names } = coding.groups[0];
  const { values, vectors } = symmetricEigen(mirror(information.slice(), point.length), point.length);
  const level = rowsOf({ rows: point.length, columns: point.length, values: vectors })
    .filter((_, k) => Math.abs(values[k]) < NO_INFORMATION)
    .map((direction) => direction.map((entry) => (Math.abs(entry) > STRAY_SHARE ? entry : 0)))
    .filter((direction) => direction.subarray(at, at + size).some(Boolean));
  const offsetsOf = (vector: Float64Array) => vector.subarray(at + count - 1, at + size);
  const weights = blockComponents(point.subarray(at, at + size), names.length).map(({ weight }) => weight);
  const runaways = level.flatMap((direction) => {
    const distance = dot(offsetsOf(direction), offsetsOf(point));
    const isRunning = Math.abs(distance) > FAR_APART && Math.min(...weights) > VANISHED;
    return isRunning ? [direction.map((entry) => Math.sign(distance) * entry)] : [];
  });
  const notes: string[] = [];
  if (runaways.length > 0) {
    notes.push(
      `This fit is a limit: the likelihood rises for ever as one component of the mixture moves away from the rest, so that some levels of ${name} have responses that are certain. The components' means have no finite estimate, nor have the fixed effects that they are centred on, nor the zero-effect means. The marginal means and the other estimates are those of the limit.`,
    );
  }
  if (runaways.length < level.length) {
    notes.push(
      `The data do not determine a mixture of ${count} normals: other weights and means fit as well, so those shown are arbitrary. Use ${count > 2 ? `effectsMixture ${count - 1}` : "one normal"}.`,
    );
  }
  return { notes, runaways };
}

/** A component with less weight than this has vanished, and its mean could be anywhere. */
const VANISHED = 1e-6;

/** The coefficients and the components' means that move along some directions from a standardized point. */
export function unboundedAlong(
  { layout, scaling }: StandardizedDesign,
  point: Float64Array,
  runaways: Float64Array[],
): Unbounded[] {
  const parameters = toUser(scaling, unpack(layout, point));
  const directions = runaways.map((direction) => toUser(scaling, unpack(layout, direction), 0));
  const moving = (block: "fixed" | "zero" | "mixture", slopes: number[][]): Unbounded[] =>
    (slopes[0] ?? []).flatMap((_, index) => {
      const signs = new Set(slopes.map((slope) => Math.sign(slope[index])).filter(Boolean));
      return signs.size > 0 ? { block, index, sign: sum([...signs]) } : [];
    });
  const meanSlopes = directions.map(({ mixture }) =>
    componentSlopes(parameters, mixture).flatMap(({ mean }) => [...mean]),
  );
  return [
    ...(["fixed", "zero"] as const).flatMap((block) =>
      moving(
        block,
        directions.map((direction) => [...direction[block]]),
      ),
    ),
    ...moving("mixture", meanSlopes),
  ];
}
