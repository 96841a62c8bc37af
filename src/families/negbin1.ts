import { exp } from "../numeric/exp.js";
import { logFactorial } from "../numeric/special.js";
import { counts, type Family, rememberLast } from "./family.js";
import { links } from "./links.js";
import { negbinCdf } from "./negbin.js";
import { DISPERSION, MEAN, pairOf } from "./point.js";
import { poisson } from "./poisson.js";
import { RisingFactorial } from "./rising.js";

/** Below this φ the counts are Poisson for every purpose. */
const POISSON_LIKE = 1e-4;

/** log(1 + φ), φ/(1 + φ), and c = log(1 + φ)/φ with its first two derivatives in log φ. */
const functionsOfPhi = rememberLast((phi) => {
  const logRatio = Math.log1p(phi);
  const share = phi / (1 + phi);
  const rate = logRatio / phi;
  const slope = 1 - share - rate;
  return { logRatio, share, rate, slope, bend: -share * (1 - share) - slope };
});

const rising = new RisingFactorial();

/**
 * Counts with mean μ = e^η and variance μ(1 + φ): a negative binomial of size r = μ/φ. So that it tends smoothly to the
 * Poisson, it is written log p(y) = yη − μ log(1 + φ)/φ + log(Γ(y + r) / (Γ(r) rʸ)) − y log(1 + φ) − log y!.
 */
export const negbin1: Family = {
  name: "negbin1",
  title: "linear negative binomial",
  link: links.log,
  discrete: true,
  support: counts,
  contains: { name: "poisson", onBoundary: true },
  simpler: poisson,
  dispersion: {
    option: "dispersion",
    term: "phi",
    guess: (mean, variance) => Math.max(0.2, (variance / mean - 1) / 2),
  },
  boundaryNote: ({ dispersion: phi }, response) =>
    phi < POISSON_LIKE
      ? `phi is on its boundary, 0: ${response} varies no more than Poisson counts, so use that family, or compois.`
      : undefined,
  addConstant(point) {
    const { y } = point;
    const { logRatio, share } = functionsOfPhi(point.dispersion);
    point.logKernel -= y * logRatio + logFactorial(y);
    point.scores[DISPERSION] -= y * share;
    point.curvatures[pairOf(DISPERSION, DISPERSION)] += y * share * (1 - share);
  },
  evaluate(point) {
    const { y, dispersion: phi, curvatures } = point;
    const eta = Math.min(point.eta, 300);
    const mean = exp(eta);
    const { rate, slope, bend } = functionsOfPhi(phi);
    rising.evaluate(mean / phi, eta - point.logDispersion, y);
    point.logKernel = y * eta - mean * rate + rising.value;
    point.score = y - mean * rate + rising.score;
    point.curvature = mean * rate + rising.curvature;
    point.scores[DISPERSION] = -mean * slope - rising.score;
    curvatures[pairOf(DISPERSION, MEAN)] = mean * slope - rising.curvature;
    curvatures[pairOf(DISPERSION, DISPERSION)] = mean * bend + rising.curvature;
  },
  variance: (mean, phi) => mean * (1 + phi),
  linkVariance: (mean, phi) => Math.log1p((1 + phi) / mean),
  cdf({ y, eta, dispersion: phi }) {
    const mean = Math.exp(Math.max(-300, Math.min(eta, 300)));
    return negbinCdf(y, mean, mean / phi);
  },
  draw: ({ eta, dispersion: phi }, random) => random.poisson(phi * random.gamma(Math.exp(eta) / phi)),
};
