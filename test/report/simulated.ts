import { seededRandom } from "../../src/numeric/random.js";

/** Clusters with a random intercept and visits at 0, 1, 2, … `fault` adds to the mean, and `spread` scales the errors. */
export function visits({ clusters = 80, each = 6, seed = 1, fault = (_time) => 0, spread = (_time) => 1 } = {}) {
  const random = seededRandom(seed, 500);
  const data = { id: [], time: [], y: [] };
  for (let id = 1; id <= clusters; id++) {
    const effect = 1.5 * random.normal();
    for (let time = 0; time < each; time++) {
      data.id.push(id);
      data.time.push(time);
      data.y.push(2 + 0.5 * time + effect + fault(time) + spread(time) * random.normal());
    }
  }
  return data;
}

/** A marker with a random intercept and slope, and a hazard of 0.08 e^marker that ends the visits. */
export function cohort(subjects: number, seed = 1) {
  const random = seededRandom(seed, 500);
  const data = { id: [], year: [], y: [], stop: [], dead: [] };
  for (let id = 1; id <= subjects; id++) {
    const [level, slope] = [random.normal(), 0.1 + 0.3 * random.normal()];
    const death = Math.log1p((-Math.log(random.uniform()) * slope) / (0.08 * Math.exp(level))) / slope;
    // A falling marker may never reach the event, and then gives NaN.
    const stop = Math.min(death || 8, 8);
    for (let year = 0; year < stop; year++) {
      const row = { id, year, y: level + slope * year + 0.5 * random.normal(), stop, dead: +(stop < 8) };
      for (const [name, value] of Object.entries(row)) data[name].push(value);
    }
  }
  return data;
}

/** A diagnosis for tests of the pictures alone. */
export const NO_CHECKS = { findings: [], notRun: [], remarks: [], verdict: "", notes: [], level: 0.05, clusters: [] };
