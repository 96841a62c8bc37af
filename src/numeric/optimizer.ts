import { type Control, checkpoint } from "../control.js";
import { differenceInformation, type Inversion, invertInformation } from "./information.js";
import { dot } from "./matrix.js";
import type { Objective, Position } from "./objective.js";
import { bounded, moveBy, newtonStep, reach, update, uphill } from "./steps.js";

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
export function maximize(objective: Objective, start: Float64Array, control: Control = {}): Promise<Optimum> {
  return new Search(objective).run(start, control);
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

  constructor(private readonly objective: Objective) {
    this.sinceRefined = objective.refine ? Number.POSITIVE_INFINITY : 0;
  }

  async run(start: Float64Array, control: Control): Promise<Optimum> {
    this.information = new Float64Array(start.length ** 2);
    this.here = await this.visit(start.slice());
    if (!Number.isFinite(this.here.value)) return this.finish(false);
    if (!(await this.approximate())) await this.observe();
    while (this.iteration < MAX_ITERATIONS) {
      await checkpoint(control, { task: "Fitting", done: ++this.iteration });
      const optimum = this.information.every(Number.isFinite) ? await this.iterate() : this.finish(false);
      if (optimum) return optimum;
    }
    if (this.source !== "observed") await this.observe();
    return this.finish(false);
  }

  /** Improves the integrals, the curvature or the point. Returns the result once none can be. */
  private async iterate(): Promise<Optimum | undefined> {
    const { objective, here, information } = this;
    const { point, gradient } = here;
    const inversion = invertInformation(information, point.length);
    const step = newtonStep(inversion, gradient);
    const decrement = dot(step, gradient);
    if (await this.refine(decrement)) return undefined;

    const arrived = objective.arrived?.(decrement, step) ?? hasArrived(decrement, step, point, objective.newton);
    const crawling = this.source === "updated" && decrement > this.lastDecrement / 2;
    if (this.source !== "observed" && (arrived || crawling || this.faltering)) {
      this.faltering = false;
      return void (await this.observe());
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
    if (next) return void (await this.advance(next, advice, next === proposed));
    if (arrived) return this.finish(true, moveBy(point, allowed, 1), here.value + decrement / 2);
    if (this.source === "observed" && this.sinceRefined === 0) return this.finish(decrement < 1e-4);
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
    [this.lastDecrement, this.faltering] = [Number.POSITIVE_INFINITY, false];
    return true;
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
    const gradient = new Float64Array(point.length);
    const value = await this.objective.evaluate(point, gradient);
    const guess = this.here && this.information;
    return { point, gradient, guess, value: gradient.every(Number.isFinite) ? value : Number.NaN };
  }

  private async observe(): Promise<void> {
    const { objective, here } = this;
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

  private finish(converged: boolean, point = this.here.point, value = this.here.value): Optimum {
    const { here, information, iteration: iterations } = this;
    const inversion = invertInformation(information, point.length);
    return { ...inversion, point, value, evaluated: here.point, information, converged, iterations };
  }
}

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
