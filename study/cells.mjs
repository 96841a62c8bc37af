import { cohort, crossed, nested, panel } from "./data.mjs";
import { logistic } from "./draws.mjs";

const formula = "y ~ time + x + arm + (1 | id)";
const options = {
  gaussian: { formula },
  sloped: { formula: "y ~ time + x + arm + (time | id)" },
  binary: { formula, family: "binomial" },
  trials: { formula: "cbind(y, 10 - y) ~ time + x + arm + (1 | id)", family: "binomial" },
  count: { formula, family: "poisson" },
  negbin: { formula, family: "negbin" },
  crossed: { formula: "y ~ time + x + arm + w + (1 | id) + (1 | item)" },
  joint: { formula: "y ~ time + (time | id)", event: "Surv(stop, status) ~ arm + age", time: "time" },
};

const normal = ({ eta, b0, noise }) => eta + b0 + noise;
const coin = (draw, chance) => +(draw.uniform() < chance);
const rate = ({ eta, b0 }) => Math.exp(0.7 + eta + 0.5 * b0);
const onPanel = (respond, settings) => (draw, clusters) =>
  panel(draw, clusters, (row) => respond(row, draw), settings?.(draw));

/** Correct models. The `main` ones are run with 20, 100 and 1,000 clusters, the others with 100. */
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
  { name: "joint", main: true, options: options.joint, make: cohort },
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
    options: {
      ...options.joint,
      formula: [options.joint.formula, "sign ~ time + (1 | id)"],
      family: ["gaussian", "binomial"],
      censored: 0,
    },
    make: (draw, subjects) => cohort(draw, subjects, { rival: 0.08 }),
  },
];

const fault = (check, name, model, make, clusters = 100) => ({ check, name, options: model, make, clusters });

/** Planted faults, each of about the size that its own test finds 98% of the time. */
export const FAULTS = [
  fault(
    "nonlinearity",
    "Gaussian, a parabola in x",
    options.gaussian,
    onPanel((row) => normal(row) + 0.15 * row.x ** 2),
  ),
  fault(
    "nonlinearity",
    "binary, a parabola in time",
    options.binary,
    onPanel(({ eta, b0, time }, draw) => coin(draw, logistic(eta + b0 + 0.165 * ((time - 2.5) ** 2 - 3)))),
  ),
  fault(
    "link",
    "complementary log-log fitted as logit",
    options.trials,
    onPanel(({ eta, b0 }, draw) => draw.binomial(10, -Math.expm1(-Math.exp(1.3 * (eta + 0.5 * b0) - 0.3)))),
    135,
  ),
  fault(
    "variance",
    "SD grows with time",
    options.gaussian,
    onPanel(({ eta, b0, noise, time }) => eta + b0 + noise * Math.exp(0.084 * time)),
  ),
  fault(
    "dispersion",
    "negative binomial fitted as Poisson",
    options.count,
    onPanel((row, draw) => draw.negbin(2 * rate(row), 18)),
  ),
  fault(
    "dispersion",
    "binomial fitted as Poisson",
    options.count,
    onPanel((row, draw) => {
      const trials = Math.ceil((2 * rate(row)) / 0.26);
      return draw.binomial(trials, (2 * rate(row)) / trials);
    }),
  ),
  fault(
    "zeros",
    "extra zeros",
    options.count,
    onPanel((row, draw) => coin(draw, 1 - 0.027) * draw.poisson(2 * rate(row))),
  ),
  fault(
    "random-slope",
    "Gaussian, in time",
    options.gaussian,
    onPanel((row) => normal(row) + 0.2 * row.b1 * row.time),
  ),
  fault(
    "random-slope",
    "count, in x",
    options.count,
    onPanel((row, draw) => draw.poisson(rate(row) * Math.exp(0.37 * row.b1 * row.x))),
  ),
  fault(
    "serial-correlation",
    "Gaussian, AR(1)",
    options.gaussian,
    onPanel(normal, () => ({ phi: 0.25 })),
  ),
  fault(
    "error-distribution",
    "t errors",
    options.gaussian,
    onPanel(({ eta, b0 }, draw) => eta + b0 + draw.student(4.6)),
  ),
  fault(
    "error-distribution",
    "skewed errors",
    options.gaussian,
    onPanel(({ eta, b0 }, draw) => eta + b0 + (draw.gamma(11) - 11) / Math.sqrt(11)),
  ),
  fault(
    "effects-distribution",
    "two groups",
    options.gaussian,
    onPanel(normal, (draw) => ({ effect: () => 0.3 * draw.normal() + 0.9 * (2 * coin(draw, 0.5) - 1) })),
  ),
  fault(
    "effects-distribution",
    "skewed",
    options.gaussian,
    onPanel(normal, (draw) => ({ effect: () => 1.15 * (draw.gamma(1) - 1) })),
  ),
  fault(
    "outliers",
    "two wild rows",
    options.gaussian,
    onPanel((row) => normal(row) + (row.id < 2 && row.time === 2 ? 5.6 : 0)),
  ),
  fault(
    "outliers",
    "one wild cluster",
    options.gaussian,
    onPanel(normal, (draw) => ({ effect: (id) => (id ? draw.normal() : 5.2) })),
  ),
  fault(
    "cluster-confounding",
    "intercepts follow the mean of x",
    options.gaussian,
    onPanel(normal, () => ({ tie: 0.5 })),
  ),
  fault(
    "baseline",
    "a hump fitted as Weibull",
    { ...options.joint, baseline: "weibull" },
    (draw, subjects) => cohort(draw, subjects, { extra: ({ time }) => Math.exp(-((time - 2.5) ** 2) / 2) - 0.4 }),
    200,
  ),
  fault(
    "proportional-hazards",
    "the arm's effect fades",
    options.joint,
    (draw, subjects) => cohort(draw, subjects, { extra: ({ time, arm }) => 0.35 * (arm - 0.5) * (time - 3) }),
    200,
  ),
  fault(
    "association",
    "the slope matters too",
    options.joint,
    (draw, subjects) => cohort(draw, subjects, { extra: ({ slope }) => 5.8 * (slope - 0.15) - 0.5 }),
    340,
  ),
  fault(
    "serial-correlation",
    "joint, AR(1)",
    options.joint,
    (draw, subjects) => cohort(draw, subjects, { phi: 0.27 }),
    200,
  ),
];
