import type { Cohort, JointDesign } from "../../model/joint/design.js";
import { hazardRows, logHazards } from "../../model/joint/hazard-rows.js";
import { type JointParameters, jointFactor } from "../../model/joint/parameters.js";
import { type Intervals, type TimeRule, timeRule } from "../../model/joint/time-rule.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";
import type { Random } from "../../numeric/random.js";
import { everySubject } from "../joint-subjects.js";
import { drawEffects } from "../simulate.js";

/** Σ wⱼ h(tⱼ | b) over one interval of a rule, for one cause, with b a row of `effects`. */
export type HazardSum = (interval: number, cause: number, effects: Matrix, row: number) => number;

function hazardSum(cohort: Cohort, parameters: JointParameters, rule: Omit<TimeRule, "sizes">): HazardSum {
  const { starts, weights } = rule;
  const rows = hazardRows(cohort, rule);
  const lines = parameters.causes.map((_, cause) => logHazards(rows, parameters, cause).values);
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
export const integratedHazard = (cohort: Cohort, parameters: JointParameters, intervals: Intervals): HazardSum =>
  hazardSum(cohort, parameters, timeRule(cohort, intervals));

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
  const { stop, cause } = design;
  const subjects = everySubject(design);
  const exposure = integratedHazard(design, parameters, { subjects, to: stop });
  const starts = Int32Array.from({ length: stop.length + 1 }, (_, subject) => subject);
  const atEnd = hazardSum(design, parameters, { subjects, times: stop, starts, weights: stop.map(() => 1) });
  const stock = drawEffects(jointFactor(parameters), STOCK, random);
  const { columns } = stock;
  const draws = Array.from({ length: count }, () => zeros(subjects.length, columns));
  const [logs, cumulative] = [new Float64Array(POOL), new Float64Array(POOL)];
  for (const subject of subjects) {
    const first = Math.floor(random.uniform() * (STOCK - POOL));
    for (let k = 0; k < POOL; k++) {
      logs[k] = cause[subject] < 0 ? 0 : Math.log(atEnd(subject, cause[subject], stock, first + k));
      for (let c = 0; c < parameters.causes.length; c++) logs[k] -= exposure(subject, c, stock, first + k);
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
