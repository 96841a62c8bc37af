// What the study's cells share: the models that are fitted, and the ways in which responses are drawn.
import { panel } from "./data.mjs";

export const formula = "y ~ time + x + arm + (1 | id)";
export const options = {
  gaussian: { formula },
  sloped: { formula: "y ~ time + x + arm + (time | id)" },
  binary: { formula, family: "binomial" },
  trials: { formula: "cbind(y, 10 - y) ~ time + x + arm + (1 | id)", family: "binomial" },
  count: { formula, family: "poisson" },
  negbin: { formula, family: "negbin" },
  crossed: { formula: "y ~ time + x + arm + w + (1 | id) + (1 | item)" },
  exposed: { formula: "y ~ time + arm + offset(0.4 * x) + (1 | id)", family: "poisson" },
  ordinal: { formula, family: "ordinal" },
  rated: { formula: "y ~ x + (1 | rater) + (1 | part)" },
  joint: { formula: "y ~ time + (time | id)", event: "Surv(stop, status) ~ arm + age", time: "time" },
};

export const normal = ({ eta, b0, noise }) => eta + b0 + noise;
export const coin = (draw, chance) => +(draw.uniform() < chance);
export const rate = ({ eta, b0 }) => Math.exp(0.7 + eta + 0.5 * b0);
export const onPanel = (respond, settings) => (draw, clusters) =>
  panel(draw, clusters, (row) => respond(row, draw), settings?.(draw));

/** A level from 1 up: one more than the number of thresholds that a logistic variable around `eta` exceeds. */
export function level(draw, eta, thresholds = [-1.5, -0.3, 0.8, 2]) {
  const uniform = draw.uniform();
  return 1 + thresholds.filter((threshold) => eta + Math.log(uniform / (1 - uniform)) > threshold).length;
}

/** Effects from two narrow normals. */
export const twoGroups = (draw) => ({ effect: () => 0.3 * draw.normal() + 0.9 * (2 * coin(draw, 0.5) - 1) });
