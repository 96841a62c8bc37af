// Three Gaussian markers with correlated intercepts and slopes, and a Weibull hazard.
import { randomNormal } from "d3-random";

const MARKERS = [
  { intercept: 0.5, trend: 0.2, sigma: 0.35, value: 0.8 },
  { intercept: 3.5, trend: -0.1, sigma: 0.3, value: -1 },
  { intercept: 0, trend: 0.1, sigma: 0.5, value: 0.4 },
];
const EFFECTS = MARKERS.flatMap((_, m) => [`${m + 1}:(Intercept)`, `${m + 1}:year`]);
/** D = ΛΛᵀ. */
const LAMBDA = [
  [1],
  [0.06, 0.16],
  [-0.2, -0.05, 0.4],
  [-0.02, -0.04, 0.01, 0.07],
  [0.3, 0.1, -0.1, 0, 0.6],
  [0.02, 0.05, 0, -0.02, 0.02, 0.1],
];
const EVENT = { level: -0.6, shape: 1.2, treated: -0.3 };
const STEP = 0.002;

const dot = (a, b) => a.reduce((total, value, k) => total + value * (b[k] ?? 0), 0);

const truth = new Map([
  ...MARKERS.flatMap(({ intercept, trend, sigma, value }, m) => [
    [`fixed ${m + 1}:(Intercept)`, intercept],
    [`fixed ${m + 1}:year`, trend],
    [`dispersion ${m + 1}:sigma`, sigma],
    [`association ${m + 1}:value`, value],
  ]),
  ...EFFECTS.flatMap((row, a) =>
    EFFECTS.slice(0, a + 1).map((column, b) => [
      `random ${a === b ? `var(${row})` : `cov(${column},${row})`}`,
      dot(LAMBDA[a], LAMBDA[b]),
    ]),
  ),
  ["event treated", EVENT.treated],
  ["baseline (Intercept)", EVENT.level],
  ["baseline log(shape)", Math.log(EVENT.shape)],
]);

/** Visits come about yearly until the event, or until censoring between 4 and 12 years. */
function simulate(uniform, subjects) {
  const normal = randomNormal.source(uniform)();
  const rows = [];
  for (let id = 1; id <= subjects; id++) {
    const standard = EFFECTS.map(() => normal());
    const b = LAMBDA.map((row) => dot(row, standard));
    const treated = +(uniform() < 0.5);
    const mean = (m, t) => MARKERS[m].intercept + b[2 * m] + (MARKERS[m].trend + b[2 * m + 1]) * t;
    const risk = (t) =>
      MARKERS.reduce((total, { value }, m) => total + value * mean(m, t), EVENT.level + EVENT.treated * treated);
    const hazard = (t) => EVENT.shape * t ** (EVENT.shape - 1) * Math.exp(risk(t));
    const end = 4 + 8 * uniform();
    let [stop, budget] = [0, -Math.log(1 - uniform())];
    while (budget > 0 && stop < end) {
      const rate = hazard(stop + STEP / 2);
      stop += Math.min(STEP, budget / rate);
      budget -= STEP * rate;
    }
    for (let year = 0; year < stop; year += 0.5 + uniform()) {
      const [y1, y2, y3] = MARKERS.map(({ sigma }, m) => mean(m, year) + sigma * normal());
      rows.push({ id, year, y1, y2, y3, treated, stop, dead: +(budget <= 0) });
    }
  }
  return { visits: rows };
}

const options = {
  formula: MARKERS.map((_, m) => `y${m + 1} ~ year + (year | id)`),
  event: "Surv(stop, dead) ~ treated",
  time: "year",
  baseline: "weibull",
};

export const threeMarkers = { truth, simulate, options, replicates: 1000, subjects: 400, seed: 0.6180339887 };
