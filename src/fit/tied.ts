// The likelihoods know only the entries of Λ. A model with tied terms is fitted by searching the same likelihood over
// fewer parameters, and the result is then told in the entries again.
import type { Control } from "../control.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { type PlacedTerm, TiedParameters } from "../model/tied-parameters.js";
import { hasTiedTerms } from "../model/tied-terms.js";
import { isOnBoundary, separateRunaways } from "../numeric/boundary.js";
import { differenceInformation } from "../numeric/information.js";
import { type Matrix, multiply, times, transpose } from "../numeric/matrix.js";
import type { Objective, Position } from "../numeric/objective.js";
import { maximize, type Optimum } from "../numeric/optimizer.js";

/** A likelihood as a function of the free parameters. */
export class TiedLikelihood implements Objective {
  /** The likelihood's own information, in the entries of Λ, where it was last taken. */
  wholeInformation: Float64Array | undefined;
  /** At the point last evaluated: the likelihood's own gradient, and Jᵀ. */
  private last!: { gradient: Float64Array; slopes: Matrix };
  readonly refine: Objective["refine"];

  constructor(
    private readonly whole: Objective,
    private readonly tied: TiedParameters,
  ) {
    this.refine = whole.refine && ((position) => whole.refine?.(this.widen(position)) ?? false);
  }

  get newton() {
    return this.whole.newton;
  }

  get noise() {
    return this.whole.noise;
  }

  get refineWithin() {
    return this.whole.refineWithin;
  }

  async evaluate(free: Float64Array, gradient: Float64Array): Promise<number> {
    const point = this.tied.toPoint(free);
    this.last = { gradient: new Float64Array(point.length), slopes: this.tied.slopes(free) };
    const value = await this.whole.evaluate(point, this.last.gradient);
    gradient.set(times(this.last.slopes, this.last.gradient));
    return value;
  }

  async approximateInformation(): Promise<Float64Array | undefined> {
    const information = await this.whole.approximateInformation?.();
    return information && this.narrow(information);
  }

  /** JᵀHJ − Σₖ gₖ∇²Λₖ. The second part does not vanish at the maximum, where g points out of the structure. */
  async information(position: Position): Promise<Float64Array> {
    const { whole } = this;
    const widened = this.widen(position);
    const bending = this.tied.bending(position.point, widened.gradient);
    this.wholeInformation = await (whole.information?.(widened) ??
      differenceInformation(whole.evaluate.bind(whole), widened));
    return this.narrow(this.wholeInformation).map((value, at) => value - bending[at]);
  }

  arrived(decrement: number, step: Float64Array, free: Float64Array): boolean | undefined {
    return this.whole.arrived?.(decrement, times(transpose(this.last.slopes), step), this.tied.toPoint(free));
  }

  isUnresolved(): boolean {
    return this.whole.isUnresolved?.() ?? false;
  }

  private widen({ point, value }: Position): Position {
    const { gradient } = this.last;
    return { point: this.tied.toPoint(point), value, gradient: gradient.slice(), guess: this.wholeInformation };
  }

  private narrow(values: Float64Array): Float64Array {
    const { slopes } = this.last;
    const information = { rows: slopes.columns, columns: slopes.columns, values };
    return multiply(multiply(slopes, information), transpose(slopes)).values;
  }
}

/** The free parameters, with the SDs that are on the boundary set to zero and the correlations to their ends. */
function settled({ terms }: TiedParameters, { point, information }: Optimum): Float64Array {
  const free = point.slice();
  const settle = (i: number, end: number) => {
    if (isOnBoundary(free[i] - end, information[i * (free.length + 1)])) free[i] = end;
  };
  for (const { sds, angle } of terms) {
    for (const i of sds) settle(i, 0);
    if (angle !== undefined) settle(angle, (Math.round(free[angle] / (Math.PI / 2)) * Math.PI) / 2);
  }
  return free;
}

/** The parameters that D does not depend on here: an own SD of zero, and a correlation that joins no two variances. */
function idleParameters({ hasOneSd, sds, angle }: PlacedTerm, free: Float64Array): number[] {
  const vanished = sds.filter((i) => free[i] === 0);
  const isJoining = sds.length - vanished.length >= (hasOneSd ? 1 : 2);
  return [...(hasOneSd ? [] : vanished), ...(angle === undefined || isJoining ? [] : [angle])];
}

/** An effect's own SD is clearly positive if its parameter is so many standard errors from zero, and the SD half as many. */
const CLEAR = 8;
/** A second search lifts the parameter of each SD to at least this. */
const LIFTED_SD = 0.3;
/** A search ends about this close to its maximum, so a smaller gain is none. */
const SLIGHT_GAIN = 1e-6;

/**
 * An effect with little or no SD may gain more under another correlation, which no short step shows. So its term is
 * searched again from each end of the correlation. The likelihood is left at the maximum that is returned.
 */
export async function highestTiedMaximum(
  likelihood: Objective,
  tied: TiedParameters,
  start: Float64Array,
  control: Control = {},
) {
  let best = await maximize(likelihood, start, control);
  let latest = best;
  for (const { hasOneSd, sds, angle } of Number.isFinite(best.value) ? tied.terms : []) {
    const free = settled(tied, best);
    const isClear = (i: number) =>
      free[i] !== 0 && (hasOneSd || free[i] ** 2 * best.information[i * (tied.size + 1)] > CLEAR ** 2);
    if (angle === undefined || (best.converged && sds.every(isClear))) continue;
    for (const end of [0, Math.PI / 2]) {
      const other = tied.near(tied.toPoint(free)).with(angle, end);
      for (const i of sds) other[i] = Math.max(other[i], LIFTED_SD);
      latest = await maximize(likelihood, other, control);
      const margin = latest.converged && !best.converged ? -SLIGHT_GAIN : SLIGHT_GAIN;
      if (latest.value > best.value + margin) best = latest;
    }
  }
  return latest === best ? best : maximize(likelihood, best.point, control);
}

async function maximizeTied(tied: TiedParameters, whole: Objective, start: Float64Array, control: Control = {}) {
  const likelihood = new TiedLikelihood(whole, tied);
  const optimum = await highestTiedMaximum(likelihood, tied, tied.near(start), control);
  const free = settled(tied, optimum);
  const { size } = tied;
  // An idle parameter has no curvature. It is given one, and no slope, so that it adds nothing to any standard error.
  const [information, slopes] = [optimum.information.slice(), tied.slopes(free)];
  for (const i of tied.terms.flatMap((term) => idleParameters(term, free))) {
    for (let j = 0; j < size; j++) information[i * size + j] = information[j * size + i] = +(i === j);
    slopes.values.fill(0, i * start.length, (i + 1) * start.length);
  }
  const { root, flat } = separateRunaways(information, size).inversion;
  const { value, converged, failure, iterations } = optimum;
  return {
    value,
    converged,
    iterations,
    failure: failure && { ...failure, parameter: tied.placeOf(failure.parameter) },
    point: tied.toPoint(free),
    evaluated: tied.toPoint(optimum.evaluated),
    information: likelihood.wholeInformation ?? new Float64Array(start.length ** 2),
    root: multiply(root, slopes),
    flat: flat.map((direction) => times(transpose(slopes), direction)),
  };
}

/** `maximize`, or for a model with tied terms a search that keeps their structure. Its root then has fewer rows. */
export const maximizerOf = (standard: StandardizedDesign): typeof maximize =>
  hasTiedTerms(standard.design.coding)
    ? (likelihood, start, control) => maximizeTied(new TiedParameters(standard), likelihood, start, control)
    : maximize;
