import { differenceInformation } from "../numeric/information.js";
import type { Objective, Position } from "../numeric/objective.js";
import { maximize, type Optimum } from "../numeric/optimizer.js";
import type { ProfiledLikelihood } from "./profiled-likelihood.js";

/** A function g of the optimizer's point, which writes its gradient. */
export type Quantity = (point: Float64Array, gradient: Float64Array) => number;

/** A point on a profile: the quantity's value, and how far the log-likelihood is there below its maximum. */
export interface ProfilePoint {
  value: number;
  drop: number;
  converged: boolean;
  /** The random effects are so large there that each cluster's responses are all but determined. */
  hasRunAway?: boolean;
}

/** The penalty's curvature, as a multiple of the profile's at its peak. It holds a probe within about 1% of its target. */
const STIFFNESS = 100;
/** How near the root of the deviance must come to the critical value. */
const TOLERANCE = 1e-3;
const MOST_PROBES = 40;
/** So many standard errors out, a profile that has stopped falling is taken never to fall again. */
const FAR_STEPS = 100;
/** Every so many probes the bracket is halved, in case the secants only creep in from one side. */
const BISECT_EVERY = 5;
/**
 * Random effects with this SD on a logit or log scale all but determine the responses. If the deviance has not reached
 * the critical value by then, any limit further out would be of no use, and slow to find.
 */
const RUNAWAY_SD = 15;

/** ℓ − (g − `target`)²/(2 `width`²). */
function penalized(likelihood: Objective, quantity: Quantity, target: number, width: number, size: number): Objective {
  const slopes = new Float64Array(size);
  const own = { value: 0, gradient: new Float64Array(size) };
  const penalty = (point: Float64Array, gradient: Float64Array) => {
    const excess = (quantity(point, slopes) - target) / width;
    for (let i = 0; i < size; i++) gradient[i] = (-excess * slopes[i]) / width;
    return (-excess * excess) / 2;
  };
  const unpenalized = (position: Position): Position => ({
    ...position,
    value: own.value,
    gradient: own.gradient.slice(),
  });
  const evaluate = likelihood.evaluate.bind(likelihood);
  return {
    newton: likelihood.newton,
    get noise() {
      return likelihood.noise;
    },
    async evaluate(point, gradient) {
      own.value = await evaluate(point, own.gradient);
      const total = own.value + penalty(point, gradient);
      for (let i = 0; i < size; i++) gradient[i] += own.gradient[i];
      return total;
    },
    async approximateInformation() {
      const bare = await likelihood.approximateInformation?.();
      return bare?.map((value, at) => value + (slopes[at % size] * slopes[Math.floor(at / size)]) / width ** 2);
    },
    async information(position) {
      const bare = unpenalized(position);
      const information = await (likelihood.information?.(bare) ?? differenceInformation(evaluate, bare));
      const gradient = new Float64Array(size);
      penalty(position.point, gradient);
      const bend = await differenceInformation(penalty, { ...position, gradient });
      return information.map((value, at) => value + bend[at]);
    },
    refine: likelihood.refine && ((position) => likelihood.refine?.(unpenalized(position)) ?? false),
  };
}

/**
 * The quantity's standard error, from its changes when the point moves by one standard error along each direction.
 * Unlike the delta method, that also works where its slope is zero, as for a variance of zero.
 */
export function standardErrorOf(quantity: Quantity, { point, root }: Pick<Optimum, "point" | "root">): number {
  const unused = new Float64Array(point.length);
  const centre = quantity(point, unused);
  let squares = 0;
  for (let k = 0; k < root.rows; k++) {
    const moved = (sign: number) =>
      quantity(
        point.map((value, i) => value + sign * root.values[k * point.length + i]),
        unused,
      );
    squares += ((moved(1) - centre) ** 2 + (moved(-1) - centre) ** 2) / 2;
  }
  return Math.sqrt(squares);
}

/**
 * Finds points on the profile of any smooth quantity g, without making g one of the parameters. It maximizes the
 * likelihood less a penalty for g missing a target. The result has the highest likelihood of all points with its own
 * value of g, so it lies exactly on the profile, near the target. A target beyond the range of g gives that range's end.
 */
export function penaltyProbe(
  { likelihood, linkSd, search }: Pick<ProfiledLikelihood, "likelihood" | "linkSd"> & { search: typeof maximize },
  optimum: Optimum,
  quantity: Quantity,
  scale: number,
  signal?: AbortSignal,
) {
  const size = optimum.point.length;
  const width = scale / Math.sqrt(STIFFNESS);
  const unused = new Float64Array(size);
  const visited = [{ target: quantity(optimum.point, unused), point: optimum.point }];
  return async (target: number): Promise<ProfilePoint> => {
    // The start is on the line through the two nearest points, if the target is between them or not far beyond.
    const [near, next] = visited.toSorted((a, b) => Math.abs(a.target - target) - Math.abs(b.target - target));
    const share = next ? (target - near.target) / (next.target - near.target) : 0;
    const guess =
      Math.abs(share) < 0.5 && next
        ? near.point.map((value, i) => value + share * (next.point[i] - value))
        : near.point;
    const objective = penalized(likelihood, quantity, target, width, size);
    let found = await search(objective, guess, { signal });
    if (!found.converged)
      found = await maximize(objective, Number.isFinite(found.value) ? found.point : near.point, { signal });
    if (found.converged) visited.push({ target, point: found.point });
    const value = quantity(found.point, unused);
    const drop = optimum.value - found.value - ((value - target) / width) ** 2 / 2;
    const hasRunAway = linkSd(found.point) > Math.max(RUNAWAY_SD, 3 * linkSd(optimum.point));
    return { value, drop, converged: found.converged, hasRunAway };
  };
}

/**
 * One limit of a profile interval: the value at which √(2 × drop) reaches `z`. The search goes out from the estimate in
 * multiples of `step`. That root is nearly linear in the quantity, so the secant method needs only a few probes.
 * The answer is `end` if the root stays below `z` all the way there, and NaN if the profile cannot be followed.
 */
export async function findLimit(
  probe: (target: number) => Promise<ProfilePoint>,
  estimate: number,
  step: number,
  z: number,
  end: number,
): Promise<number> {
  let inside = { steps: 0, root: 0, value: estimate };
  let outside: typeof inside | undefined;
  let last = inside;
  for (let tries = 0, steps = z; tries < MOST_PROBES; tries++) {
    const { value, drop, converged, hasRunAway } = await probe(estimate + steps * step);
    const here = { steps, root: Math.sqrt(2 * Math.max(0, drop)), value };
    const share = (z - here.root) / (last.root - here.root);
    if (converged && Math.abs(here.root - z) < TOLERANCE)
      return value + (Math.abs(share) < 1 ? share * (last.value - value) : 0);
    // An unconverged probe overstates the drop. So a point that seems inside the interval is inside, converged or not.
    if (here.root < z) {
      const isLevel = !outside && steps > FAR_STEPS && here.root - inside.root < TOLERANCE;
      if (hasRunAway || Math.abs(value - end) < 1e-6 * Math.abs(step)) return end;
      // The profile has levelled off. If the value has also stopped moving, it has met a constraint, such as an error
      // variance of zero, and that is the limit.
      if (isLevel) return Math.abs(value - inside.value) < Math.abs(step) && !Number.isFinite(end) ? value : end;
      inside = here;
    } else outside = here;
    const secant = steps + share * (last.steps - steps);
    if (!outside) steps = secant > steps ? Math.min(secant, 4 * steps) : 4 * steps;
    else if (outside.steps - inside.steps < 1e-6 * outside.steps) return converged ? value : Number.NaN;
    else
      steps =
        secant > inside.steps && secant < outside.steps && (tries + 1) % BISECT_EVERY > 0
          ? secant
          : (inside.steps + outside.steps) / 2;
    last = here;
  }
  return outside ? Number.NaN : end;
}
