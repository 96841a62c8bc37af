import { type Control, checkpoint } from "../control.js";
import { heedSignal, watchSignal } from "./abort.js";
import { holdingAtZero, separateRunaways, vanishing } from "./boundary.js";
import { differenceInformation, type Inversion, invertInformation } from "./information.js";
import { dot } from "./matrix.js";
import type { Objective, Position } from "./objective.js";
import { bounded, hasArrived, isOnCrest, largestMove, moveBy, newtonStep, reach, update, uphill } from "./steps.js";

/** Why a search found no maximum. */
export interface SearchFailure {
  /**
   * `start`: the value at the start is not finite. `curvature`: the information is not finite. `stalled`: the gradient
   * promises a gain that no step finds. `iterations`: the value was still rising after the last step allowed.
   * `integrals`: the objective's finest rule is too coarse where the search has gone.
   */
  cause: "start" | "curvature" | "stalled" | "iterations" | "integrals";
  /** The place in the point of the parameter that the next step would have moved most. */
  parameter: number;
}

export interface Optimum extends Inversion {
  /** One Newton step past `evaluated`, too short to need checking; `value` allows for it. */
  point: Float64Array;
  value: number;
  /** Where `information` was taken. */
  evaluated: Float64Array;
  information: Float64Array;
  converged: boolean;
  /** Present unless the search converged. */
  failure?: SearchFailure;
  iterations: number;
}

const MAX_ITERATIONS = 200;
/** A gain below this is not worth leaving a saddle or a plateau for. */
const NEGLIGIBLE = 1e-6;
/** Newton decrements gᵀH⁻¹g are twice the log-likelihood still to gain, or the squared distance in standard errors. */
const NEAR = 1;
/** A search that cannot go on has still converged within this decrement, which is 0.01 standard errors. */
const CLOSE_ENOUGH = 1e-4;
/** So many steps that gain less than `CREEPING` between them are following a curved ridge. */
const RIDGE_STEPS = 8;
const CREEPING = 1e-3;
/** A step this long, with a decrement below `LEVELLING`, follows a parameter towards infinity. */
const LONG_STEP = 0.4;
const LEVELLING = 0.01;

/**
 * Maximizes by Newton steps, with the cheapest curvature that keeps predicting well: the objective's approximation,
 * then BFGS updates, and the observed information when those falter and always for the final verdict.
 * If the start itself cannot be evaluated, the result is not converged and its value is not finite.
 */
export function maximize(objective: Objective, start: Float64Array, control: Control = {}): Promise<Optimum> {
  return new Search(objective, control).run(start);
}

/** What the curvature at a point says to do. */
interface Advice {
  step: Float64Array;
  decrement: number;
  saddle?: Float64Array;
}

class Search {
  private here!: Position;
  private information!: Float64Array;
  private source: "approximate" | "observed" | "updated" = "observed";
  private iteration = 0;
  private lastDecrement = Number.POSITIVE_INFINITY;
  /** The distance gone since the integrals were refined, on the scale of the decrement. */
  private sinceRefined: number;
  /** Whether the curvature has predicted badly. */
  private faltering = false;
  /** Whether the value has stopped following the gradient, as it does when the integrals are too coarse. */
  private stalled = false;
  /** False once a longer step has been tried in vain. */
  private mayExtend = true;
  /** The positions since the objective last changed, or since a ridge was last examined. */
  private path: Position[] = [];

  /** With `isTrial`, this is the short search of `tryBoundary`. */
  constructor(
    private readonly objective: Objective,
    private readonly control: Control,
    private readonly isTrial = false,
  ) {
    this.sinceRefined = objective.refine ? Number.POSITIVE_INFINITY : 0;
  }

  async run(start: Float64Array): Promise<Optimum> {
    this.information = new Float64Array(start.length ** 2);
    this.here = await this.visit(start.slice());
    if (!Number.isFinite(this.here.value)) return this.finish("start");
    if (!(await this.approximate())) await this.observe();
    while (this.iteration < (this.isTrial ? 3 * RIDGE_STEPS : MAX_ITERATIONS)) {
      await checkpoint(this.control, { task: "Fitting", done: ++this.iteration });
      const { here } = this;
      const optimum = this.information.every(Number.isFinite) ? await this.iterate() : this.finish("curvature");
      if (optimum) return optimum;
      // A point can overflow on a second visit, when the nodes of its integrals reach further.
      if (!Number.isFinite(this.here.value)) {
        this.here = here;
        return this.finish("curvature");
      }
    }
    if (this.source !== "observed") await this.observe();
    return this.finish("iterations");
  }

  /** Improves the integrals, the curvature or the point. Returns the result once none can be. */
  private async iterate(): Promise<Optimum | undefined> {
    const { objective, here, information } = this;
    const { point, gradient } = here;
    const inversion = invertInformation(information, point.length);
    const step = newtonStep(inversion, gradient);
    const decrement = dot(step, gradient);
    if (await this.refine(decrement)) return undefined;

    const arrived =
      objective.arrived?.(decrement, step, point) ??
      hasArrived(decrement, step, point, objective.newton && isOnCrest(inversion, gradient));
    if (!arrived && objective.isUnresolved?.()) return this.finish("integrals");
    if (arrived && this.isTrial) return this.finish();
    const crawling = this.source === "updated" && decrement > this.lastDecrement / 2;
    if (this.source !== "observed" && (arrived || crawling || this.faltering)) {
      this.faltering = false;
      return void (await this.observe());
    }

    if (!arrived && this.source === "observed" && this.path.length > RIDGE_STEPS) {
      const [first] = this.path.slice(-1 - RIDGE_STEPS);
      const gain = here.value - first.value;
      if (gain < CREEPING) {
        this.path = [here];
        if (await this.tryBoundary(first)) return undefined;
        // The trial may have left the objective at another point.
        this.here = await this.visit(point);
        await this.observe();
        return gain < CLOSE_ENOUGH / 10 && decrement < CLOSE_ENOUGH ? this.finish() : undefined;
      }
    }

    // Newton steps leave a saddle only by doubling their distance from it, so they get a push.
    const { saddle } = inversion;
    const push = saddle && decrement < NEAR ? uphill(saddle, point, gradient) : undefined;
    const allowed = bounded(step, information, point, gradient);
    const advice = { step, decrement, saddle };
    const proposed = arrived ? undefined : await this.tryProposal(advice);
    const next = arrived
      ? push && (await this.backtrack(push, NEGLIGIBLE))
      : (proposed ?? (await this.backtrack(push ? moveBy(allowed, push, 0.5) : allowed, -this.noise())));
    if (next) return void (await this.advance(await this.extend(next, advice), advice, next === proposed));
    if (arrived) return this.finish(undefined, moveBy(point, allowed, 1), here.value + decrement / 2);
    if (this.source === "observed" && this.sinceRefined === 0)
      return this.finish(decrement < CLOSE_ENOUGH ? undefined : "stalled");
    this.here = await this.visit(point);
    this.faltering = this.stalled = true;
    return undefined;
  }

  /** True if it was time to refine the integrals, and that changed the objective. */
  private async refine(decrement: number): Promise<boolean> {
    const { objective, sinceRefined } = this;
    const { refineWithin = NEAR } = objective;
    if (!((sinceRefined > refineWithin && decrement < refineWithin) || (sinceRefined > 0 && this.stalled)))
      return false;
    this.sinceRefined = 0;
    if (!(await objective.refine?.(this.here))) return false;
    this.here = await this.visit(this.here.point);
    if (objective.newton) await this.observe();
    else if (this.source === "observed") this.source = "updated";
    [this.lastDecrement, this.faltering, this.path] = [Number.POSITIVE_INFINITY, false, []];
    return true;
  }

  /**
   * A ridge often ends where a variance vanishes, and Newton's steps take hundreds of turns to get there. So the
   * parameter that has been shrinking since `earlier` is set to zero and the others are refitted. True if that is no worse.
   */
  private async tryBoundary(earlier: Position): Promise<boolean> {
    const { objective, control, here } = this;
    for (const index of this.isTrial ? [] : vanishing(earlier.point, here.point)) {
      const trial = new Search(holdingAtZero(objective, index), { signal: control.signal }, true);
      const { point, value } = await trial.run(here.point.with(index, 0));
      if (!(value >= here.value - this.noise())) continue;
      this.here = await this.visit(point.with(index, 0));
      await this.observe();
      return true;
    }
    return false;
  }

  /**
   * Where the likelihood levels off as exp(−t), every Newton step has length 1 and leaves 37% of the slope, so a
   * parameter would need twenty steps to reach its limit. Such a step is tried again at five times the length.
   */
  private async extend(next: Position, { decrement }: Advice): Promise<Position> {
    const { point, gradient } = this.here;
    const taken = moveBy(next.point, point, -1);
    const isLevelling = decrement < LEVELLING && dot(taken, next.gradient) > 0.3 * dot(taken, gradient);
    if (!this.mayExtend || !isLevelling || decrement < NEGLIGIBLE || Math.abs(taken[largestMove(taken)]) < LONG_STEP)
      return next;
    const running = taken.map((change) => (Math.abs(change) > LONG_STEP / 20 ? change : 0));
    const further = await this.visit(moveBy(next.point, running, Math.min(4, 1 / reach(running, next.point))));
    // Past a peak the likelihood is level too, and the way back would be hard to find.
    this.mayExtend = further.value > next.value && dot(running, further.gradient) >= 0;
    return this.mayExtend ? further : this.visit(next.point);
  }

  private async tryProposal({ step, decrement }: Advice): Promise<Position | undefined> {
    const { objective, here } = this;
    const proposal = decrement < 10 * NEAR && (await objective.propose?.(here, this.information, step));
    if (!proposal || reach(moveBy(proposal, here.point, -1), here.point) > 0.3) return undefined;
    const next = await this.visit(proposal);
    return next.value > here.value - this.noise() ? next : undefined;
  }

  /** Shortens a step until the value gains a share of what the slope promises, and at least `margin`. */
  private async backtrack(step: Float64Array, margin: number): Promise<Position | undefined> {
    const { point, gradient, value } = this.here;
    const slope = dot(step, gradient);
    for (let length = 1; length > (margin > 0 ? 1e-2 : 1e-6); ) {
      const next = await this.visit(moveBy(point, step, length));
      const gain = next.value - value;
      if (Number.isFinite(gain) && gain >= 0.01 * length * slope + margin) return next;
      const parabolaPeak = (length * slope) / (2 * (length * slope - gain));
      length *= parabolaPeak > 0.1 ? Math.min(parabolaPeak, 0.5) : Number.isFinite(gain) ? 0.1 : 0.3;
    }
    return undefined;
  }

  /** Moves on, and chooses the next curvature by how well the last one predicted the step. */
  private async advance(next: Position, { decrement, saddle }: Advice, wasProposed: boolean): Promise<void> {
    const { objective, here, iteration } = this;
    const taken = moveBy(next.point, here.point, -1);
    const change = moveBy(here.gradient, next.gradient, -1);
    const slope = dot(taken, here.gradient);
    const shortened = !wasProposed && slope < 0.5 * decrement;
    this.faltering = shortened && (decrement < 100 || iteration > 6);
    this.stalled = next.value < here.value || (shortened && ((!saddle && slope < 0.05 * decrement) || iteration > 12));
    // With little data a step of under a standard error can still be a long one.
    if (objective.refine)
      this.sinceRefined += Math.abs(slope) + 10 * (objective.refineWithin ?? NEAR) * reach(taken, here.point);
    this.lastDecrement = decrement;
    this.here = next;
    this.path.push(next);
    if (objective.newton) return this.observe();

    // The curvature met along the step over the curvature expected: 1 for a perfect model.
    const agreement = dot(taken, change) / slope;
    const stillServes = this.source === "approximate" && (decrement > 100 || Math.abs(agreement - 1) < 0.1);
    // After a very short step the old approximation is as good as a new one.
    if (stillServes && (decrement < 0.01 || (await this.approximate()))) return;
    if (saddle || !update(this.information, taken, change)) this.faltering = true;
    this.use(this.information, "updated");
  }

  private async visit(point: Float64Array): Promise<Position> {
    watchSignal(point, this.control.signal);
    await heedSignal(point);
    const gradient = new Float64Array(point.length);
    const value = await this.objective.evaluate(point, gradient);
    const guess = this.here && this.information;
    return { point, gradient, guess, value: gradient.every(Number.isFinite) ? value : Number.NaN };
  }

  private async observe(): Promise<void> {
    const { objective, here } = this;
    await heedSignal(here.point);
    const observed = objective.information?.(here) ?? differenceInformation(objective.evaluate.bind(objective), here);
    this.use(await observed, "observed");
  }

  private async approximate(): Promise<boolean> {
    const approximation = !this.objective.newton && (await this.objective.approximateInformation?.());
    if (approximation) this.use(approximation, "approximate");
    return Boolean(approximation);
  }

  private use(information: Float64Array, source: Search["source"]): void {
    this.information = this.here.guess = information;
    this.source = source;
  }

  private noise(): number {
    return (this.objective.noise ?? 0) + 1e-9 + 1e-13 * Math.abs(this.here.value);
  }

  private finish(cause?: SearchFailure["cause"], point = this.here.point, value = this.here.value): Optimum {
    const { here, iteration: iterations } = this;
    const { information, inversion } = separateRunaways(this.information, point.length, this.objective.finiteFrom);
    const failure = cause && { cause, parameter: largestMove(newtonStep(inversion, here.gradient)) };
    return { ...inversion, point, value, evaluated: here.point, information, converged: !cause, failure, iterations };
  }
}
