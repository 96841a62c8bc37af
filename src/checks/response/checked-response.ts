import { errorDesign, errorVariances } from "../../covariance/error-design.js";
import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import { printName } from "../../formula/print.js";
import { primaryGroup } from "../../model/clusters.js";
import { AUXILIARY_NAMES, type Design } from "../../model/design.js";
import { hasNormalErrors, meanParts } from "../../model/effects.js";
import type { Parameters } from "../../model/parameters.js";
import { dot } from "../../numeric/matrix.js";
import { mean } from "../../numeric/summary.js";
import type { CheckSubject, NotRun } from "../diagnosis.js";
import { CovarianceTests } from "../score-tests/covariance-test.js";
import type { Conditions } from "../score-tests/linear-predictor.js";
import { WorkingModel } from "../score-tests/working-model.js";
import { notRunBecause } from "../test-result.js";
import { type Covariate, covariatesOf, frameOf, reads, variesWithin } from "./covariates.js";
import { type RowMoments, rowMoments } from "./row-moments.js";
import { timeOf } from "./time.js";

/** A twentieth of the errors' SD. On the scale of a link that SD is taken as 1, or as ½ for a continuous response. */
const NEGLIGIBLE = 0.05;

/** One response under examination: a mixed model's, or a marker of a joint model. What checks share is made once. */
export class CheckedResponse {
  readonly family: Family;
  readonly variables: Covariate[];
  readonly time: Covariate | undefined;
  /** The grouping factor that rows are sorted by. */
  readonly primary: number;
  /** The grouping factors with several rows in some cluster, and the one of them with the most levels. */
  readonly repeated: number[];
  readonly finest: number;
  /** The tests that the checks had to leave out. */
  readonly notRun: NotRun[] = [];
  private readonly workingModels: WorkingModel[] = [];
  private readonly tests: CovarianceTests[] = [];
  private readonly moments: RowMoments[] = [];

  constructor(
    readonly design: Design,
    readonly parameters: Parameters,
    private readonly conditions: Omit<Conditions, "time"> = {},
  ) {
    this.family = chooseFamily(design.coding.options);
    this.primary = primaryGroup(design);
    this.variables = covariatesOf(frameOf(design), design.coding.fixed, [
      ...design.coding.groups.flatMap(({ parts }) => parts),
      ...AUXILIARY_NAMES.flatMap((name) => design.coding[name] ?? []),
    ]);
    const sizes = design.groups.map(({ levels }) => levels.length);
    this.repeated = [...sizes.keys()].filter((group) => sizes[group] < design.y.length);
    this.finest = design.serial?.group ?? this.repeated.toSorted((a, b) => sizes[b] - sizes[a])[0] ?? this.primary;
    const time = timeOf(design, this.variables, design.groups[this.finest]);
    this.time = time;
    if (time && !this.variables.some(({ name }) => name === time.name) && (design.time || design.serial))
      this.variables.push(time);
  }

  get formula(): string {
    return this.design.coding.options.formula;
  }

  /** Whether the response is Gaussian given effects that only move its mean, so that every score has a closed form. */
  get isLinear(): boolean {
    return hasNormalErrors(this.design.coding);
  }

  /** Whether each row is a single trial. */
  get isBinary(): boolean {
    return this.family.trials === true && !this.design.weights;
  }

  /** Whether a continuous response has values with a probability of their own: zeros, or limits of detection. */
  get hasPointMass(): boolean {
    return Boolean(this.family.zeroModel ?? this.family.massAtZero ?? this.family.censored);
  }

  get spreadOption(): "variance" | "dispersion" {
    return this.family.dispersion?.option ?? "dispersion";
  }

  /** The formula of the variance or the dispersion, if there is one. */
  get spreadFormula(): string | undefined {
    return this.design.coding.options[this.spreadOption];
  }

  /** Records that a test cannot run, and returns the results that it therefore has. */
  skip(subject: CheckSubject, reason: string): [] {
    this.notRun.push(notRunBecause(subject, reason));
    return [];
  }

  /** A grouping factor as a formula writes it. */
  spellGroup(group: number): string {
    return this.design.coding.groups[group].columns.map(printName).join(":");
  }

  hasSlope(group: number, name: string): boolean {
    return reads(meanParts(this.design.coding.groups[group]), name);
  }

  /** Whether the family gives the distribution of each row: a prior weight does not, outside two families. */
  get hasDistribution(): boolean {
    return !this.design.weights || Boolean(this.family.units?.shifts ?? this.family.trials);
  }

  workingModel(group = this.primary): WorkingModel {
    this.workingModels[group] ??= new WorkingModel(this.design, this.parameters, group, {
      ...this.conditions,
      time: this.time?.values,
    });
    return this.workingModels[group];
  }

  covarianceTests(group = this.primary): CovarianceTests {
    this.tests[group] ??= new CovarianceTests(this.workingModel(group));
    return this.tests[group];
  }

  /** For a continuous response. */
  rowMoments(group = this.primary): RowMoments {
    this.moments[group] ??= rowMoments(this.workingModel(group));
    return this.moments[group];
  }

  /** The coarsest grouping factor within which all these columns are constant, if there is one. */
  levelOf(...columns: Float64Array[]): number | undefined {
    const { groups } = this.design;
    return this.repeated
      .toSorted((a, b) => groups[a].levels.length - groups[b].levels.length)
      .find((group) => columns.every((values) => !variesWithin(values, groups[group])));
  }

  /** The scale of the linear predictor, in words. */
  get scale(): string {
    const { label } = this.design.coding.response;
    const scales = {
      identity: `in ${label}`,
      log: "in the log of the mean",
      logit: this.family.discrete ? "in log-odds" : "on the logit scale",
      probit: "on the probit scale",
      cloglog: "on the complementary log-log scale",
    };
    return scales[this.family.link.name];
  }

  /** Whether a change of this size in the linear predictor is too small to matter beside the errors. */
  isNegligible(change: number): boolean {
    const { family, design, parameters } = this;
    if (family.link.name !== "identity") return Math.abs(change) < NEGLIGIBLE * (family.discrete ? 1 : 0.5);
    const { scales } = this.workingModel();
    const variance = scales
      ? scales.length / dot(scales, scales)
      : mean(errorVariances(errorDesign(design), parameters));
    return change ** 2 < NEGLIGIBLE ** 2 * variance;
  }
}
