import { seededRandom } from "../../src/numeric/random.js";

const STEP = 0.005;

/**
 * A trial with relapses, drawn without the library's own simulation. The marker has a random intercept, and a frailty
 * raises the hazards of relapse and of death. After a relapse, a subject is not at risk of another for a tenth of a year.
 */
export function relapses({ subjects = 120, seed = 1, frailtySd = 0.7 } = {}) {
  const random = seededRandom(seed);
  const [visits, episodes] = [[], []];
  for (let id = 1; id <= subjects; id++) {
    const [level, frailty, arm] = [0.8 * random.normal(), frailtySd * random.normal(), id % 2 ? "drug" : "control"];
    const treated = +(arm === "drug");
    const mean = (t) => level + (0.2 - 0.1 * treated) * t;
    const end = 3 + 3 * random.uniform();
    let [stop, start, dead] = [0, 0, 0];
    while (stop < end && !dead) {
      stop += STEP;
      dead = +(random.uniform() < STEP * Math.exp(-2.3 - 0.3 * treated + 0.6 * mean(stop) + 0.8 * frailty));
      if (stop > start && random.uniform() < STEP * Math.exp(-0.6 - 0.4 * treated + 0.4 * mean(stop) + frailty)) {
        episodes.push({ id, start, stop, relapse: 1 });
        start = stop + 0.1;
      }
    }
    if (start < stop) episodes.push({ id, start, stop, relapse: 0 });
    for (let time = 0; time < stop; time++)
      visits.push({ id, arm, time, stop, dead, y: mean(time) + 0.5 * random.normal() });
  }
  return { visits, episodes };
}

export const RELAPSES = {
  formula: "y ~ time + time:arm + (1 | id)",
  event: "Surv(stop, dead) ~ arm",
  recurrent: "Surv(start, stop, relapse) ~ arm",
  time: "time",
  baseline: "piecewise",
  knots: [2],
};
