// Each family's responses, drawn by the textbook definitions and with none of the library's code.
import { logistic } from "../draws.mjs";

/** The probit is drawn from a logistic curve of about its shape, which is near enough for honest data. */
const INVERSE_LINKS = {
  identity: (eta) => eta,
  log: Math.exp,
  logit: logistic,
  probit: (eta) => logistic(1.6 * eta + 0.07 * eta ** 3),
  cloglog: (eta) => -Math.expm1(-Math.exp(eta)),
};

/** P(y) ∝ (μ^y / y!)^ν, whose mean is near μ. */
function compois(random, mean, nu) {
  const logs = [0];
  for (let y = 1; y < 40 + mean + 12 * Math.sqrt(mean / nu); y++) logs.push(logs[y - 1] + nu * Math.log(mean / y));
  const peak = logs[Math.floor(mean)];
  const weights = logs.map((log) => Math.exp(log - peak));
  let left = random.uniform() * weights.reduce((total, weight) => total + weight);
  let y = 0;
  while (y < weights.length - 1 && left > weights[y]) left -= weights[y++];
  return y;
}

/** A Poisson sum of gammas, with variance φ μ^p. */
function tweedie(random, mean, phi, power) {
  const count = random.poisson(mean ** (2 - power) / (phi * (2 - power)));
  return count && random.gamma((count * (2 - power)) / (power - 1)) * phi * (power - 1) * mean ** (power - 1);
}

/** The same draw, repeated until it is not zero. */
export const withoutZeros = (draw) => (random, row) => {
  for (let tries = 0; tries < 200; tries++) {
    const y = draw(random, row);
    if (y > 0) return y;
  }
  return 1;
};

const COUNT_LEVELS = [-1.5, 0, 1, 1, 2, 3, 6, 10, 14];
const CHANCE_LEVELS = [-2.5, -1, -0.5, 0, 0, 1];
const counts = (entry) => ({ links: ["log"], levels: COUNT_LEVELS, zero: ["inflated", "hurdle"], ...entry });

/**
 * `levels` are the intercepts to choose from, and `dispersions` the values of the family's own parameter, from the tiny to
 * the huge. `contains` is the family at the end of that parameter's range.
 */
export const FAMILIES = {
  gaussian: {
    links: ["identity"],
    levels: [0, 5, 1000],
    dispersions: [1, 1, 0.5, 0.01, 3],
    censors: true,
    draw: (random, { mean, dispersion, error = random.normal() }) => mean + dispersion * error,
  },
  student: {
    links: ["identity"],
    levels: [0, 5, 1000],
    dispersions: [1, 0.5, 0.05, 3],
    shapes: [2.5, 4, 10, 1e6],
    censors: true,
    contains: "gaussian",
    draw: (random, { mean, dispersion, shape }) => mean + dispersion * random.student(shape),
  },
  binomial: {
    links: ["logit", "logit", "probit", "cloglog", "log"],
    levels: CHANCE_LEVELS,
    trials: [1, 1, 1, 5, 30, 100000],
    zero: ["inflated"],
    draw: (random, { mean, trials }) => random.binomial(trials, Math.min(mean, 1)),
  },
  betabinomial: {
    links: ["logit", "probit", "cloglog"],
    levels: CHANCE_LEVELS,
    trials: [5, 30, 2000],
    dispersions: [1, 5, 50, 1e7],
    zero: ["inflated"],
    contains: "binomial",
    draw: (random, { mean, trials, dispersion }) =>
      random.binomial(trials, random.beta(mean * dispersion + 1e-3, (1 - mean) * dispersion + 1e-3) || 0),
  },
  ordinal: {
    links: ["logit", "probit", "cloglog"],
    levels: [0, 0.7],
    shapes: [[0], [-0.7, 0.7], [-1.5, -0.5, 0.3, 1], [-2, -1, -0.9, 0, 0.5, 1, 2]],
    draw: (random, { eta, inverse, shape }) => {
      const uniform = random.uniform();
      return 1 + shape.filter((threshold) => uniform > inverse(threshold - eta)).length;
    },
  },
  poisson: counts({ draw: (random, { mean }) => random.poisson(mean) }),
  negbin: counts({
    dispersions: [0.4, 2, 10, 500, 1e9],
    contains: "poisson",
    draw: (random, { mean, dispersion }) => random.negbin(mean, dispersion),
  }),
  negbin1: counts({
    dispersions: [1e-7, 0.5, 2, 10],
    contains: "poisson",
    draw: (random, { mean, dispersion }) => random.negbin(mean, mean / dispersion),
  }),
  compois: counts({
    levels: [0, 1, 1, 2, 4],
    dispersions: [0.5, 1, 2, 5],
    contains: "poisson",
    draw: (random, { mean, dispersion }) => compois(random, mean, dispersion),
  }),
  gamma: {
    links: ["log", "log", "identity"],
    levels: [-8, 0, 2, 12],
    dispersions: [0.5, 2, 10, 5000],
    zero: ["hurdle"],
    censors: true,
    draw: (random, { mean, dispersion }) =>
      (Math.max(mean, 0.1 * +(mean <= 0)) * random.gamma(dispersion)) / dispersion,
  },
  tweedie: {
    links: ["log"],
    levels: [-0.5, 0, 1, 4],
    dispersions: [0.2, 1, 2],
    shapes: [1.1, 1.5, 1.8],
    zero: ["inflated"],
    draw: (random, { mean, dispersion, shape }) => tweedie(random, mean, dispersion, shape),
  },
  beta: {
    links: ["logit"],
    levels: CHANCE_LEVELS,
    dispersions: [2, 10, 300, 20000],
    zero: ["hurdle"],
    draw: (random, { mean, dispersion }) =>
      Math.min(1 - 1e-6, Math.max(1e-6, random.beta(mean * dispersion, (1 - mean) * dispersion) || 0)),
  },
};
for (const name of ["poisson", "negbin", "negbin1", "compois"]) {
  const { draw, contains, levels, ...rest } = FAMILIES[name];
  FAMILIES[`truncated_${name}`] = {
    ...rest,
    levels: levels.filter((level) => level >= 0),
    zero: ["hurdle"],
    contains: contains && `truncated_${contains}`,
    draw: withoutZeros(draw),
  };
}

/** A family's settings for one data set. `respond(eta, row)` draws a response; η excludes the intercept. */
export function drawResponse(random, family) {
  const entry = FAMILIES[family];
  const link = random.pick(...entry.links);
  const inverse = INVERSE_LINKS[link];
  const [dispersion, shape, trials] = [entry.dispersions, entry.shapes, entry.trials].map((values) =>
    random.pick(...(values ?? [undefined])),
  );
  // Two links can leave the response's range, so their predictors are kept well inside it.
  const inside = { "binomial log": [-1.6, 0.3], "gamma identity": [10, 1] }[`${family} ${link}`];
  const [level, spread] = inside ?? [random.pick(...entry.levels), link === "cloglog" ? 0.6 : 1];
  const respond = (offset, { logDispersion = 0, draw = entry.draw, ...row } = {}) => {
    const eta = level + spread * offset;
    const own = dispersion * Math.exp(logDispersion);
    return draw(random, { ...row, eta, inverse, mean: inverse(eta), dispersion: own, shape, trials });
  };
  return { ...entry, family, link, trials, respond, truth: { level, dispersion, shape, trials } };
}
