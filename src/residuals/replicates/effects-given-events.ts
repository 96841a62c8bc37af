import type { Cohort, JointDesign } from "../../model/joint/design.js";
import { AT_RISK, exposureMoments } from "../../model/joint/exposure.js";
import { logHazards } from "../../model/joint/hazard-coefficients.js";
import { hazardRows } from "../../model/joint/hazard-rows.js";
import type { JointParameters } from "../../model/joint/parameters.js";
import { hazardsOf } from "../../model/joint/processes.js";
import { type TimeIntervals, type TimeRule, timeRule } from "../../model/joint/time-rule.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";
import type { Random } from "../../numeric/random.js";
import { everySubject } from "../joint-subjects.js";
import { drawJointEffects } from "../simulate.js";

/** Σ wⱼ h(tⱼ | b) over one interval of a rule, for one cause, with b a row of `effects`. */
export type HazardSum = (interval: number, cause: number, effects: Matrix, row: number) => number;

function hazardSum(cohort: Cohort, parameters: JointParameters, rule: Omit<TimeRule, "sizes">): HazardSum {
  const { starts, weights } = rule;
  const rows = hazardRows(cohort, rule);
  const lines = cohort.coding.causes.map((_, cause) => logHazards(rows, parameters, cause).values);
  return (interval, cause, { columns, values }, row) => {
    const line = lines[cause];
    let total = 0;
    for (let j = starts[interval]; j < starts[interval + 1]; j++) {
      let log = line[j * (columns + 1)];
      for (let a = 0; a < columns; a++) log += line[j * (columns + 1) + 1 + a] * values[row * columns + a];
      total += weights[j] * Math.exp(log);
    }
    return total;
  };
}

/** The cumulative hazard over each interval, coded once so that it can be evaluated at many b. */
export const integratedHazard = (cohort: Cohort, parameters: JointParameters, intervals: TimeIntervals): HazardSum =>
  hazardSum(cohort, parameters, timeRule(cohort, intervals));

/** log p(a subject's events and time at risk | b), with b a row of `effects`. */
function eventLogLikelihood(
  design: JointDesign,
  parameters: JointParameters,
): (subject: number, effects: Matrix, row: number) => number {
  const intervals = { subjects: everySubject(design), to: design.stop };
  const hazards = hazardsOf(design.coding).map(({ process, cause }, h) => {
    const moments = exposureMoments(design, process, intervals, design.cause, 1);
    return { ...moments, cause, lines: logHazards(hazardRows(design, moments, process), parameters, h).values };
  });
  return (subject, { columns, values }, row) => {
    let total = 0;
    for (const { starts, weights, events, cause, lines } of hazards) {
      for (let j = starts[subject]; j < starts[subject + 1]; j++) {
        let log = lines[j * (columns + 1)];
        for (let a = 0; a < columns; a++) log += lines[j * (columns + 1) + 1 + a] * values[row * columns + a];
        if (events[j] === AT_RISK) total -= weights[j] * Math.exp(log);
        else if (events[j] === cause) total += log;
      }
    }
    return total;
  };
}

/** The draws of b from N(0, D) that each subject chooses among. */
const POOL = 300;
/** Subjects take their pools from different parts of one stock, which spares drawing one for each. */
const STOCK = 20 * POOL;

/**
 * `count` sets of draws from p(b | how and when follow-up ended) ∝ φ(b; 0, D) h(T | b)^δ S(T | b), by importance
 * resampling. Markers simulated from them have the real visits and the dropout that the model implies.
 */
export function drawGivenEvents(
  design: JointDesign,
  parameters: JointParameters,
  count: number,
  random: Random,
): Matrix[] {
  const subjects = everySubject(design);
  const logLikelihood = eventLogLikelihood(design, parameters);
  const stock = drawJointEffects(parameters, STOCK, random);
  const { columns } = stock;
  const draws = Array.from({ length: count }, () => zeros(subjects.length, columns));
  const [logs, cumulative] = [new Float64Array(POOL), new Float64Array(POOL)];
  for (const subject of subjects) {
    const first = Math.floor(random.uniform() * (STOCK - POOL));
    for (let k = 0; k < POOL; k++) {
      logs[k] = logLikelihood(subject, stock, first + k);
      if (Number.isNaN(logs[k])) logs[k] = Number.NEGATIVE_INFINITY;
    }
    const most = Math.max(...logs);
    let total = 0;
    for (let k = 0; k < POOL; k++) cumulative[k] = total += Math.exp(logs[k] - most);
    for (const { values } of draws) {
      const target = random.uniform() * total;
      let k = 0;
      while (cumulative[k] < target) k++;
      for (let a = 0; a < columns; a++) values[subject * columns + a] = stock.values[(first + k) * columns + a];
    }
  }
  return draws;
}
