import { checkpoint } from "../../control.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import type { MixedCoding } from "../../model/design.js";
import { isLinear } from "../../model/effects.js";
import { componentCount } from "../../model/mixture.js";
import { sum } from "../../numeric/summary.js";
import { type Assessment, assess } from "../assessment.js";
import type { ModelOptions } from "../diagnosis.js";
import type { Examination, PreparedModel } from "../examination.js";
import { LATE, type TimeLimit, unlessRefused } from "../time-limit.js";
import { isPlausible } from "./plausible.js";

/** Another model that was fitted to the same data, converged, and has sensible estimates. */
export interface Trial {
  options: ModelOptions;
  examination: Examination;
  /** How far AIC falls. NaN where there is no likelihood to compare with. */
  gain: number;
  /** Its own checks, as `diagnose()` of it would judge them. They are run when they are first asked for. */
  assessment(): Promise<Assessment>;
}

/** The model is a valid one, but was not fitted. */
export const UNTRIED = Symbol("untried");

/** To keep `diagnose()` fast, large models try fewer fixes: at most this many, and this much `work` in all. */
const MOST_REFITS = 24;
const MOST_WORK = 1.2e6;

const isLaplace = ({ integration }: Fit): boolean => integration.description.startsWith("Laplace");
const isExact = ({ integration }: Fit): boolean => integration.description === "exact";

/** The number of effects that must be integrated by quadrature, for each normal of their distribution. */
const integrationCost = (codings: MixedCoding[]): number =>
  sum(
    codings.map((coding) =>
      isLinear(coding) ? 0 : componentCount(coding) * sum(coding.groups.map(({ names }) => names.length)),
    ),
  );

/** The refits of one diagnosis. Each model is fitted once, however many flags propose it. */
export class Trials {
  private readonly made = new Map<string, Trial | undefined | typeof UNTRIED>();
  private readonly byLaplace = new Map<Examination, Examination | undefined | typeof LATE>();
  private readonly ownCost: number;
  private left: number;
  /** Whether a model that takes more integration than the user's may be fitted now. */
  allowsSlow = true;

  constructor(
    readonly primary: Examination,
    readonly limit: TimeLimit,
    isRationed = true,
  ) {
    this.ownCost = integrationCost(designsOf(primary.fit).map(({ coding }) => coding));
    this.left = isRationed ? Math.min(MOST_REFITS, Math.floor(MOST_WORK / primary.work)) : Number.POSITIVE_INFINITY;
  }

  /** Undefined if the model is refused, does not converge, or has absurd estimates. */
  async of(options: ModelOptions, logJacobian = 0, mayFit = true): Promise<Trial | undefined | typeof UNTRIED> {
    const key = JSON.stringify(
      Object.entries(options)
        .filter(([, value]) => value !== undefined)
        .sort(),
    );
    if (this.made.has(key)) return this.made.get(key);
    const prepared = await unlessRefused(() => this.primary.prepare(options));
    const isSlow = prepared && integrationCost(prepared.codings) > this.ownCost;
    if (prepared && (!mayFit || this.left < 1 || (isSlow && !this.allowsSlow))) return UNTRIED;
    const trial = prepared && (await this.attempt(options, prepared, logJacobian));
    // One slow model that runs out of time shows that the others would.
    if (trial === UNTRIED && isSlow) this.allowsSlow = false;
    this.made.set(key, trial);
    return trial;
  }

  private async attempt(options: ModelOptions, prepared: PreparedModel, logJacobian: number) {
    const { primary, limit } = this;
    this.left--;
    await checkpoint(limit.control, { task: "Trying a fix", done: this.made.size });
    const examination = await limit.attempt(prepared.fit);
    if (examination === LATE) return UNTRIED;
    if (!examination?.fit.converged || !isPlausible(examination.fit, primary.fit)) return undefined;
    const added = examination.fit.parameterCount - primary.fit.parameterCount;
    const gain = 2 * ((await this.rise(examination)) + logJacobian - added);
    let assessment: Promise<Assessment> | undefined;
    return { options, examination, gain, assessment: () => (assessment ??= assess(examination, limit)) };
  }

  /** The rise in log-likelihood. If one model had to be fitted by Laplace's approximation, both are compared by it. */
  private async rise(other: Examination): Promise<number> {
    const pair = [this.primary, other];
    if (pair.some(({ fit }) => isExact(fit)) || isLaplace(pair[0].fit) === isLaplace(pair[1].fit))
      return other.logLik() - this.primary.logLik();
    const values: number[] = [];
    for (const each of pair) {
      if (!this.byLaplace.has(each)) {
        const refit = isLaplace(each.fit) ? undefined : each.prepare(each.optionsWith({ change: { nodes: 1 } }));
        this.byLaplace.set(each, refit ? await this.limit.attempt(refit.fit) : each);
      }
      const same = this.byLaplace.get(each);
      values.push(same && same !== LATE && same.fit.converged ? same.logLik() : Number.NaN);
    }
    return values[1] - values[0];
  }
}
