// Trials with one marker, each with a part of the model that the others lack. Hazards are followed in small steps of time.
import { randomNormal } from "d3-random";

const STEP = 0.004;
const MARKER = { intercept: 0.5, trend: 0.2, byArm: -0.1, sigma: 0.5 };
/** Λ of the intercept and the slope. */
const LAMBDA = { level: 0.9, shared: 0.06, slope: 0.2 };
const SHAPE = 1.2;

const COMMON = [
  ["fixed (Intercept)", MARKER.intercept],
  ["fixed year", MARKER.trend],
  ["fixed year:treated", MARKER.byArm],
  ["random var((Intercept))", LAMBDA.level ** 2],
  ["random cov((Intercept),year)", LAMBDA.level * LAMBDA.shared],
  ["random var(year)", LAMBDA.shared ** 2 + LAMBDA.slope ** 2],
  ["baseline log(shape)", Math.log(SHAPE)],
];
const SIGMA = ["dispersion sigma", MARKER.sigma];
const OPTIONS = {
  formula: "y ~ year + year:treated + (year | id)",
  event: "Surv(stop, dead) ~ treated",
  time: "year",
  baseline: "weibull",
};

/** A subject with the standard normal effects u, v and w. The last is for a scenario to use. */
function subjectOf(treated, u, v, w) {
  const slope = MARKER.trend + MARKER.byArm * treated + LAMBDA.shared * u + LAMBDA.slope * v;
  return { treated, w, mean: (year) => MARKER.intercept + LAMBDA.level * u + slope * year };
}

const weibull = (year) => SHAPE * year ** (SHAPE - 1);

/** The time at which a hazard's integral from `start` reaches an exponential draw, or `end` if it does not. */
function waitFor(hazard, start, end, uniform) {
  let [time, budget] = [start, -Math.log(1 - uniform())];
  while (budget > 0 && time < end) {
    const rate = hazard(time + STEP / 2);
    time += Math.min(STEP, budget / rate);
    budget -= STEP * rate;
  }
  return Math.min(time, end);
}

/** Visits come about twice a year, until death or until censoring between 3 and 7 years. */
function trial({ logHazard, errorSd = () => MARKER.sigma, addRows }) {
  return (uniform, subjects) => {
    const normal = randomNormal.source(uniform)();
    const [visits, rows] = [[], []];
    for (let id = 1; id <= subjects; id++) {
      const subject = subjectOf(+(uniform() < 0.5), normal(), normal(), normal());
      const end = 3 + 4 * uniform();
      const stop = waitFor((year) => weibull(year) * Math.exp(logHazard(subject, year)), 0, end, uniform);
      const own = { id, treated: subject.treated, stop, dead: +(stop < end) };
      for (let year = 0; year < stop; year += 0.25 + 0.5 * uniform()) {
        visits.push({ ...own, year, age: subject.w, y: subject.mean(year) + errorSd(subject) * normal() });
      }
      if (addRows) rows.push(...addRows(subject, own, uniform));
    }
    return { visits, rows };
  };
}

const SIZE = { replicates: 400, subjects: 300 };

/** The log error variance has a random intercept of SD 0.8, which also raises the hazard. */
export const variability = {
  ...SIZE,
  replicates: 150,
  seed: 0.31,
  options: { ...OPTIONS, variance: "~ (1 | id)", association: ["value", "variability"] },
  simulate: trial({
    logHazard: ({ treated, mean, w }, year) => -3 - 0.3 * treated + 0.6 * mean(year) + 0.5 * 0.8 * w,
    errorSd: ({ w }) => MARKER.sigma * Math.exp((0.8 * w) / 2),
  }),
  truth: new Map([
    ...COMMON,
    ["variance (Intercept)", 2 * Math.log(MARKER.sigma)],
    ["random var(variance:(Intercept))", 0.64],
    ["baseline (Intercept)", -3],
    ["event treated", -0.3],
    ["association value", 0.6],
    ["association variability", 0.5],
  ]),
};

/** Relapses and death share a frailty of SD 0.8. For a tenth of a year after a relapse, a subject is not at risk of another. */
export const recurrent = {
  ...SIZE,
  seed: 0.32,
  table: "episodes",
  options: { ...OPTIONS, recurrent: "Surv(start, stop, relapse) ~ treated" },
  simulate: trial({
    logHazard: ({ treated, mean, w }, year) => -3 - 0.3 * treated + 0.6 * mean(year) + 0.7 * 0.8 * w,
    addRows({ treated, mean, w }, { id, stop: end }, uniform) {
      const hazard = (year) => Math.exp(-1 - 0.4 * treated + 0.3 * mean(year) + 0.8 * w);
      const episodes = [];
      for (let start = 0; start < end; start = episodes.at(-1).stop + 0.1) {
        const stop = waitFor(hazard, start, end, uniform);
        episodes.push({ id, start, stop, relapse: +(stop < end) });
      }
      return episodes;
    },
  }),
  truth: new Map([
    ...COMMON,
    SIGMA,
    ["random var(frailty)", 0.64],
    ["baseline (Intercept)", -3],
    ["event treated", -0.3],
    ["association value", 0.6],
    ["association frailty", 0.7],
    ["baseline (Intercept), recurrent", -1],
    ["baseline log(shape), recurrent", 0],
    ["event treated, recurrent", -0.4],
    ["association value, recurrent", 0.3],
  ]),
};

const switchOf = ({ w }) => 2 * Math.exp(w);

/** The hazard follows the marker of a year before, more weakly under treatment, and halves when a second therapy starts. */
export const changing = {
  ...SIZE,
  seed: 0.33,
  table: "events",
  options: {
    ...OPTIONS,
    event: "Surv(start, stop, dead) ~ treated + therapy",
    association: ["value(lag = 1)", "value(lag = 1):treated"],
  },
  simulate: trial({
    logHazard(subject, year) {
      const { treated, mean } = subject;
      return -2.6 + (0.8 - 0.3 * treated) * mean(Math.max(year - 1, 0)) - 0.7 * (year > switchOf(subject));
    },
    addRows(subject, own) {
      const start = switchOf(subject);
      const first = { ...own, start: 0, therapy: 0 };
      return start < own.stop
        ? [
            { ...first, stop: start, dead: 0 },
            { ...own, start, therapy: 1 },
          ]
        : [first];
    },
  }),
  truth: new Map([
    ...COMMON,
    SIGMA,
    ["baseline (Intercept)", -2.6],
    ["event treated", 0],
    ["event therapy", -0.7],
    ["association value(lag = 1)", 0.8],
    ["association value(lag = 1):treated", -0.3],
  ]),
};

const HORIZON = 4;
const withAge = ({ treated, mean, w }, year) => -3 - 0.3 * treated + 0.7 * mean(year) + 0.6 * w;

/** The population's survival and restricted mean at the horizon, by the trapezoid rule over both effects and age. */
function populationOf(treated) {
  const grid = Array.from({ length: 21 }, (_, k) => (k - 10) / 2);
  const totals = { survival: 0, "restricted mean": 0 };
  for (const [u, v, w] of grid.flatMap((a) => grid.flatMap((b) => grid.map((c) => [a, b, c])))) {
    const subject = subjectOf(treated, u, v, w);
    const weight = Math.exp(-(u * u + v * v + w * w) / 2) / (8 * (2 * Math.PI) ** 1.5);
    let cumulative = 0;
    for (let year = STEP / 2; year < HORIZON; year += STEP) {
      const step = STEP * weibull(year) * Math.exp(withAge(subject, year));
      totals["restricted mean"] += weight * STEP * Math.exp(-cumulative - step / 2);
      cumulative += step;
    }
    totals.survival += weight * Math.exp(-cumulative);
  }
  return totals;
}

/** Treatment acts on the hazard directly and through the marker. What is scored is `averageSurvival`, with a spline baseline. */
export const survival = {
  ...SIZE,
  seed: 0.34,
  options: { ...OPTIONS, event: "Surv(stop, dead) ~ treated + age", baseline: "spline" },
  simulate: trial({ logHazard: withAge }),
  async rowsOf(model) {
    const { estimates, differences } = await model.averageSurvival({ by: "treated", times: HORIZON });
    return [
      ...estimates.map((row) => ({ ...row, name: `${row.measure}, treated = ${row.arm}` })),
      ...differences.map((row) => ({ ...row, name: `${row.measure}, difference` })),
    ];
  },
  get truth() {
    const [control, treated] = [0, 1].map(populationOf);
    return new Map(
      Object.keys(control).flatMap((measure) => [
        [`${measure}, treated = 0`, control[measure]],
        [`${measure}, treated = 1`, treated[measure]],
        [`${measure}, difference`, treated[measure] - control[measure]],
      ]),
    );
  },
};
