import { exp } from "../numeric/exp.js";
import { logFactorial } from "../numeric/special.js";
import { CompoisSeries } from "./compois-series.js";
import { expectation } from "./expectation.js";
import { counts, type Family } from "./family.js";
import { links } from "./links.js";
import { DISPERSION, MEAN, pairOf } from "./point.js";
import { poisson } from "./poisson.js";

/** Outside these η the series loses its digits. Below, log p(y) is linear in η; above, no count is that large. */
const LOWEST_ETA = -100;
const HIGHEST_ETA = 25;
/** Outside these ν, the distribution has reached one of its limits. */
const GEOMETRIC_LIKE = 1e-3;
const TWO_VALUED = 10;
/** With an SD past this, a gamma distribution with the same moments is drawn in place of the counts. */
const CONTINUOUS_SD = 1e4;

const series = new CompoisSeries();

const solve = (eta: number, nu: number) => series.solve(Math.max(LOWEST_ETA, Math.min(eta, HIGHEST_ETA)), nu);

const isTwoValued = (eta: number, nu: number) => nu > TWO_VALUED * (1 + Math.exp(eta));

const variance = (mean: number, nu: number) =>
  mean > Math.exp(HIGHEST_ETA) ? mean / nu : solve(Math.log(mean), nu).variance;

/**
 * Conway–Maxwell–Poisson counts, p(y) ∝ λʸ / (y!)^ν, with λ such that their mean is μ = e^η. The variance is near μ/ν,
 * so ν above 1 gives counts that vary less than Poisson ones.
 */
export const compois: Family = {
  name: "compois",
  title: "Conway–Maxwell–Poisson",
  link: links.log,
  discrete: true,
  support: counts,
  cost: 100,
  contains: { name: "poisson", onBoundary: false },
  simpler: poisson,
  dispersion: {
    option: "dispersion",
    term: "nu",
    guess: (mean, variance) => Math.max(0.05, Math.min((1.5 * mean) / variance, 10)),
  },
  boundaryNote({ dispersion: nu, eta }, response) {
    if (nu < GEOMETRIC_LIKE / (1 + Math.exp(eta)))
      return `nu is on its boundary, 0: ${response} varies more than this family allows, so use negbin.`;
    return isTwoValued(eta, nu)
      ? `nu has no finite estimate: ${response} takes only the two whole numbers next to its mean.`
      : undefined;
  },
  hasCorners: ({ eta, dispersion: nu }) => isTwoValued(eta, nu),
  addConstant() {},
  evaluate(point) {
    const { y, eta, dispersion: nu, curvatures } = point;
    const { mean, variance, third, slope } = solve(eta, nu);
    const apart = y - mean;
    const ratio = mean / variance;
    const byNu = nu * (series.meanLogFactorial + slope * apart - logFactorial(y));
    point.logKernel = series.logProbability(y) + y * Math.min(0, eta - LOWEST_ETA);
    point.score = ratio * apart;
    point.curvature = ratio * (mean - apart * (1 - (ratio * third) / variance));
    point.scores[DISPERSION] = byNu;
    curvatures[pairOf(DISPERSION, MEAN)] = (-nu * ratio * apart * series.squareByResidual) / variance;
    curvatures[pairOf(DISPERSION, DISPERSION)] =
      nu * nu * (series.residualVariance + (apart * series.byResidualSquare) / variance) - byNu;
  },
  variance,
  linkVariance: (mean, nu) => Math.log1p(variance(mean, nu) / mean ** 2),
  totalVariance: ({ eta, dispersion: nu, weight }, spread) =>
    expectation((at) => variance(Math.exp(at), nu), eta, Math.sqrt(spread), 1) / weight +
    links.log.marginalVariance(eta, spread),
  cdf({ y, eta, dispersion: nu }) {
    // The shorter tail is summed, away from the mean.
    const step = y < solve(eta, nu).mean ? -1 : 1;
    let tail = 0;
    for (let count = step < 0 ? y : y + 1, term = 1; count >= 0 && term > 1e-17 * tail; count += step) {
      term = exp(series.logProbability(count));
      tail += term;
    }
    return step < 0 ? tail : 1 - tail;
  },
  draw({ eta, dispersion: nu }, random) {
    const { mean, variance, mode } = solve(eta, nu);
    if (variance > CONTINUOUS_SD ** 2) return Math.round((random.gamma(mean ** 2 / variance) * variance) / mean);
    // Inversion, with the counts taken in order of their distance from the mode.
    let left = random.uniform();
    for (let distance = 0, taken = 1; taken > 0; distance++) {
      taken = 0;
      for (const count of [mode - distance, mode + distance + 1]) {
        taken += count < 0 ? 0 : exp(series.logProbability(count));
        if (taken > left) return count;
      }
      left -= taken;
    }
    return mode;
  },
};
