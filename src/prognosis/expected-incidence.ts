import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import { jointFactor } from "../model/joint/parameters.js";
import { seededRandom } from "../numeric/random.js";
import { integratedHazard } from "../residuals/replicates/effects-given-events.js";
import { addComponentMeans, drawEffects } from "../residuals/simulate.js";

const STEPS = 30;
/** Draws of b, over all subjects. They leave an error of about 0.002 in a probability. */
const DRAWS = 12_000;

/** Each subject's expected contribution, in each step of time, to the numbers at risk and of events, averaged over b and given entry. */
export interface ExpectedCounts {
  times: Float64Array;
  /** The probability of being at risk as the step begins. */
  atRisk: Float64Array;
  /** For each cause, the probability of having that event within the step. */
  events: Float64Array[];
}

export function expectedCounts(fit: JointFit): ExpectedCounts {
  const { design } = fit;
  const { entry, stop, coding } = design;
  const parameters = jointParametersOf(fit);
  const end = stop.reduce((most, time) => Math.max(most, time));
  const times = Float64Array.from({ length: STEPS + 1 }, (_, k) => (end * k) / STEPS);
  const cells = new Float64Array(stop.length * STEPS);
  const hazardOf = integratedHazard(design, parameters, {
    subjects: Int32Array.from(cells, (_, cell) => Math.floor(cell / STEPS)),
    from: cells.map((_, cell) => times[cell % STEPS]),
    to: cells.map((_, cell) => times[(cell % STEPS) + 1]),
  });
  const each = 2 * Math.ceil(DRAWS / (2 * stop.length));
  const drawn = drawEffects(jointFactor(parameters), (each * stop.length) / 2, seededRandom(coding.options.seed, 2));
  // Each draw is used with its mirror image, which cancels most of the error.
  const pair = [drawn, { ...drawn, values: drawn.values.map((value) => -value) }];
  for (const half of pair) addComponentMeans(half, parameters.markers[0], seededRandom(coding.options.seed, 3));
  const [atRisk, events] = [cells.slice(), coding.causes.map(() => cells.slice())];
  const hazards = new Float64Array(events.length);
  for (let subject = 0; subject < stop.length; subject++) {
    const first = subject * STEPS;
    for (let draw = 0; draw < each; draw++) {
      for (let cell = first, survival = 1; cell < first + STEPS && survival > 1e-9; cell++) {
        let total = 0;
        for (let c = 0; c < hazards.length; c++) {
          hazards[c] = Math.min(50, hazardOf(cell, c, pair[draw % 2], (subject * each + draw) >> 1));
          total += hazards[c];
        }
        const staying = Math.exp(-total);
        atRisk[cell] += survival;
        for (let c = 0; c < hazards.length && total > 0; c++)
          events[c][cell] += (survival * (1 - staying) * hazards[c]) / total;
        survival *= staying;
      }
    }
    const entered = entry ? Math.min(STEPS - 1, Math.floor((STEPS * entry[subject]) / end)) : 0;
    const mass = atRisk[first + entered] || 1;
    for (const counts of [atRisk, ...events]) {
      for (let step = 0; step < STEPS; step++) counts[first + step] *= step < entered ? 0 : 1 / mass;
    }
  }
  return { times, atRisk, events };
}

/** What the Aalen–Johansen estimate would be with the expected numbers at risk and of events. */
export function expectedIncidence({ atRisk, events }: ExpectedCounts, members: number[], wanted: number): number[] {
  const risks = [0];
  for (let step = 0, survival = 1; step < STEPS; step++) {
    const total = (counts: Float64Array) => members.reduce((sum, subject) => sum + counts[subject * STEPS + step], 0);
    const exposed = total(atRisk) || 1;
    const hazards = events.map((counts) => total(counts) / exposed);
    risks.push(risks[step] + survival * hazards[wanted]);
    survival *= 1 - hazards.reduce((sum, hazard) => sum + hazard);
  }
  return risks;
}
