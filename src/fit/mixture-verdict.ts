// A mixture's maximum can lie at a limit: a component's mean at infinity, or a component that adds nothing.

import { levelDirections, NO_INFORMATION, runawaysAt, stiffened } from "../likelihood/clustered/runaways.js";
import type { MixedCoding } from "../model/design.js";
import { componentCount, componentSlopes } from "../model/mixture.js";
import type { Span, Unbounded } from "../model/parameters.js";
import { unpack } from "../model/parameters.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { toUser } from "../model/standardized.js";
import { invertInformation } from "../numeric/information.js";
import type { Matrix } from "../numeric/matrix.js";
import { dot, matrixOf, rowsOf } from "../numeric/matrix.js";
import type { Objective } from "../numeric/objective.js";
import type { Optimum } from "../numeric/optimizer.js";
import { sum } from "../numeric/summary.js";

/** A parameter with a smaller share of a direction takes no part in it. */
const STRAY_SHARE = 0.02;
/** The curvature that holds a runaway. Any would do, as nothing that has an estimate moves along it. */
const HOLDING = 1;
/** A runaway's standard error is this many times its size, so that no Wald test takes it as evidence. */
const OPEN_ERRORS = 3;

export interface MixtureVerdict {
  notes: string[];
  /** The standardized directions in which the likelihood rises for ever. */
  runaways: Float64Array[];
}

const withoutStrays = (direction: Float64Array): Float64Array =>
  direction.map((entry) => (Math.abs(entry) > STRAY_SHARE ? entry : 0));

/** Looks at the directions in which the likelihood is level and the mixture changes. At a limit, it mends `optimum.root`. */
export async function judgeMixture(
  coding: MixedCoding,
  { at, size }: Span,
  optimum: Optimum,
  likelihood: Objective,
): Promise<MixtureVerdict> {
  const { point, converged } = optimum;
  if (size === 0 || !converged) return { notes: [], runaways: [] };
  const count = componentCount(coding);
  const { name, names } = coding.groups[0];
  // The optimizer has smoothed over what is level in its own information, so that is taken again.
  const gradient = new Float64Array(point.length);
  const value = await likelihood.evaluate(point, gradient);
  const information = (await likelihood.information?.({ point, value, gradient })) ?? optimum.information;
  const level = levelDirections(information, NO_INFORMATION).filter((direction) =>
    withoutStrays(direction)
      .subarray(at, at + size)
      .some(Boolean),
  );
  const runaways = runawaysAt(point, information, { at, size }, names.length);
  const notes: string[] = [];
  if (runaways.length > 0) {
    optimum.root = rootAtLimit(point, information, runaways);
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

/**
 * A root of the covariance in the limit. The curvature along a runaway is a rounding error, and its inverse would leak
 * into every standard error. So each runaway is held where it is, and then given a variance that leaves its place open.
 */
function rootAtLimit(point: Float64Array, information: Float64Array, runaways: Float64Array[]): Matrix {
  const size = point.length;
  const held = stiffened(information, runaways, HOLDING);
  const open = runaways.map((direction) => direction.map((entry) => OPEN_ERRORS * dot(direction, point) * entry));
  return matrixOf([...rowsOf(invertInformation(held, size).root), ...open], size);
}

/** The coefficients and the components' means that move along some directions from a standardized point. */
export function unboundedAlong(
  { layout, scaling }: StandardizedDesign,
  point: Float64Array,
  runaways: Float64Array[],
): Unbounded[] {
  const parameters = toUser(scaling, unpack(layout, point));
  const directions = runaways.map((direction) => toUser(scaling, unpack(layout, withoutStrays(direction)), 0));
  const moving = (block: Unbounded["block"], slopes: number[][]): Unbounded[] =>
    (slopes[0] ?? []).flatMap((_, index) => {
      const signs = new Set(slopes.map((slope) => Math.sign(slope[index])).filter(Boolean));
      return signs.size > 0 ? { block, index, sign: sum([...signs]) } : [];
    });
  const meanSlopes = directions.map(({ mixture }) =>
    componentSlopes(parameters, mixture).flatMap(({ mean }) => [...mean]),
  );
  return [
    ...(["fixed", "zero", "shape"] as const).flatMap((block) =>
      moving(
        block,
        directions.map((direction) => [...direction[block]]),
      ),
    ),
    ...moving("mixture", meanSlopes),
  ];
}
