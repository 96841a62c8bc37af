import { normalCdf } from "../numeric/distributions.js";
import { exp } from "../numeric/exp.js";
import { logFactorial } from "../numeric/special.js";
import { rememberLast } from "./family.js";

/** A term this much smaller than the sum ends it. */
const NEGLIGIBLE = 1e-18;
/** Past this variance, the sum over the counts is replaced by an integral with fewer terms. */
const WIDE = 25;
/**
 * Near zero the terms are not smooth, so they are still summed there. A normal distribution function with this centre
 * and SD hands them over to the integral, and leaves an error of exp(−2π² SD²), which is below rounding.
 */
const HANDOVER = 13;
const HANDOVER_SD = 1.4;
/** The step of the integral in log y that resolves the handover. */
const LONGEST_STEP = 0.06;
const MOST_TERMS = 2048;

const nodeAt = (y: number, weight: number) => ({ y, weight, logFactorial: logFactorial(y) });

/** The widest distributions all share their nodes: the first counts, then those of the integral at its longest step. */
const sharedNodes = rememberLast((count) => [
  ...Array.from({ length: 2 * HANDOVER }, (_, y) => nodeAt(y, normalCdf((HANDOVER - y) / HANDOVER_SD))),
  ...Array.from({ length: count }, (_, k) => Math.exp(k * LONGEST_STEP)).map((y) =>
    nodeAt(y, LONGEST_STEP * y * normalCdf((y - HANDOVER) / HANDOVER_SD)),
  ),
]);
/** So many steps reach far past the largest mean. */
const SHARED_STEPS = 520;

/**
 * The distribution p(y) = exp(θy − ν log y! − A) with a given mean (Huang 2017). It finds θ by Halley's method within
 * a bracket, and keeps the moments that the derivatives of log p need.
 */
export class CompoisSeries {
  theta = 0.5;
  /** A, the logarithm of the normalizing sum. */
  logSum = 0.5;
  mean = 0.5;
  variance = 0.5;
  /** E d³, with d = y − μ. */
  third = 0.5;
  /** The regression of log y! on y, as its mean and its slope. R is its residual. */
  meanLogFactorial = 0.5;
  slope = 0.5;
  /** E R², E d²R and E dR². */
  residualVariance = 0.5;
  squareByResidual = 0.5;
  byResidualSquare = 0.5;

  private eta = Number.NaN;
  private nu = Number.NaN;
  private size = 0;
  private readonly counts = new Float64Array(MOST_TERMS);
  private readonly logFactorials = new Float64Array(MOST_TERMS);
  /** The terms of the sum, relative to the one at the mode. */
  private readonly terms = new Float64Array(MOST_TERMS);
  private total = 0.5;

  /** Finds the distribution with mean e^η. */
  solve(eta: number, nu: number): this {
    if (eta === this.eta && nu === this.nu) return this;
    this.eta = eta;
    this.nu = nu;
    const mean = exp(eta);
    const isWide = Math.min(mean / nu, mean * (1 + mean)) > WIDE;
    // The geometric distribution has the least θ, and E y^ν = e^θ bounds it through Jensen's inequality.
    let lower = Math.max(-Math.log1p(1 / mean), nu > 1 ? nu * eta : Number.NEGATIVE_INFINITY);
    let upper = nu > 1 ? Math.min(nu * Math.log(mean + 1), mean < 1 ? eta - Math.log1p(-mean) : Infinity) : nu * eta;
    // The first guess is exact for a large mean, and the second for the geometric and the Poisson.
    const guess =
      nu * mean > 1
        ? nu * Math.log(mean + (nu - 1) / (2 * nu))
        : nu * eta - (1 - nu) * Math.log1p(1 / mean) * (1 - 0.5 * nu * mean);
    let theta = Math.max(lower, Math.min(guess, upper));
    for (let tries = 0; tries < 100; tries++) {
      this.sum(theta, isWide);
      const miss = Math.log(this.mean / mean);
      const rise = this.variance / this.mean;
      const rounding = 1e-15 * nu * this.logFactorials[0];
      if (!(Math.abs(miss) > 1e-15 && Math.abs(miss / rise) * Math.sqrt(1 + this.variance) > 1e-12 + rounding)) break;
      if (miss > 0) upper = theta;
      else lower = theta;
      const next = theta - miss / (rise - (0.5 * miss * (this.third / this.mean - rise * rise)) / rise);
      if (next === theta) break;
      theta = next > lower && next < upper ? next : (lower + upper) / 2;
    }
    this.regress();
    return this;
  }

  /** log p(y). */
  logProbability(y: number): number {
    return this.theta * y - this.nu * logFactorial(y) - this.logSum;
  }

  get mode(): number {
    return Math.floor(exp(this.theta / this.nu));
  }

  /** Sums the terms at some θ, and finds the moments of y. */
  private sum(theta: number, isWide: boolean): void {
    const { counts, terms } = this;
    this.theta = theta;
    const { mode } = this;
    const peak = theta * mode - this.nu * logFactorial(mode);
    this.size = 0;
    if (isWide) this.listWide(mode, peak);
    else this.listNarrow(mode, peak);
    let [rest, first, second, third] = [0, 0, 0, 0];
    for (let i = 0; i < this.size; i++) {
      const apart = counts[i] - mode;
      if (i > 0) rest += terms[i];
      first += terms[i] * apart;
      second += terms[i] * apart * apart;
      third += terms[i] * apart * apart * apart;
    }
    const total = terms[0] + rest;
    const shift = first / total;
    this.total = total;
    this.logSum = peak + (isWide ? Math.log(total) : Math.log1p(rest));
    this.mean = mode + shift;
    this.variance = second / total - shift * shift;
    this.third = third / total - shift * (3 * this.variance + shift * shift);
  }

  /** Lists the term of one count, times a weight, and returns the term. */
  private list(count: number, peak: number, weight: number, logarithm = logFactorial(count)): number {
    const term = exp(this.theta * count - this.nu * logarithm - peak);
    this.counts[this.size] = count;
    this.logFactorials[this.size] = logarithm;
    this.terms[this.size++] = term * weight;
    return this.size < MOST_TERMS - 64 ? term : 0;
  }

  private listNarrow(mode: number, peak: number): void {
    for (let count = mode; count >= 0 && this.list(count, peak, 1) > NEGLIGIBLE; ) count--;
    // With a tiny mean, the moments come from terms that are all negligible beside the one at zero.
    const least = NEGLIGIBLE * Math.min(1, this.list(mode + 1, peak, 1));
    for (let count = mode + 2; this.list(count, peak, 1) > least; ) count++;
  }

  /** The trapezoid rule in log y, and the first counts themselves if the distribution reaches them. */
  private listWide(mode: number, peak: number): void {
    const step = 1 / (1.5 * Math.sqrt(mode * this.nu));
    // A longer step comes with an SD above 1/11 of the mode. Any shorter one leaves nothing near zero.
    if (step > LONGEST_STEP) {
      for (const { y, weight, logFactorial } of sharedNodes(SHARED_STEPS))
        if (this.list(y, peak, weight, logFactorial) < NEGLIGIBLE && y > mode && y >= 2 * HANDOVER) return;
      return;
    }
    const growth = Math.exp(step);
    for (let y = mode; this.list(y, peak, step * y) > NEGLIGIBLE; ) y /= growth;
    for (let y = mode * growth; this.list(y, peak, step * y) > NEGLIGIBLE; ) y *= growth;
  }

  private regress(): void {
    const { size, counts, logFactorials, terms, total, mean } = this;
    let [level, covariance] = [0, 0];
    for (let i = 0; i < size; i++) {
      const weighted = terms[i] * (logFactorials[i] - logFactorials[0]);
      level += weighted;
      covariance += weighted * (counts[i] - mean);
    }
    this.meanLogFactorial = logFactorials[0] + level / total;
    this.slope = covariance / (total * this.variance);
    let [squares, squareByResidual, byResidualSquare] = [0, 0, 0];
    for (let i = 0; i < size; i++) {
      const apart = counts[i] - mean;
      const residual = logFactorials[i] - this.meanLogFactorial - this.slope * apart;
      squares += terms[i] * residual * residual;
      squareByResidual += terms[i] * apart * apart * residual;
      byResidualSquare += terms[i] * apart * residual * residual;
    }
    this.residualVariance = squares / total;
    this.squareByResidual = squareByResidual / total;
    this.byResidualSquare = byResidualSquare / total;
  }
}
