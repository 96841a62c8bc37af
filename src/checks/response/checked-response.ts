import { errorDesign, errorVariances } from "../../covariance/error-design.js";
import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import { primaryGroup } from "../../model/clusters.js";
import type { Design } from "../../model/design.js";
import type { Parameters } from "../../model/parameters.js";
import { mean } from "../../numeric/summary.js";
import { CovarianceTests } from "../score-tests/covariance-test.js";
import type { Conditions } from "../score-tests/linear-predictor.js";
import { WorkingModel } from "../score-tests/working-model.js";
import { type Covariate, covariatesOf, frameOf, variesWithin } from "./covariates.js";
import { type RowMoments, rowMoments } from "./row-moments.js";
import { timeOf } from "./time.js";

/** One response under examination: a mixed model's, or a marker of a joint model. What checks share is made once. */
export class CheckedResponse {
  readonly family: Family;
  readonly variables: Covariate[];
  readonly time: Covariate | undefined;
  /** The finest grouping factor. */
  readonly primary: number;
  private readonly workingModels: WorkingModel[] = [];
  private readonly tests: CovarianceTests[] = [];
  private moments: RowMoments | undefined;

  constructor(
    readonly design: Design,
    readonly parameters: Parameters,
    private readonly conditions: Omit<Conditions, "time"> = {},
  ) {
    this.family = chooseFamily(design.coding.options);
    this.primary = primaryGroup(design);
    this.variables = covariatesOf(
      frameOf(design),
      design.coding.fixed,
      design.coding.groups.flatMap(({ parts }) => parts),
    );
    // A factor with a level for each row orders nothing, so time runs within the finest of the others.
    const repeated = design.groups.filter(({ levels }) => levels.length < design.y.length);
    const finest = repeated.sort((a, b) => b.levels.length - a.levels.length)[0];
    const time = timeOf(design, this.variables, finest ?? design.groups[this.primary]);
    this.time = time;
    if (time && !this.variables.some(({ name }) => name === time.name) && (design.time || design.serial))
      this.variables.push(time);
  }

  get formula(): string {
    return this.design.coding.options.formula;
  }

  /** Whether the family gives the distribution of each row: a prior weight does not, outside two families. */
  get hasDistribution(): boolean {
    return !this.design.weights || this.family.name === "gaussian" || this.family.name === "binomial";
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
  rowMoments(): RowMoments {
    this.moments ??= rowMoments(this.workingModel());
    return this.moments;
  }

  /** The coarsest grouping factor within which these values are constant, if there is one. */
  levelOf(values: Float64Array): number | undefined {
    const { groups, y } = this.design;
    return [...groups.keys()]
      .sort((a, b) => groups[a].levels.length - groups[b].levels.length)
      .find((g) => groups[g].levels.length < y.length && !variesWithin(values, groups[g]));
  }

  /** The scale of the linear predictor, in words. */
  get scale(): string {
    const { label } = this.design.coding.response;
    const scales = {
      identity: `in ${label}`,
      log: "in the log of the mean",
      logit: this.family.name === "binomial" ? "in log-odds" : "on the logit scale",
      probit: "on the probit scale",
      cloglog: "on the complementary log-log scale",
    };
    return scales[this.family.link.name];
  }

  /** Whether a change of this size in the linear predictor is under a twentieth of the errors' SD, or of 1. */
  isNegligible(change: number): boolean {
    if (this.family.name !== "gaussian") return Math.abs(change) < 0.05 * (this.family.discrete ? 1 : 0.5);
    const variances = errorVariances(errorDesign(this.design), this.parameters);
    return change ** 2 < 0.05 ** 2 * mean(variances);
  }
}
