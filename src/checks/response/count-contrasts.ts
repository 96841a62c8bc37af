import type { Family } from "../../families/family.js";
import { logDensity } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import { DISPERSION, Point } from "../../families/point.js";
import type { WorkingModel } from "../score-tests/working-model.js";

/** Places in a row of `lawAt`: the variance and third moment of each contrast, then those that involve θ's score. */
export const LAW = { spread: 0, spreadCube: 1, zero: 2, zeroCube: 3, zeroTheta: 4, theta: 5, size: 6 };

const BINS_PER_UNIT = 10;
const REACH = 25;

/**
 * Two functions of a count that have mean 0 at every η and are uncorrelated with the count itself, so that a random
 * effect hardly moves them. With r = y − μ and V = Var y, `spread` is the second orthogonal polynomial r² − V′r − V,
 * and `zero` is [y = 0] − p₀ + p₀μr/V. Weights keep a few rows from deciding the test.
 * Under a zero model, `spread` is made for the positive counts alone, whose law the zero part does not touch.
 */
export class CountContrasts {
  spread = 0.5;
  zero = 0.5;
  /** What the effect sizes compare the data with. */
  mean = 0.5;
  variance = 0.5;
  zeroChance = 0.5;
  private readonly base: Family;
  private readonly theta: number;
  private readonly positives: boolean;
  private readonly laws = new Map<number, Float64Array>();

  constructor({ design, family, parameters }: WorkingModel) {
    this.base = chooseFamily({ family: family.name, link: family.link.name });
    this.theta = family.dispersion ? Math.exp(parameters.dispersion[0] ?? 0) : Number.POSITIVE_INFINITY;
    this.positives = design.zero !== undefined;
  }

  /** For `count` events out of `trials`, which is 1 outside the binomial family. */
  evaluate(count: number, trials: number, eta: number): void {
    const { base, theta } = this;
    const rate = base.link.inverse(Math.max(-REACH, Math.min(eta, REACH)));
    const binomial = base.name === "binomial";
    const mean = trials * rate;
    const variance = binomial ? mean * (1 - rate) : mean + (mean * mean) / theta;
    const slope = binomial ? 1 - 2 * rate : 1 + (2 * mean) / theta;
    const residual = count - mean;
    let polynomial = residual * (residual - slope) - variance;
    this.mean = mean;
    this.variance = variance;
    if (!binomial) {
      const chance = Math.exp(Number.isFinite(theta) ? -theta * Math.log1p(mean / theta) : -mean);
      this.zeroChance = chance;
      this.zero = ((count === 0 ? 1 : 0) - chance + (chance * mean * residual) / variance) / (chance + 0.05);
      if (this.positives) {
        const offset = (-chance * (mean * (mean + slope) - variance)) / (1 - chance);
        this.mean = mean / (1 - chance);
        this.variance = (variance + mean * mean) / (1 - chance) - this.mean ** 2;
        polynomial = mean < 1e-4 ? 0 : polynomial - offset * (1 - (this.mean * (count - this.mean)) / this.variance);
      }
    }
    this.spread = polynomial / (Math.sqrt(1 + variance) * (1 + mean / theta) ** 1.5);
  }

  /** The table of moments for about this many trials. `lawAt` fills it as it is needed. */
  lawsFor(trials: number): { table: Float64Array; trials: number } {
    const near = trials <= 30 ? Math.round(trials) : Math.round(Math.exp(Math.round(10 * Math.log(trials)) / 10));
    const table = this.laws.get(near) ?? new Float64Array((2 * REACH * BINS_PER_UNIT + 1) * LAW.size).fill(Number.NaN);
    this.laws.set(near, table);
    return { table, trials: near };
  }

  /** Where in the table the moments at the nearest tabulated η stand. It overwrites what `evaluate` left. */
  lawAt(table: Float64Array, trials: number, eta: number): number {
    const bin = Math.round(Math.max(-REACH, Math.min(eta, REACH)) * BINS_PER_UNIT);
    const at = (bin + REACH * BINS_PER_UNIT) * LAW.size;
    if (Number.isNaN(table[at])) this.tabulate(table.subarray(at, at + LAW.size).fill(0), trials, bin / BINS_PER_UNIT);
    return at;
  }

  /** HazardSums over the counts, in strides where the probabilities change slowly. */
  private tabulate(law: Float64Array, trials: number, eta: number): void {
    const { base, theta, positives } = this;
    const point = Object.assign(new Point(), { eta, dispersion: theta });
    this.evaluate(0, trials, eta);
    const { mean } = this;
    const sd = Math.sqrt(Math.max(this.variance, 0));
    const last = base.name === "binomial" ? trials : Number.POSITIVE_INFINITY;
    let total = 0;
    for (let count = Math.max(+positives, Math.floor(mean - 10 * sd - 5)), stride = 1; count <= last; count += stride) {
      stride = Math.max(1, Math.floor(Math.min(count / 8, sd / 2)));
      const middle = count + (stride - 1) / 2;
      point.y = middle / trials;
      point.weight = trials;
      const mass = stride * Math.exp(logDensity(base, point));
      const thetaScore = base.dispersion ? point.scores[DISPERSION] : 0;
      this.evaluate(middle, trials, eta);
      const { spread, zero } = this;
      total += mass;
      law[LAW.spread] += mass * spread ** 2;
      law[LAW.spreadCube] += mass * spread ** 3;
      law[LAW.zero] += mass * zero ** 2;
      law[LAW.zeroCube] += mass * zero ** 3;
      law[LAW.zeroTheta] += mass * zero * thetaScore;
      law[LAW.theta] += mass * thetaScore ** 2;
      if (count > mean + 3 && !(mass > 1e-11 * total)) break;
    }
    for (let k = 0; k < law.length; k++) law[k] = total > 0 ? law[k] / total : 0;
  }
}
