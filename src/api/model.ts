import type { DiagnoseOptions, Diagnosis } from "../checks/diagnosis.js";
import type { Sensitivity, SensitivityOptions } from "../checks/sensitivity.js";
import { InputError } from "../errors.js";
import type { JointFit } from "../fit/joint/result.js";
import type { MixedFit } from "../fit/result.js";
import type {
  AverageOptions,
  Averages,
  CompareOptions,
  Comparison,
  IntervalOptions,
  Intervals,
  MarginalCoefficientOptions,
  MarginalCoefficients,
  TermTest,
  TermTestOptions,
} from "../inference/index.js";
import type { TablesOptions } from "../report/manuscript/options.js";
import type { ReportOptions } from "../report/options.js";

const inference = () => import("../inference/index.js");

/** A fit with the seconds that it took. */
export async function timed<Fit extends MixedFit | JointFit>(makeFit: () => Promise<Fit>): Promise<Fit> {
  const start = performance.now();
  return { ...(await makeFit()), seconds: (performance.now() - start) / 1000 };
}

/** What mixed and joint models both offer. The code behind each method is loaded when it is first called. */
export abstract class Model<Fit extends MixedFit | JointFit = MixedFit | JointFit> {
  /** `fit` is the library's own record, and may change in any release. */
  constructor(readonly fit: Fit) {}

  /** Tests aimed at one fault each, the most likely first, with the options of a model that mends it. */
  async diagnose(options?: DiagnoseOptions): Promise<Diagnosis> {
    return (await import("../checks/index.js")).diagnose(this.fit, options);
  }

  /** Follows the fixes of the findings until none helps, and compares the chosen coefficients along the way. */
  async sensitivity(options?: SensitivityOptions): Promise<Sensitivity> {
    return (await import("../checks/sensitivity.js")).sensitivity(this.fit, options);
  }

  /** The findings, estimates and plots, as the text of one self-contained HTML file. */
  async report(options?: ReportOptions): Promise<string> {
    return (await import("../report/index.js")).renderReport(this.fit, options);
  }

  /** Population-averaged means at chosen covariate values, with their differences and ratios. */
  async averages(options?: AverageOptions): Promise<Averages> {
    return (await inference()).averageMeans(this.fit, options);
  }

  /** The coefficients of the population's mean, as a GEE would estimate them, beside the model's own. */
  async marginalCoefficients(options?: MarginalCoefficientOptions): Promise<MarginalCoefficients> {
    return (await inference()).marginalCoefficients(this.fit, options);
  }

  /** The estimates and other results, as the bytes of a Word, Excel or CSV file. */
  async tables(options: TablesOptions): Promise<Uint8Array<ArrayBuffer>> {
    return (await import("../report/manuscript/index.js")).tablesFile(this.fit, options);
  }

  /** One test for each term, over all its columns. */
  async termTests(options?: TermTestOptions): Promise<TermTest[]> {
    return (await inference()).testTerms(this.fit, options);
  }

  /** Profile-likelihood or parametric-bootstrap intervals. */
  async intervals(options?: IntervalOptions): Promise<Intervals> {
    return (await inference()).intervals(this.fit, options);
  }
}

/** AIC, BIC and likelihood-ratio tests of models fitted to the same rows. */
export async function compareModels(models: Model[], options?: CompareOptions): Promise<Comparison> {
  if (!Array.isArray(models) || !models.every((model) => model instanceof Model)) {
    throw new InputError("compareModels takes a list of fitted models.");
  }
  return (await inference()).compareFits(
    models.map(({ fit }) => fit),
    options,
  );
}
