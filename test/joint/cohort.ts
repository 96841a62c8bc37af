import { seededRandom } from "../../src/numeric/random.js";

/**
 * A trial with known truth, drawn without the library's own simulation. The Gaussian marker y has a random intercept
 * and slope and drives both causes; `sick`, `count` and `level` follow an effect of their own, correlated with y's.
 */
export function cohort({ subjects = 150, seed = 1, entry = false, rival = false, sigma = 0.4, slopeSd = 0.2 } = {}) {
  const random = seededRandom(seed);
  const rows = [];
  for (let id = 1; id <= subjects; ) {
    const [u, v, w] = [random.normal(), random.normal(), random.normal()];
    const arm = random.uniform() < 0.5 ? "drug" : "placebo";
    const site = random.uniform() < 0.5 ? "north" : "south";
    const age = random.normal();
    const mean = (t) => 0.5 + u + (0.2 + slopeSd * (0.3 * u + 0.95 * v)) * t;
    const death = (t) => 1.2 * t ** 0.2 * Math.exp(-3.8 - (arm === "drug" ? 0.3 : 0) + 0.3 * age + mean(t));
    const other = (t) => (rival ? Math.exp(-3 + 0.4 * mean(t)) : 0);
    const end = 5 + 5 * random.uniform();
    let [stop, budget] = [0, -Math.log(random.uniform())];
    for (; budget > 0 && stop < end; stop += 0.002) budget -= 0.002 * (death(stop + 0.001) + other(stop + 0.001));
    const status = budget > 0 ? 0 : random.uniform() * (death(stop) + other(stop)) < death(stop) ? 1 : 2;
    const start = entry ? 3 * random.uniform() : 0;
    if (stop <= start) continue;
    for (let visit = 0, time = start; time < stop; time = start + ++visit) {
      const eta = 0.6 * u + 0.6 * w + 0.1 * time;
      rows.push({
        ...{ id, arm, site, age, start, stop, status, visit, time },
        y: mean(time) + sigma * random.normal(),
        y2: eta + 0.5 * random.normal(),
        dose: Math.floor(3 * random.uniform()),
        weight: 1 + (visit % 3),
        sick: +(random.uniform() < 1 / (1 + Math.exp(-eta))),
        count: random.poisson((Math.exp(eta) * random.gamma(3)) / 3),
        level: (Math.exp(eta) * random.gamma(5)) / 5,
        share: random.beta(8 / (1 + Math.exp(-eta / 2)), 8 / (1 + Math.exp(eta / 2))),
      });
    }
    id++;
  }
  return rows;
}

export const BASIC = {
  formula: "y ~ time + (time | id)",
  event: "Surv(stop, status > 0) ~ arm + age",
  time: "time",
  baseline: "weibull",
};
