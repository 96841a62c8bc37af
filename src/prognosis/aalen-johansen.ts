import { links } from "../families/links.js";
import { criticalValue } from "../numeric/distributions.js";
import { linkInterval } from "../prediction/predict.js";

/** How each subject's follow-up began and ended. A cause of −1 is censoring. */
export interface FollowUp {
  entry?: Float64Array;
  stop: Float64Array;
  cause: Int32Array;
}

export interface IncidenceCurve {
  times: number[];
  risks: number[];
  lower: number[];
  upper: number[];
}

/**
 * The Aalen–Johansen estimate of one cause's cumulative incidence, which for a single cause is 1 − Kaplan–Meier.
 * Its variance is the delta method's on multinomial steps, which is then Greenwood's.
 */
export function aalenJohansen({ entry, stop, cause }: FollowUp, members: number[], wanted: number): IncidenceCurve {
  const leaving = members.toSorted((a, b) => stop[a] - stop[b]);
  const entries = Float64Array.from(members, (i) => entry?.[i] ?? Number.NEGATIVE_INFINITY).sort();
  const curve: IncidenceCurve = { times: [Math.max(0, entries[0])], risks: [0], lower: [0], upper: [0] };
  const critical = criticalValue(0.95);
  let [survival, risk, entered] = [1, 0, 0];
  let [riskVariance, survivalVariance, covariance] = [0, 0, 0];
  for (let from = 0, to = 0; from < leaving.length; from = to) {
    const time = stop[leaving[from]];
    while (entries[entered] < time) entered++;
    let [own, any] = [0, 0];
    for (; stop[leaving[to]] === time; to++) {
      if (cause[leaving[to]] === wanted) own++;
      if (cause[leaving[to]] >= 0) any++;
    }
    const atRisk = entered - from;
    const [hazard, staying] = [own / atRisk, 1 - any / atRisk];
    const scale = survival ** 2 / atRisk;
    riskVariance += 2 * hazard * covariance + hazard ** 2 * survivalVariance + scale * hazard * (1 - hazard);
    covariance = staying * (covariance + hazard * survivalVariance - scale * hazard);
    survivalVariance = staying ** 2 * survivalVariance + scale * staying * (1 - staying);
    risk = Math.min(1, risk + survival * hazard);
    survival *= staying;
    if (own === 0 && to < leaving.length) continue;
    const [lower, upper] = linkInterval(links.cloglog, risk, critical * Math.sqrt(Math.max(0, riskVariance)));
    curve.times.push(time);
    curve.risks.push(risk);
    curve.lower.push(lower);
    curve.upper.push(upper);
  }
  return curve;
}
