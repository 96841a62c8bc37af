import { cohort, crossed, nested, rated } from "./data.mjs";
import { logistic } from "./draws.mjs";
import { coin, formula, level, normal, onPanel, options, rate, twoGroups } from "./models.mjs";

/**
 * Correct models, run with 20 and 100 clusters. The `main` ones get more data sets, and 1,000 clusters too. The `large`
 * ones have too many parameters for 20.
 */
export const CORRECT = [
  {
    name: "Gaussian",
    main: true,
    options: options.sloped,
    make: onPanel((row) => normal(row) + 0.3 * row.b1 * row.time),
  },
  {
    name: "binary",
    main: true,
    options: options.binary,
    make: onPanel(({ eta, b0 }, draw) => coin(draw, logistic(eta + 1.2 * b0))),
  },
  { name: "count", main: true, options: options.count, make: onPanel((row, draw) => draw.poisson(rate(row))) },
  { name: "crossed", main: true, options: options.crossed, make: (draw, clusters) => crossed(draw, clusters, normal) },
  { name: "joint", slow: 3, main: true, options: options.joint, make: cohort },
  {
    name: "Gaussian, 1 to 4 rows a cluster",
    options: options.gaussian,
    make: onPanel(normal, (draw) => ({ visits: () => 1 + Math.floor(4 * draw.uniform()) })),
  },
  {
    name: "Gaussian with `variance` and `ar1`",
    options: { formula, variance: "~ time", correlation: "ar1(time)" },
    make: onPanel(
      ({ eta, b0, noise, time }) => eta + b0 + noise * Math.exp(0.1 * time),
      () => ({ phi: 0.4 }),
    ),
  },
  {
    name: "binary, rare events",
    options: options.binary,
    make: onPanel(({ eta, b0 }, draw) => coin(draw, logistic(eta - 3 + 1.5 * b0))),
  },
  { name: "count with an offset", options: options.exposed, make: onPanel((row, draw) => draw.poisson(rate(row))) },
  {
    name: "binomial, 10 trials",
    options: options.trials,
    make: onPanel(({ eta, b0 }, draw) => draw.binomial(10, logistic(eta + b0))),
  },
  { name: "negative binomial", options: options.negbin, make: onPanel((row, draw) => draw.negbin(2 * rate(row), 2)) },
  {
    name: "zero-inflated Poisson",
    options: { ...options.count, zero: "~ 1" },
    make: onPanel((row, draw) => coin(draw, 0.75) * draw.poisson(2 * rate(row))),
  },
  {
    name: "gamma",
    options: { formula, family: "gamma" },
    make: onPanel((row, draw) => (rate(row) * draw.gamma(3)) / 3),
  },
  {
    name: "beta",
    options: { formula, family: "beta" },
    make: onPanel(({ eta, b0 }, draw) => draw.beta(15 * logistic(eta + 0.5 * b0), 15 * logistic(-eta - 0.5 * b0))),
  },
  {
    name: "nested Gaussian",
    options: { formula: "y ~ time + x + arm + (1 | site/id)" },
    make: (draw, clusters) => nested(draw, clusters, normal),
  },
  {
    name: "crossed binary",
    options: { ...options.crossed, family: "binomial" },
    make: (draw, clusters) => crossed(draw, clusters, ({ eta, b0 }) => coin(draw, logistic(eta + b0))),
  },
  {
    name: "joint, two markers and two causes",
    large: true,
    slow: 3,
    options: {
      ...options.joint,
      formula: [options.joint.formula, "sign ~ time + (1 | id)"],
      family: ["gaussian", "binomial"],
      censored: 0,
    },
    make: (draw, subjects) => cohort(draw, subjects, { rival: 0.08 }),
  },
  {
    name: "no random term, Gaussian",
    options: { formula: "y ~ time + x + arm" },
    make: onPanel(({ eta, noise }) => eta + noise),
  },
  {
    name: "no random term, count",
    options: { formula: "y ~ time + x + arm", family: "poisson" },
    make: onPanel(({ eta }, draw) => draw.poisson(Math.exp(0.7 + eta))),
  },
  {
    name: "unstructured covariance",
    options: { formula: "y ~ time + x + arm", correlation: "us(time | id)" },
    make: onPanel(
      ({ eta, b0, noise, time }) => eta + b0 + noise * (1 + 0.2 * time),
      () => ({ phi: 0.4 }),
    ),
  },
  {
    name: "joint, Student's t",
    large: true,
    slow: 8,
    options: { ...options.joint, family: "student" },
    make: (draw, subjects) => cohort(draw, subjects, { error: () => draw.student(4) }),
  },
  { name: "raters by parts", options: options.rated, make: (draw, parts) => rated(draw, parts, 0) },
  {
    name: "Student's t",
    options: { formula, family: "student" },
    make: onPanel(({ eta, b0 }, draw) => eta + b0 + draw.student(4)),
  },
  {
    name: "random variance",
    slow: 2,
    options: { formula, variance: "~ 1 + (1 | id)" },
    make: onPanel(({ eta, b0, b1, noise }) => eta + b0 + noise * Math.exp(0.35 * b1)),
  },
  { name: "mixture of effects", slow: 2, options: { formula, effectsMixture: 2 }, make: onPanel(normal, twoGroups) },
  {
    name: "censored",
    options: { formula: formula.replace("y", "censor(y, lower = -0.8)") },
    make: onPanel((row) => Math.max(normal(row), -0.8)),
  },
  { name: "ordinal", options: options.ordinal, make: onPanel(({ eta, b0 }, draw) => level(draw, eta + b0)) },
  {
    name: "negbin1",
    options: { formula, family: "negbin1" },
    make: onPanel((row, draw) => draw.negbin(2 * rate(row), (2 * rate(row)) / 1.5)),
  },
  {
    name: "negative binomial with `dispersion`",
    options: { ...options.negbin, dispersion: "~ arm" },
    make: onPanel((row, draw) => draw.negbin(2 * rate(row), row.arm ? 1.5 : 5)),
  },
  {
    name: "Conway–Maxwell–Poisson, ν = 1",
    slow: 3,
    options: { formula, family: "compois" },
    make: onPanel((row, draw) => draw.poisson(rate(row))),
  },
  {
    name: "beta-binomial",
    options: { ...options.trials, family: "betabinomial" },
    make: onPanel(({ eta, b0 }, draw) => draw.binomial(10, draw.beta(6 * logistic(eta + b0), 6 * logistic(-eta - b0)))),
  },
  {
    name: "hurdle Poisson with a random `zero`",
    slow: 3,
    options: { ...options.count, zero: "~ arm + (1 | id)", zeroModel: "hurdle" },
    make: onPanel((row, draw) => {
      let count = 0;
      while (count === 0) count = draw.poisson(2 * rate(row));
      return coin(draw, logistic(1 - row.arm + row.b1)) * count;
    }),
  },
  {
    name: "hurdle gamma",
    options: { formula, family: "gamma", zero: "~ 1" },
    make: onPanel((row, draw) => (coin(draw, 0.7) * rate(row) * draw.gamma(3)) / 3),
  },
  {
    name: "Tweedie",
    options: { formula, family: "tweedie" },
    make: onPanel((row, draw) => {
      // With power 1.5 and φ = 1.5, the amounts that are summed are exponential.
      const count = draw.poisson(Math.sqrt(rate(row)) / 0.75);
      return count && 0.75 * Math.sqrt(rate(row)) * draw.gamma(count);
    }),
  },
];
