// The workloads whose shape calls for another method: wide crossing, maximal models, many effects or many columns.
import { binary, caseOf, gaussian } from "./fits.mjs";
import { experiment, predictorsOf, ratings, scheduled, wide } from "./shape-data.mjs";

const large = (each, target = 2) => ({ large: { ...each, target } });

function rated(response, levels) {
  const [family, likelihood] = response === "binary" ? ["binomial", "bernoulli_logit"] : ["gaussian", "gaussian"];
  const options = { formula: "y ~ x + (1 | user) + (1 | item)", family };
  return large(caseOf(ratings(response, levels), options, { gpboost: [likelihood, "y", "user,item", "x"] }));
}

function maximal(factors) {
  const terms = predictorsOf(factors).join(" * ");
  return `y ~ ${terms} + (${terms} | subject) + (${terms} | item)`;
}

const sumOf = (count) => predictorsOf(count).join(" + ");
const VISITS = "y ~ baseline + arm * visit";

export const shapes = {
  "ratings-lmm": rated("gaussian", 4000),
  "ratings-binary": rated("binary", 4000),
  "ratings-huge": rated("gaussian", 100_000),
  "maximal-lmm": large(gaussian(experiment("gaussian", 3, 48, 32), maximal(3)), 20),
  "maximal-binary": large(binary(experiment("binary", 2, 32, 24), maximal(2))),
  "seven-effects": large(binary(wide("binary", 100, 6, { slopes: 6 }), `y ~ ${sumOf(6)} + (${sumOf(6)} | id)`)),
  "many-predictors-lmm": large(gaussian(wide("gaussian", 500, 200), `y ~ ${sumOf(200)} + (1 | id)`)),
  "many-predictors-binary": large(binary(wide("binary", 200, 200), `y ~ ${sumOf(200)} + (1 | id)`)),
  "many-levels-lmm": large(gaussian(wide("gaussian", 500, 1, { levels: 500 }), "y ~ x1 + level + (1 | id)")),
  "repeated-measures": large(
    caseOf(
      scheduled(1000, 8),
      { formula: VISITS, correlation: "us(visit | id)", df: "kenward-roger" },
      {
        mmrm: `summary(mmrm(${VISITS} + us(visit | id), transform(d, id = factor(id)), method = "Kenward-Roger",
          vcov = "Kenward-Roger-Linear"))`,
      },
    ),
    100,
  ),
};
