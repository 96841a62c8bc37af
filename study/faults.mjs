import { cohort, rated } from "./data.mjs";
import { logistic } from "./draws.mjs";
import { coin, level, normal, onPanel, options, rate, twoGroups } from "./models.mjs";

/** `truth` has the options in which the model that made the data differs, where mixlens can fit that model. */
const fault = (check, name, model, truth, make, clusters = 100) => ({
  check,
  name,
  options: model,
  truth,
  make,
  clusters,
});
const adding = (term, model = options.gaussian) => ({
  formula: model.formula.replace(" + (1 | id)", ` + ${term} + (1 | id)`),
});
const replacing = (term, by, model = options.gaussian) => ({ formula: model.formula.replace(term, by) });
const inflated = { ...options.count, zero: "~ 1" };
const joint = (settings) => (draw, subjects) => cohort(draw, subjects, settings);

/** The faults whose fixes are slow to fit get fewer data sets. */
const slowly = (slow, cell) => ({ ...cell, slow });

/** Planted faults. Where a fault has a size, it is about the one that its own test finds 98% of the time. */
export const FAULTS = [
  fault(
    "nonlinearity",
    "Gaussian, a parabola in x",
    options.gaussian,
    replacing("x", "poly(x, 2)"),
    onPanel((row) => normal(row) + 0.15 * row.x ** 2),
  ),
  fault(
    "nonlinearity",
    "binary, a parabola in time",
    options.binary,
    replacing("time", "poly(time, 2)"),
    onPanel(({ eta, b0, time }, draw) => coin(draw, logistic(eta + b0 + 0.165 * ((time - 2.5) ** 2 - 3)))),
  ),
  fault(
    "interaction",
    "Gaussian, time by arm",
    options.gaussian,
    adding("time:arm"),
    onPanel((row) => normal(row) + 0.2 * row.time * row.arm),
  ),
  fault(
    "link",
    "complementary log-log fitted as logit",
    options.trials,
    { link: "cloglog" },
    onPanel(({ eta, b0 }, draw) => draw.binomial(10, -Math.expm1(-Math.exp(1.3 * (eta + 0.5 * b0) - 0.3)))),
    135,
  ),
  fault(
    "offset",
    "its coefficient is not 1",
    options.exposed,
    replacing("offset(0.4 * x)", "x", options.exposed),
    onPanel((row, draw) => draw.poisson(rate(row) * Math.exp(-0.133 * row.x))),
  ),
  fault(
    "variance",
    "SD grows with time",
    options.gaussian,
    { variance: "~ time" },
    onPanel(({ eta, b0, noise, time }) => eta + b0 + noise * Math.exp(0.084 * time)),
  ),
  slowly(
    2,
    fault(
      "cluster-variance",
      "subjects differ in SD",
      options.gaussian,
      { variance: "~ 1 + (1 | id)" },
      onPanel(({ eta, b0, b1, noise }) => eta + b0 + noise * Math.exp(0.3 * b1)),
    ),
  ),
  fault(
    "dispersion",
    "negative binomial fitted as Poisson",
    options.count,
    { family: "negbin" },
    onPanel((row, draw) => draw.negbin(2 * rate(row), 18)),
  ),
  slowly(
    3,
    fault(
      "dispersion",
      "binomial fitted as Poisson",
      options.count,
      undefined,
      onPanel((row, draw) => {
        const trials = Math.ceil((2 * rate(row)) / 0.26);
        return draw.binomial(trials, (2 * rate(row)) / trials);
      }),
    ),
  ),
  fault(
    "dispersion",
    "beta-binomial fitted as binomial",
    options.trials,
    { family: "betabinomial" },
    onPanel(({ eta, b0 }, draw) => draw.binomial(10, draw.beta(26 * logistic(eta + b0), 26 * logistic(-eta - b0)))),
  ),
  fault(
    "dispersion",
    "θ differs by arm",
    options.negbin,
    { dispersion: "~ arm" },
    onPanel((row, draw) => draw.negbin(2 * rate(row), row.arm ? 2 : 6)),
  ),
  slowly(
    4,
    fault(
      "dispersion",
      "θ differs by cluster",
      options.negbin,
      { dispersion: "~ 1 + (1 | id)" },
      onPanel((row, draw) => draw.negbin(4 * rate(row), 4 * Math.exp(1.2 * row.b1))),
    ),
  ),
  fault(
    "dispersion",
    "negbin1 fitted as negbin",
    options.negbin,
    { family: "negbin1" },
    onPanel((row, draw) => draw.negbin(2 * rate(row), (2 * rate(row)) / 1.5)),
  ),
  fault(
    "zeros",
    "extra zeros",
    options.count,
    { zero: "~ 1" },
    onPanel((row, draw) => coin(draw, 1 - 0.027) * draw.poisson(2 * rate(row))),
  ),
  fault(
    "zero-part",
    "zeros differ by arm",
    inflated,
    { zero: "~ arm" },
    onPanel((row, draw) => coin(draw, row.arm ? 0.67 : 0.83) * draw.poisson(2 * rate(row))),
  ),
  slowly(
    2,
    fault(
      "zero-part",
      "zeros differ by cluster",
      inflated,
      { zero: "~ 1 + (1 | id)" },
      onPanel((row, draw) => coin(draw, logistic(1.1 + 1.1 * row.b1)) * draw.poisson(2 * rate(row))),
    ),
  ),
  fault(
    "random-slope",
    "Gaussian, in time",
    options.gaussian,
    replacing("(1 |", "(time |"),
    onPanel((row) => normal(row) + 0.2 * row.b1 * row.time),
  ),
  fault(
    "random-slope",
    "count, in x",
    options.count,
    replacing("(1 |", "(x |"),
    onPanel((row, draw) => draw.poisson(rate(row) * Math.exp(0.37 * row.b1 * row.x))),
  ),
  fault(
    "group-interaction",
    "raters by parts",
    options.rated,
    { formula: `${options.rated.formula} + (1 | rater:part)` },
    (draw, parts) => rated(draw, parts, 0.6),
    50,
  ),
  fault(
    "serial-correlation",
    "Gaussian, AR(1)",
    options.gaussian,
    { correlation: "ar1(time)" },
    onPanel(normal, () => ({ phi: 0.25 })),
  ),
  fault(
    "covariance",
    "two visits share an error",
    options.gaussian,
    { formula: "y ~ time + x + arm", correlation: "us(time | id)" },
    onPanel(({ eta, b0, b1, noise, time }) => eta + b0 + (time === 1 || time === 4 ? 0.6 * noise + 0.8 * b1 : noise)),
  ),
  slowly(
    3,
    fault(
      "response-type",
      "a score of 1 to 5",
      options.gaussian,
      { family: "ordinal" },
      onPanel(({ eta, b0 }, draw) => level(draw, eta + b0)),
    ),
  ),
  slowly(
    3,
    fault(
      "response-type",
      "a floor under 5% of the rows",
      options.gaussian,
      replacing("y", "censor(y, lower = -2.5)"),
      onPanel((row) => Math.max(normal(row), -2.5)),
    ),
  ),
  fault(
    "response-type",
    "proportions",
    options.gaussian,
    { family: "beta" },
    onPanel(({ eta, b0 }, draw) =>
      Math.min(Math.max(draw.beta(8 * logistic(eta + 0.7 * b0), 8 * logistic(-eta - 0.7 * b0)), 1e-9), 1 - 1e-9),
    ),
  ),
  fault(
    "proportional-odds",
    "arm moves the upper thresholds more",
    options.ordinal,
    undefined,
    onPanel(({ eta, b0, arm }, draw) =>
      level(
        draw,
        eta + b0,
        [-1.5, -0.3, 0.8, 2].map((threshold) => threshold * (1 + 0.5 * arm)),
      ),
    ),
  ),
  fault(
    "error-distribution",
    "t errors",
    options.gaussian,
    { family: "student" },
    onPanel(({ eta, b0 }, draw) => eta + b0 + draw.student(4.6)),
  ),
  fault(
    "error-distribution",
    "skewed errors",
    options.gaussian,
    undefined,
    onPanel(({ eta, b0 }, draw) => eta + b0 + (draw.gamma(11) - 11) / Math.sqrt(11)),
  ),
  slowly(
    2,
    fault("effects-distribution", "two groups", options.gaussian, { effectsMixture: 2 }, onPanel(normal, twoGroups)),
  ),
  slowly(
    2,
    fault(
      "effects-distribution",
      "skewed",
      options.gaussian,
      undefined,
      onPanel(normal, (draw) => ({ effect: () => 1.15 * (draw.gamma(1) - 1) })),
    ),
  ),
  fault(
    "effects-variance",
    "intercepts vary more in one arm",
    options.gaussian,
    replacing("(1 | id)", "(0 + factor(arm) || id)"),
    onPanel((row) => normal(row) + 0.61 * row.arm * row.b0),
    200,
  ),
  fault(
    "outliers",
    "two wild rows",
    options.gaussian,
    undefined,
    onPanel((row) => normal(row) + (row.id < 2 && row.time === 2 ? 5.6 : 0)),
  ),
  fault(
    "outliers",
    "one wild cluster",
    options.gaussian,
    adding("I(id == 0)"),
    onPanel(normal, (draw) => ({ effect: (id) => (id ? draw.normal() : 5.2) })),
  ),
  fault(
    "cluster-confounding",
    "intercepts follow the mean of x",
    options.gaussian,
    adding("ave(x, id)"),
    onPanel(normal, () => ({ tie: 0.5 })),
  ),
  slowly(
    3,
    fault(
      "baseline",
      "a hump fitted as Weibull",
      { ...options.joint, baseline: "weibull" },
      undefined,
      joint({ extra: ({ time }) => Math.exp(-((time - 2.5) ** 2) / 2) - 0.4 }),
      200,
    ),
  ),
  slowly(
    3,
    fault(
      "proportional-hazards",
      "the arm's effect fades",
      options.joint,
      { event: `${options.joint.event} + arm:time` },
      joint({ extra: ({ time, arm }) => 0.35 * (arm - 0.5) * (time - 3) }),
      200,
    ),
  ),
  slowly(
    5,
    fault(
      "association",
      "the slope matters too",
      options.joint,
      { association: ["value", "slope"] },
      joint({ extra: ({ slope }) => 5.8 * (slope - 0.15) - 0.5 }),
      340,
    ),
  ),
  slowly(
    4,
    fault(
      "association",
      "the value matters more in one arm",
      options.joint,
      { association: ["value", "value:arm"] },
      joint({ extra: ({ value, arm }) => 0.7 * (arm - 0.5) * value }),
      200,
    ),
  ),
  slowly(
    3,
    fault("serial-correlation", "joint, AR(1)", options.joint, { correlation: "ar1(time)" }, joint({ phi: 0.27 }), 200),
  ),
];
