import { type Control, checkpoint } from "../../control.js";
import type { ModelOptions } from "../diagnosis.js";
import { type Examination, unlessRefused } from "../examination.js";
import { type Explanation, GENERAL, keyOf, type TestResult } from "../test-result.js";

/** A flagged result, with what its fix does. */
export interface FlaggedTest {
  result: TestResult;
  explanation: Explanation;
  fix?: ModelOptions;
  /** Twice the fix's gain in log-likelihood, less 2 for each parameter that it adds. Absent unless it was fitted. */
  gain?: number;
  /** The most that any of its remedies gained, whether or not it cleared the flag. */
  mostGain?: number;
  /** The other flagged results that go when the fix is fitted. */
  clears: TestResult[];
}

interface Trial {
  options: ModelOptions;
  gain: number;
  /** The p of each flagged result under the new model; 1 where it no longer applies. */
  after: Map<TestResult, number>;
  /** The result that it was fitted for, with its size as the new model estimates it. */
  owner: TestResult;
  explanation: Explanation;
}

/** The refits that a diagnosis may spend: at most this many, and this much `work` in all. */
const MOST_REFITS = 14;
const MOST_WORK = 1.2e6;
/**
 * Past this `work`, a weak flag that a much stronger one's fix clears shares that fix, and the fix of a fault that is
 * too small to matter is not fitted.
 */
const CHEAP = 5000;
/** A fix that leaves its check's p above this needs no successor. */
const SETTLED = 0.02;

/**
 * Fits the remedies of the flagged results, the strongest first, as the user would. A fix is offered only if it clears
 * its own flag; when the refits are spent or would tell nothing, the first remedy is offered untried.
 */
export async function tryFixes(
  examination: Examination,
  flagged: TestResult[],
  isFlagged: (result: TestResult, p: number) => boolean,
  control: Control,
): Promise<FlaggedTest[]> {
  const isSettled = flagged.every(
    ({ sure, check, remedies }) => sure || (GENERAL.includes(check) && !remedies?.().length),
  );
  const budget = isSettled ? 0 : Math.min(MOST_REFITS, Math.floor(MOST_WORK / examination.work));
  const wanted = new Set(flagged.map(({ check }) => check));
  const trials = new Map<string, Trial | undefined>();

  const attempt = async (options: ModelOptions, logJacobian: number, owner: TestResult): Promise<Trial | undefined> => {
    await checkpoint(control, { task: "Trying a fix", done: trials.size });
    return unlessRefused(async () => {
      const mended = await examination.refit(options, control);
      if (!mended.converged) return undefined;
      const again = new Map((await mended.runTests(control, wanted)).map((result) => [keyOf(result), result.p]));
      const added = mended.parameterCount - examination.parameterCount;
      return {
        options,
        gain: 2 * (mended.logLik + logJacobian - examination.logLik - added),
        after: new Map(flagged.map((result) => [result, again.get(keyOf(result)) ?? 1])),
        owner,
        explanation: owner.explain(mended.responseOf(owner)),
      };
    });
  };

  const flags: FlaggedTest[] = [];
  for (const result of flagged) {
    const explanation = result.explain();
    const stronger = flags.find(
      ({ result: other, clears }) => clears.includes(result) && other.strength > 3 * result.strength,
    );
    if (stronger && examination.work > CHEAP) {
      flags.push({ result, explanation, fix: stronger.fix, clears: [] });
      continue;
    }
    const allowed = explanation.effect?.negligible && examination.work > CHEAP ? 0 : budget;
    const own = ({ after }: Trial) => after.get(result) ?? 1;
    const fitted: Trial[] = [];
    let untried: ModelOptions | undefined;
    let mostGain = 0;
    for (const remedy of result.remedies?.() ?? []) {
      const options = examination.optionsWith(remedy, result);
      if (!options) continue;
      const key = JSON.stringify(options);
      if (!trials.has(key) && trials.size >= allowed) {
        untried ??= options;
        continue;
      }
      if (!trials.has(key)) trials.set(key, await attempt(options, remedy.logJacobian ?? 0, result));
      const trial = trials.get(key);
      if (!trial || trial.gain < 0) continue;
      mostGain = Math.max(mostGain, trial.gain);
      if (isFlagged(result, own(trial))) continue;
      fitted.push(trial);
      if (!result.rivals && own(trial) > SETTLED) break;
    }
    const [best] = fitted.sort((a, b) => (result.rivals && b.gain - a.gain) || own(b) - own(a));
    flags.push({
      result,
      explanation: best?.owner === result ? best.explanation : explanation,
      fix: best?.options ?? untried,
      gain: best && Number.isFinite(best.gain) ? best.gain : undefined,
      mostGain,
      clears: best ? flagged.filter((other) => other !== result && !isFlagged(other, best.after.get(other) ?? 1)) : [],
    });
  }
  return flags;
}
