import { type Control, checkpoint } from "../control.js";
import type { Cohort } from "../model/joint/design.js";
import type { JointParameters } from "../model/joint/parameters.js";
import { processesOf } from "../model/joint/processes.js";
import { type TimeRule, timeRule } from "../model/joint/time-rule.js";
import { batches } from "../numeric/columns.js";
import { criticalValue } from "../numeric/distributions.js";
import { type Matrix, take } from "../numeric/matrix.js";
import { sum } from "../numeric/summary.js";
import { jointPosteriors } from "../posterior/joint.js";
import type { Posteriors } from "../posterior/posteriors.js";
import { Incidence, linesOnRule, type Outlook, outlookOf } from "./incidence.js";
import type { Patients } from "./patients.js";
import { type Prognosis, type Schedule, timeAt } from "./request.js";
import { parametersAt, parameterVariances, skewedQuantile } from "./uncertainty.js";

/** For each patient, and within that each time: the quantities of an `Outlook`. */
export interface Risks {
  estimate: Float64Array;
  /** Zero unless a level was given. */
  lower: Float64Array;
  upper: Float64Array;
}

/** Times as many points in time as a fit has. */
const FINENESS = 2;
/** The corners of a tensor grid hold most of its nodes, and nothing that shows in a probability. */
const NEGLIGIBLE = 1e-9;
/** Intervals of time in one batch, counting what a patient's past costs as ten. */
const BATCH = 40_000;

/** From each patient's `from` to its first time, from there to the next, and so on. */
function ruleAhead(cohort: Cohort, subjects: Int32Array, starts: Float64Array, schedule: Schedule): TimeRule {
  const { length } = schedule.times;
  const owner = (i: number) => Math.floor(i / length);
  const to = new Float64Array(subjects.length * length).map((_, i) => timeAt(schedule, starts[owner(i)], i % length));
  const from = to.map((_, i) => (i % length ? to[i - 1] : starts[owner(i)]));
  return timeRule(
    cohort,
    { subjects: Int32Array.from(to, (_, i) => subjects[owner(i)]), from, to },
    FINENESS,
    processesOf(cohort.coding),
  );
}

/** Whether entry i of `Incidence.totals` is a risk, and not a cumulative hazard or a count. */
const isRisk = ({ risks, width }: Outlook, i: number): boolean => i % width > 0 && i % width <= risks;

/** One of those totals on a scale where it is nearly linear in b and the parameters: a risk's logit, or else the logarithm. */
function transformed(total: number, isRisk: boolean): number {
  return Math.log(Math.max(1e-300, isRisk ? total / Math.max(1 - total, 1e-16) : Math.min(total, 1e300)));
}

class Batch {
  private readonly rule: TimeRule;
  private readonly incidence: Incidence;
  private readonly posteriors: Posteriors<JointParameters>;
  private readonly linesAt: (parameters: JointParameters) => Matrix[];
  private readonly count: number;
  private readonly outlook: Outlook;

  constructor(
    private readonly model: Prognosis,
    { cohort, subjects, from }: Omit<Patients, "places">,
    private readonly schedule: Schedule,
  ) {
    this.count = subjects.length;
    this.outlook = outlookOf(model.coding);
    this.rule = ruleAhead(cohort, subjects, from, schedule);
    this.incidence = new Incidence(this.rule, this.outlook, schedule.times.length);
    this.posteriors = jointPosteriors(cohort, { subjects, eventFree: from });
    this.linesAt = linesOnRule(cohort, this.rule);
  }

  /** Writes the posterior means. If `withMoments`, returns the first three moments of each on its own scale. */
  average(estimate: Float64Array, withMoments: boolean): Float64Array {
    const { incidence, posteriors, rule, outlook } = this;
    const { width, risks } = outlook;
    const { totals } = incidence;
    const parameters = parametersAt(this.model);
    const lines = this.linesAt(parameters);
    const moments = new Float64Array(withMoments ? 3 * estimate.length : 0);
    const run = this.schedule.times.length;
    posteriors.set(parameters);
    for (let query = 0, at = 0; query < this.count; query++, at += totals.length) {
      const [first, end] = [rule.starts[query * run], rule.starts[(query + 1) * run]];
      const ahead = lines.map(({ columns, values }) => ({
        rows: end - first,
        columns,
        values: values.subarray(first * columns, end * columns),
      }));
      const { effects, weights } = posteriors.nodes(query, ahead);
      const kept = weights.reduce((total, weight) => total + (weight < NEGLIGIBLE ? 0 : weight), 0);
      for (let k = 0; k < weights.length; k++) {
        if (weights[k] < NEGLIGIBLE) continue;
        const weight = weights[k] / kept;
        incidence.integrate(query, lines, effects.values, k * effects.columns);
        for (let i = 0; i < totals.length; i++) {
          const isHazard = i % width === 0;
          estimate[at + i] += weight * (isHazard ? Math.exp(-totals[i]) : totals[i]);
          if (!withMoments) continue;
          const x = transformed(totals[i], isRisk(outlook, i));
          moments[3 * (at + i)] += weight * x;
          moments[3 * (at + i) + 1] += weight * x * x;
          moments[3 * (at + i) + 2] += weight * x * x * x;
        }
      }
      // Rounding in the weights must not leave a probability above 1, or a certain survival below it.
      for (let i = at; i < at + totals.length; i += width) {
        const own = estimate.subarray(i, i + 1 + risks);
        const total = sum(own);
        for (let c = 0; c <= risks; c++) own[c] /= total;
      }
    }
    return moments;
  }

  /** What the parameters' uncertainty adds on that scale, at each patient's most likely effects. */
  variances(): Float64Array {
    const { incidence, posteriors, outlook, count } = this;
    const { totals } = incidence;
    return parameterVariances(this.model, posteriors, (parameters) => {
      const lines = this.linesAt(parameters);
      const values = new Float64Array(count * totals.length);
      for (let query = 0, at = 0; query < count; query++) {
        incidence.integrate(query, lines, posteriors.moments(query, "mode").estimate, 0);
        for (let i = 0; i < totals.length; i++) values[at++] = transformed(totals[i], isRisk(outlook, i));
      }
      return values;
    });
  }
}

/**
 * P(T > t) and each cause's P(T ≤ t), given the visits and T > `from`, at times that ascend from there. With a `level`,
 * the intervals are for the patient's own probability: they allow for its unknown effects and for the parameters.
 */
export async function predictRisks(
  model: Prognosis,
  { cohort, subjects, from }: Patients,
  schedule: Schedule,
  settings: Control & { level?: number } = {},
): Promise<Risks> {
  const { level } = settings;
  const outlook = outlookOf(model.coding);
  const { width } = outlook;
  const each = schedule.times.length * width;
  const column = () => new Float64Array(subjects.length * each);
  const [estimate, lower, upper] = [column(), column(), column()];
  for (const some of batches(subjects.length, Math.ceil(BATCH / (10 + schedule.times.length)))) {
    await checkpoint(settings, { task: "Predicting", done: some[0], total: subjects.length });
    const batch = new Batch(
      model,
      { cohort, subjects: some.map((i) => subjects[i]), from: take(from, some) },
      schedule,
    );
    const first = some[0] * each;
    const moments = batch.average(estimate.subarray(first, first + some.length * each), level !== undefined);
    if (level === undefined) continue;
    const z = criticalValue(level);
    batch.variances().forEach((added, i) => {
      const [mean, second, third] = moments.subarray(3 * i, 3 * i + 3);
      const variance = Math.max(0, second - mean * mean);
      const ends = [-z, z].map((score) => {
        const end = Math.exp(
          skewedQuantile(mean, variance + added, third - mean * (3 * variance + mean * mean), score),
        );
        if (i % width === 0) return Math.exp(-end);
        return estimate[first + i] && (isRisk(outlook, i) ? 1 / (1 + 1 / end) : end);
      });
      // The mean of a probability that is nearly certain can lie outside its central interval.
      lower[first + i] = Math.min(estimate[first + i], ...ends);
      upper[first + i] = Math.max(estimate[first + i], ...ends);
    });
  }
  return { estimate, lower, upper };
}
