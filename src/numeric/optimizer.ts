import { type Control, checkpoint } from "../control.js";
import { applyRoot, differenceInformation, type Inversion, invertInformation } from "./information.js";
import { dot, times } from "./matrix.js";

type Awaitable<Value> = Value | Promise<Value>;

/** A point with its log-likelihood and gradient, and the information as last known. */
export interface Position {
  point: Float64Array;
  value: number;
  gradient: Float64Array;
  guess?: Float64Array;
}

/** A log-likelihood over standardized parameters, in which a change of 1 is a large one. */
export interface Objective {
  /** The value, with the gradient written out. A value that is not finite rejects the point. */
  evaluate(point: Float64Array, gradient: Float64Array): Awaitable<number>;
  /** A cheap positive definite stand-in for the information at the point last evaluated. */
  approximateInformation?(): Float64Array | undefined;
  /** The observed information at the point last evaluated. By default, differences of the gradient. */
  information?(position: Position): Awaitable<Float64Array>;
  /** True if `information` is cheap enough for every step. */
  readonly newton?: boolean;
  /** Makes the numerical integrals accurate at the point last evaluated. True if that changed the objective. */
  refine?(position: Position): Awaitable<boolean>;
  /** The Newton decrement at which to refine, and the distance after which to do so again. By default 1. */
  readonly refineWithin?: number;
  /** Replaces the test of whether the Newton step that remains is short enough to stop, unless undefined. */
  arrived?(decrement: number, step: Float64Array): boolean | undefined;
  /** A point that promises more than the Newton step does, to be tried before it. */
  propose?(position: Position, information: Float64Array, step: Float64Array): Awaitable<Float64Array | undefined>;
  /** How far the value may fall in a step that the gradient calls uphill. */
  readonly noise?: number;
}

export interface Optimum extends Inversion {
  /** One Newton step past `evaluated`, too short to need checking; `value` allows for it. */
  point: Float64Array;
  value: number;
  /** Where `information` was taken. */
  evaluated: Float64Array;
  information: Float64Array;
  converged: boolean;
  iterations: number;
}

const MAX_ITERATIONS = 200;
/** Newton decrements gᵀH⁻¹g: twice the log-likelihood still to gain, or the squared distance in standard errors. */
const CONVERGED = 1e-8;
/** A gain below this is not worth leaving a saddle or a plateau for. */
const NEGLIGIBLE = 1e-6;
const NEAR = 1;

/**
 * Maximizes by Newton steps, with the cheapest curvature that keeps predicting well: the objective's approximation,
 * then BFGS updates, and the observed information when those falter and always for the final verdict.
 * If the start itself cannot be evaluated, the result is not converged and its value is not finite.
 */
export async function maximize(objective: Objective, start: Float64Array, control: Control = {}): Promise<Optimum> {
  const size = start.length;
  let here = await visit(objective, start.slice());
  let information: Float64Array = new Float64Array(size * size);
  let source = "observed" as "approximate" | "observed" | "updated";
  const observe = async (): Promise<void> => {
    information = await (objective.information?.(here) ??
      differenceInformation(objective.evaluate.bind(objective), here));
    source = "observed";
    here.guess = information;
  };
  const approximate = (): boolean => {
    const approximation = objective.newton ? undefined : objective.approximateInformation?.();
    if (approximation) [information, source, here.guess] = [approximation, "approximate", approximation];
    return approximation !== undefined;
  };
  const finish = (converged: boolean, iterations: number, point = here.point, value = here.value): Optimum => {
    const inversion = invertInformation(information, size);
    return { ...inversion, point, value, evaluated: here.point, information, converged, iterations };
  };
  if (!Number.isFinite(here.value)) return finish(false, 0);
  if (!approximate()) await observe();

  const { refineWithin = NEAR } = objective;
  let sinceRefined = objective.refine ? Number.POSITIVE_INFINITY : 0;
  let lastDecrement = Number.POSITIVE_INFINITY;
  let faltering = false;
  /** Whether the value has stopped following the gradient, as it does when the integrals are too coarse. */
  let stalled = false;
  for (let iteration = 1; iteration <= MAX_ITERATIONS; iteration++) {
    await checkpoint(control, { task: "Fitting", done: iteration });
    if (!information.every(Number.isFinite)) return finish(false, iteration);
    const { root, flat, saddle } = invertInformation(information, size);
    const { gradient } = here;
    // A direction with no curvature still counts if it has a slope.
    const newtonStep = flat.reduce(
      (step, along) => moveBy(step, along, 100 * dot(along, gradient)),
      applyRoot(root, gradient),
    );
    const decrement = dot(newtonStep, here.gradient);

    if ((sinceRefined > refineWithin && decrement < refineWithin) || (sinceRefined > 0 && stalled)) {
      sinceRefined = 0;
      if (await objective.refine?.(here)) {
        here = await visit(objective, here.point, information);
        if (objective.newton) await observe();
        else if (source === "observed") source = "updated";
        [lastDecrement, faltering] = [Number.POSITIVE_INFINITY, false];
        continue;
      }
    }
    const arrived =
      objective.arrived?.(decrement, newtonStep) ?? hasArrived(decrement, newtonStep, here.point, objective.newton);
    const crawling = source === "updated" && decrement > lastDecrement / 2;
    if (source !== "observed" && (arrived || crawling || faltering)) {
      await observe();
      faltering = false;
      continue;
    }

    // Newton steps leave a saddle only by doubling their distance from it, so they get a push.
    const push = saddle && decrement < NEAR ? uphill(saddle, here) : undefined;
    const bounded = boundedStep(information, here, newtonStep);
    const step = arrived ? push : push ? moveBy(bounded, push, 0.5) : bounded;
    const proposal =
      arrived || decrement > 10 * NEAR ? undefined : await objective.propose?.(here, information, newtonStep);
    const tried =
      proposal &&
      reach(moveBy(proposal, here.point, -1), here.point) < 0.3 &&
      (await visit(objective, proposal, information));
    const isTaken = tried && tried.value > here.value - noiseOf(objective, here);
    const next = isTaken
      ? tried
      : step && (await search(objective, here, step, arrived ? NEGLIGIBLE : -noiseOf(objective, here)));
    if (!next) {
      if (arrived) return finish(true, iteration, moveBy(here.point, bounded, 1), here.value + decrement / 2);
      if (source === "observed" && (sinceRefined === 0 || !objective.refine))
        return finish(decrement < 1e-4, iteration);
      here = await visit(objective, here.point, information);
      faltering = stalled = true;
      continue;
    }

    const taken = next.point.map((value, i) => value - here.point[i]);
    const change = here.gradient.map((value, i) => value - next.gradient[i]);
    const slope = dot(taken, here.gradient);
    // The curvature met along the step over the curvature expected: 1 for a perfect model.
    const agreement = dot(taken, change) / slope;
    const shortened = !isTaken && slope < 0.5 * decrement;
    faltering = shortened && (decrement < 100 || iteration > 6);
    stalled = next.value < here.value || (shortened && ((!saddle && slope < 0.05 * decrement) || iteration > 12));
    // With little data a step of under a standard error can still be a long one.
    sinceRefined += Math.abs(slope) + 10 * refineWithin * reach(taken, here.point);
    lastDecrement = decrement;
    here = next;
    if (objective.newton) await observe();
    else if (!(source === "approximate" && (decrement > 100 || Math.abs(agreement - 1) < 0.1) && approximate())) {
      if (saddle || !update(information, taken, change)) faltering = true;
      [source, here.guess] = ["updated", information];
    }
  }
  if (source !== "observed") await observe();
  return finish(false, MAX_ITERATIONS);
}

async function visit(objective: Objective, point: Float64Array, guess?: Float64Array): Promise<Position> {
  const gradient = new Float64Array(point.length);
  const value = await objective.evaluate(point, gradient);
  return { point, gradient, guess, value: gradient.every(Number.isFinite) ? value : Number.NaN };
}

const noiseOf = ({ noise = 0 }: Objective, { value }: Position): number => noise + 1e-9 + 1e-13 * Math.abs(value);

const moveBy = (point: Float64Array, step: Float64Array, length: number): Float64Array =>
  point.map((value, i) => value + length * step[i]);

/**
 * A step that is too short for the information to change is taken unchecked. With much data, it may be a tenth of a
 * standard error long; where every pass brings the information, and so costs more, three thousandths.
 */
function hasArrived(decrement: number, step: Float64Array, point: Float64Array, newton = false): boolean {
  const within = (share: number) => step.every((change, i) => Math.abs(change) < share * (0.3 + Math.abs(point[i])));
  const muchData = decrement > 1e3 * dot(step, step);
  return (
    decrement < CONVERGED ||
    (muchData && decrement < 1e-2 && within(3e-4)) ||
    (newton && decrement < 1e-5 && within(1e-3))
  );
}

/** The largest change that a step makes, as a share of what is allowed. */
function reach(step: Float64Array, point: Float64Array): number {
  return step.reduce((most, change, i) => Math.max(most, Math.abs(change) / (2 + Math.abs(point[i]) / 2)), 0);
}

function uphill(direction: Float64Array, { point, gradient }: Position): Float64Array {
  const length = (dot(direction, gradient) < 0 ? -1 : 1) / Math.max(1, 4 * reach(direction, point));
  return direction.map((value) => value * length);
}

/** Damps a step that goes too far (Levenberg), which holds back the flat directions and leaves the others alone. */
function boundedStep(information: Float64Array, { point, gradient }: Position, newtonStep: Float64Array): Float64Array {
  const size = point.length;
  let step = newtonStep;
  let ridge = Math.max(dot(step, gradient) / dot(step, step), 1e-9);
  for (let tries = 0; reach(step, point) > 1 && tries < 60; tries++, ridge *= 3) {
    const damped = information.map((value, at) => (at % (size + 1) ? value : value + ridge));
    step = applyRoot(invertInformation(damped, size).root, gradient);
  }
  return step;
}

/** Backtracks until the value gains a share of what the slope promises, and at least `margin`. */
async function search(objective: Objective, here: Position, step: Float64Array, margin: number) {
  const slope = dot(step, here.gradient);
  for (let length = 1; length > (margin > 0 ? 1e-2 : 1e-6); ) {
    const next = await visit(objective, moveBy(here.point, step, length), here.guess);
    const gain = next.value - here.value;
    if (Number.isFinite(gain) && gain >= 0.01 * length * slope + margin) return next;
    const parabolaPeak = (length * slope) / (2 * (length * slope - gain));
    length *= parabolaPeak > 0.1 ? Math.min(parabolaPeak, 0.5) : Number.isFinite(gain) ? 0.1 : 0.3;
  }
  return undefined;
}

/** BFGS: H ← H − (Hs)(Hs)ᵀ/(sᵀHs) + yyᵀ/(sᵀy). False, with no change, if the curvature along s is not positive. */
function update(information: Float64Array, step: Float64Array, change: Float64Array): boolean {
  const size = step.length;
  const expected = times({ rows: size, columns: size, values: information }, step);
  const [predicted, met] = [dot(step, expected), dot(step, change)];
  if (!(predicted > 0 && met > 0.01 * predicted)) return false;
  for (let i = 0; i < size; i++) {
    for (let j = 0; j < size; j++) {
      information[i * size + j] += (change[i] * change[j]) / met - (expected[i] * expected[j]) / predicted;
    }
  }
  return true;
}
