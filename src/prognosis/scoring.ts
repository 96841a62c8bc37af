import { links } from "../families/links.js";
import { criticalValue } from "../numeric/distributions.js";
import { dot, take } from "../numeric/matrix.js";
import { mean, sum } from "../numeric/summary.js";
import { linkInterval } from "../prediction/predict.js";
import { type CensoringWeights, censoringWeights, type LandmarkOutcomes } from "./censoring.js";

/** An estimate with a Wald interval on the logit scale. The predicted risks count as fixed. */
export interface Score {
  estimate: number;
  se: number;
  lower: number;
  upper: number;
}

/** Subjects with similar predicted risks. */
export interface RiskGroup {
  subjects: number;
  /** Of this cause, by the horizon. */
  events: number;
  /** The mean predicted risk. */
  predicted: number;
  /** The Aalen–Johansen estimate, which is Kaplan–Meier's for one cause; NaN if follow-up ends before the horizon. */
  observed: number;
  lower: number;
  upper: number;
}

export interface Scores {
  /** The chance that a subject with the event by the horizon has a higher risk than one without. NaN without both. */
  auc: Score;
  /** The mean squared difference between the event's indicator and its risk. */
  brier: Score;
  /** The Brier score of giving every subject the observed overall risk. */
  brierNull: number;
  overall: RiskGroup;
  /** From the lowest predicted risk to the highest. */
  calibration: RiskGroup[];
}

interface ScoreSettings {
  cause: number;
  horizon: number;
  groups: number;
  level: number;
}

function score(estimate: number, se: number, level: number): Score {
  const [lower, upper] = linkInterval(links.logit, estimate, criticalValue(level) * se);
  return { estimate, se, lower, upper };
}

function weightedMean(values: Float64Array, { weights, standardError }: CensoringWeights, level: number): Score {
  const shares = values.map((value, i) => (weights[i] * value) / values.length);
  return score(Math.min(1, sum(shares)), standardError(shares), level);
}

/** The subjects in runs of equal risk, lowest first. */
function runsOf(risks: Float64Array): Int32Array[] {
  const order = Int32Array.from(risks.keys()).sort((a, b) => risks[a] - risks[b]);
  const runs: Int32Array[] = [];
  for (let from = 0, to = 1; from < order.length; to++) {
    if (to < order.length && risks[order[to]] === risks[order[from]]) continue;
    runs.push(order.subarray(from, to));
    from = to;
  }
  return runs;
}

/** Σ wᵢ wⱼ [rᵢ > rⱼ] / Σ wᵢ wⱼ over cases i and controls j, a tie counting half. */
function areaUnderCurve(runs: Int32Array[], isCase: Float64Array, censoring: CensoringWeights, level: number): Score {
  const cases = censoring.weights.map((weight, i) => weight * isCase[i]);
  const controls = censoring.weights.map((weight, i) => weight - cases[i]);
  const [allCases, allControls] = [sum(cases), sum(controls)];
  // The share of the other kind with which each subject is in the right order.
  const placements = new Float64Array(isCase.length);
  let [casesBelow, controlsBelow] = [0, 0];
  for (const run of runs) {
    const [tiedCases, tiedControls] = [sum(take(cases, run)), sum(take(controls, run))];
    for (const i of run) {
      placements[i] = isCase[i]
        ? (controlsBelow + tiedControls / 2) / allControls
        : 1 - (casesBelow + tiedCases / 2) / allCases;
    }
    casesBelow += tiedCases;
    controlsBelow += tiedControls;
  }
  const area = Math.min(1, dot(cases, placements) / allCases);
  const shares = placements.map((own, i) => (own - area) * (cases[i] / allCases + controls[i] / allControls));
  return score(area, censoring.standardError(shares), level);
}

/** Groups of about equal size. Equal risks stay together, so that the order of the subjects does not matter. */
function riskGroups(runs: Int32Array[], count: number, groups: number): number[][] {
  const members = Array.from({ length: groups }, (): number[] => []);
  let below = 0;
  for (const run of runs) {
    for (const i of run) members[Math.floor((groups * (below + run.length / 2)) / count)].push(i);
    below += run.length;
  }
  return members.filter((group) => group.length > 0);
}

/** How well `risks` foretell one cause by the horizon. A subject with another cause is a control. */
export function scoreRisks(risks: Float64Array, outcomes: LandmarkOutcomes, settings: ScoreSettings): Scores {
  const { stop, cause } = outcomes;
  const { horizon, groups, level } = settings;
  const isCase = stop.map((time, i) => Number(cause[i] === settings.cause && time <= horizon));
  const describe = (members: number[]): RiskGroup => {
    // Weighted within the group, the share of cases is its Aalen–Johansen estimate.
    const own = censoringWeights(
      { stop: take(stop, members), cause: Int32Array.from(members, (i) => cause[i]) },
      horizon,
    );
    const cases = take(isCase, members);
    const { estimate, lower, upper } = own.reachesHorizon
      ? weightedMean(cases, own, level)
      : score(Number.NaN, Number.NaN, level);
    const predicted = mean(take(risks, members));
    // With all alike a Wald interval has no width, so the exact binomial one of those whose state is known stands in.
    const bound = ((1 - level) / 2) ** (1 / own.weights.filter(Boolean).length);
    const group = { subjects: members.length, events: sum(cases), predicted, observed: estimate, lower, upper };
    if (estimate === 0) return { ...group, upper: 1 - bound };
    return estimate > 1 - 1e-9 ? { ...group, lower: bound, upper: 1 } : group;
  };
  const censoring = censoringWeights(outcomes, horizon);
  const runs = runsOf(risks);
  const overall = describe([...risks.keys()]);
  const errors = risks.map((risk, i) => (isCase[i] - risk) ** 2);
  return {
    auc: areaUnderCurve(runs, isCase, censoring, level),
    brier: weightedMean(errors, censoring, level),
    brierNull: overall.observed * (1 - overall.observed),
    overall,
    calibration: riskGroups(runs, risks.length, groups).map(describe),
  };
}
