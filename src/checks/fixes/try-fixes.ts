import { designsOf } from "../../inference/fits.js";
import { isClearOf } from "../assessment.js";
import type { Finding, ModelOptions } from "../diagnosis.js";
import {
  type Explanation,
  GENERAL,
  isSameSubject,
  OF_COVARIANCE,
  OMNIBUS,
  type Remedy,
  type TestResult,
} from "../test-result.js";
import { type Trial, type Trials, UNTRIED } from "./trials.js";

/** A flagged test, with what its fix does. */
export interface FlaggedTest {
  result: TestResult;
  explanation: Explanation;
  fix?: ModelOptions;
  /** The fit of `fix`. Absent if that is offered untried. */
  trial?: Trial;
  remains?: Finding["remains"];
  /** How far its fix lowers AIC. Absent unless the fix is its own, was fitted, and changes the likelihood. */
  gain?: number;
  /** The most that any of its remedies gained, whether or not it was chosen. */
  mostGain?: number;
  /** The other flagged tests that go when the fix is fitted. */
  clears: TestResult[];
}

/**
 * One fix is far better than another if it gains half as much again, plus 10. A difference of 10 in AIC leaves the
 * worse model almost no support (Burnham and Anderson 2002).
 */
export const farBetterThan = (gain: number): number => 1.5 * gain + 10;

/**
 * A fix that leaves its flag is still offered if it is far better than no fix. The remedies of a `GENERAL` check may gain
 * by mending something else, so they must also leave at most this much of its χ².
 */
const MOST_LEFT = 0.7;
/** A fix that leaves its test's p above this needs no successor. */
const SETTLED = 0.02;
/** A flag shares the fix of one that is this many times as strong and clears it. Its own remedies could hardly win. */
const MUCH_STRONGER = 3;
/** Past this `work`, the fix of a fault that is too small to matter is not fitted. */
const CHEAP = 5000;
/** With fewer clusters, robust standard errors are too noisy to recommend. */
const FEWEST_FOR_ROBUST = 10;

/** What a fitted remedy does to its own flag. */
interface Outcome {
  trial: Trial;
  clears: boolean;
  helps: boolean;
  /** Whether the check could run on it. */
  isChecked: boolean;
  p: number;
}

async function outcomeOf(trial: Trial, result: TestResult): Promise<Outcome> {
  const assessment = await trial.assessment();
  const after = assessment.results.find((other) => isSameSubject(other, result));
  const isWeaker = !GENERAL.includes(result.check) || (after?.strength ?? 0) <= MOST_LEFT * result.strength;
  const helps = after ? trial.gain >= farBetterThan(0) && isWeaker : trial.gain > 0;
  return { trial, clears: isClearOf(assessment, result), helps, isChecked: after !== undefined, p: after?.p ?? 1 };
}

/** The remedy that clears the flag, unless one that only weakens it fits far better. */
function bestOutcome(outcomes: Outcome[], rivals = false): Outcome | undefined {
  const byGain = outcomes.toSorted((a, b) => b.trial.gain - a.trial.gain);
  const clearing = byGain.filter(({ clears }) => clears);
  const [best] = rivals ? clearing : clearing.sort((a, b) => b.p - a.p);
  const helping = byGain.find(({ helps }) => helps);
  return helping && (!best || helping.trial.gain > farBetterThan(best.trial.gain)) ? helping : best;
}

/** The remedies in the batches that are fitted together. A batch is reached only if those before it leave the flag. */
function batchesOf({ remedies, rivals }: TestResult): Remedy[][] {
  const all = remedies?.() ?? [];
  if (!rivals) return all.map((remedy) => [remedy]);
  return [all.filter(({ isFallback }) => !isFallback), all.filter(({ isFallback }) => isFallback)];
}

/** Fits a flag's remedies, and chooses one. The first that could not be fitted is kept, to be offered untried. */
async function chooseFix(trials: Trials, result: TestResult, mayFit: boolean) {
  const outcomes: Outcome[] = [];
  let untried: ModelOptions | undefined;
  for (const batch of batchesOf(result)) {
    const fitted: Trial[] = [];
    for (const remedy of batch) {
      const options = trials.primary.optionsWith(remedy, result.marker);
      const trial = await trials.of(options, remedy.logJacobian, mayFit);
      if (trial === UNTRIED) untried ??= options;
      else if (trial && !(trial.gain < 0)) fitted.push(trial);
      if (untried && !mayFit) break;
    }
    // Rivals are checked from the best fitting down, so that most need no checks of their own.
    for (const trial of fitted.sort((a, b) => b.gain - a.gain)) {
      outcomes.push(await outcomeOf(trial, result));
      if (outcomes.at(-1)?.clears) break;
    }
    // A remedy that is still to be fitted comes before those after it, unless one of its own batch will do.
    if (untried || outcomes.some(({ clears, p }) => clears && (result.rivals || p > SETTLED))) break;
  }
  const mostGain = Math.max(0, ...outcomes.map(({ trial }) => trial.gain || 0));
  return { best: bestOutcome(outcomes, result.rivals), untried, mostGain };
}

/** The last resort for a fault in how the rows vary: the same model, with standard errors that do not rely on that. */
async function guardWithRobustErrors(trials: Trials, flag: FlaggedTest): Promise<void> {
  const { check, submodel } = flag.result;
  const [{ groups, coding }] = designsOf(trials.primary.fit);
  if (submodel || ![...OF_COVARIANCE, ...GENERAL, "proportional-odds"].includes(check)) return;
  if (coding.options.se === "robust") {
    flag.explanation.advice = "The robust standard errors allow for this. Prediction intervals do not.";
    return;
  }
  if (groups.some(({ levels }) => levels.length < FEWEST_FOR_ROBUST)) return;
  const fix = trials.primary.optionsWith({ change: { se: "robust", df: undefined } });
  const trial = await trials.of(fix);
  if (trial) Object.assign(flag, { fix, remains: "flagged", trial: trial === UNTRIED ? undefined : trial });
}

/** Fits the remedies of the flagged tests, the strongest first, as the user would. */
async function fixEach(trials: Trials, flagged: TestResult[]): Promise<FlaggedTest[]> {
  const flags: FlaggedTest[] = [];
  const turn = ({ fundamental, check }: TestResult) => (fundamental ? 0 : check === OMNIBUS ? 2 : 1);
  for (const result of flagged.toSorted((a, b) => turn(a) - turn(b))) {
    const flag: FlaggedTest = { result, explanation: result.explain(), clears: [] };
    const stronger = flags.filter(
      ({ result: other }) =>
        turn(other) < turn(result) || (other.strength > MUCH_STRONGER * result.strength && other.yieldsTo !== result),
    );
    flags.push(flag);
    if (stronger.some(({ clears }) => clears.includes(result))) continue;
    const mayFit = !flag.explanation.effect?.negligible || trials.primary.work <= CHEAP;
    const { best, untried, mostGain } = await chooseFix(trials, result, mayFit);
    Object.assign(flag, { fix: best?.trial.options ?? untried, mostGain });
    if (!best) continue;
    const { trial } = best;
    const assessment = await trial.assessment();
    flag.trial = trial;
    if (!best.clears) flag.remains = best.isChecked ? "flagged" : "unchecked";
    flag.gain = Number.isFinite(trial.gain) ? trial.gain : undefined;
    flag.clears = flagged.filter((other) => other !== result && isClearOf(assessment, other));
    flag.explanation = result.explain(trial.examination.responseOf(result.marker));
  }
  return flags;
}

/** Finds a fix for each flagged test. */
export async function tryFixes(trials: Trials, flagged: TestResult[]): Promise<FlaggedTest[]> {
  // The quick remedies are fitted first, so that a slow one cannot take the time of them all.
  trials.allowsSlow = false;
  await fixEach(trials, flagged);
  trials.allowsSlow = true;
  const flags = await fixEach(trials, flagged);
  for (const flag of flags.filter(({ trial }) => !trial)) {
    const other = flags.find(({ clears }) => clears.includes(flag.result));
    if (other) Object.assign(flag, { fix: other.fix, trial: other.trial });
    else if (!flag.fix) await guardWithRobustErrors(trials, flag);
  }
  return flags;
}
