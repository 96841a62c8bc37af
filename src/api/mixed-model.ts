import type { Control } from "../control.js";
import { checkEntries, type GivenEffect, type GivenParameter, givenFit, parametersIn } from "../fit/given.js";
import { fitDesign } from "../fit/mixed.js";
import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import { type MixedStatistics, mixedStatistics } from "../fit/statistics.js";
import type { Explained } from "../inference/index.js";
import { withResponses } from "../model/censoring.js";
import { buildDesign } from "../model/coding/build.js";
import { type Parameter, parameterTable } from "../model/parameter-table.js";
import { responseModel } from "../model/parameters.js";
import { checkDateUnit, checkOptions } from "../options/check.js";
import type { MixedOptions, Plain } from "../options/model.js";
import { respell } from "../options/spellings.js";
import type { KnownClusters } from "../prediction/known-clusters.js";
import { predictResponse } from "../prediction/levels.js";
import type { Prediction, PredictOptions } from "../prediction/predict.js";
import { effectsTable, type RandomEffect } from "../residuals/effects-table.js";
import { mixedClusters, mixedEffects, mixedObservations } from "../residuals/mixed.js";
import type { Observations } from "../residuals/observations.js";
import { drawResponses } from "../residuals/simulate.js";
import { isTable, toTable } from "../table/convert.js";
import type { Data, Table } from "../table/table.js";
import { checkPredictOptions, intervalLevelOf } from "./call-options.js";
import { Model, timed } from "./model.js";
import type { SaveOptions } from "./saved-write.js";
import { planSimulation, type SimulateOptions } from "./simulation.js";

export interface GivenOptions extends MixedOptions {
  /** As `parameters()` returns them, or a table of them from `readTable`. */
  parameters: GivenParameter[] | Table;
  /** Estimated from the data when absent. */
  randomEffects?: GivenEffect[];
}

/** A mixed model with its data. */
export class MixedModel extends Model<MixedFit> {
  readonly kind = "mixed";
  #clusters: Promise<KnownClusters> | undefined;

  /** The options that it was fitted with. */
  get options(): Plain<MixedOptions> {
    return structuredClone(this.fit.design.coding.options);
  }

  statistics(): MixedStatistics {
    return mixedStatistics(this.fit);
  }

  parameters(options?: { level?: number }): Parameter[] {
    return parameterTable(responseModel(this.fit.design.coding, this.fit), intervalLevelOf(options));
  }

  /** The three fitted means and the residuals of each row used. A column is computed when it is first read. */
  observations(): Promise<Observations> {
    return mixedObservations(this.fit);
  }

  async randomEffects(): Promise<RandomEffect[]> {
    const { coding, groups } = this.fit.design;
    return effectsTable(
      coding.groups.map((group, g) => ({ ...group, levels: groups[g].levels })),
      await mixedEffects(this.fit),
    );
  }

  /** One of the three fitted means for new rows. */
  async predict(data: Data, options: PredictOptions): Promise<Prediction> {
    checkPredictOptions(this.kind, options);
    const model = responseModel(this.fit.design.coding, this.fit);
    return predictResponse(model, toTable(data), options, () => (this.#clusters ??= mixedClusters(this.fit)));
  }

  /** A new response for each row used, on the scale of the formula's left side; binomial ones as proportions. */
  async simulate(
    options: SimulateOptions = {},
  ): Promise<{ row: Int32Array; response: Float64Array; censored?: Float64Array }> {
    const { design } = this.fit;
    const { random, keepsEffects } = planSimulation(options, design.coding.options.seed);
    const effects = keepsEffects ? (await mixedEffects(this.fit)).estimates : undefined;
    const { y, censoring } = withResponses(design, drawResponses(design, parametersOf(this.fit), random, effects));
    return { row: design.rows.map((row) => row + 1), response: y, ...(censoring && { censored: censoring }) };
  }

  /** The intraclass correlations, and the marginal and conditional R². */
  async explained(control?: Control): Promise<Explained> {
    return (await import("../inference/index.js")).explainedVariance(this.fit, control);
  }

  /** The model as JSON text for `loadModel`. It holds no row of the data. */
  async save(options?: SaveOptions): Promise<string> {
    return (await import("./saved-write.js")).saveMixed(this.fit, options);
  }
}

/** Fits a linear or generalized linear mixed model. */
export async function fitMixed(data: Data, options: MixedOptions): Promise<MixedModel> {
  checkOptions("mixed", options);
  const { signal, onProgress, threads, ...plain } = options;
  const design = buildDesign(toTable(data), structuredClone(respell(plain)));
  checkDateUnit(plain.dateUnit, [design.table]);
  return new MixedModel(await timed(() => fitDesign(design, { signal, onProgress, threads })));
}

/** Makes a model from estimates obtained elsewhere, with no fitting. */
export async function fromParameters(data: Data, options: GivenOptions): Promise<MixedModel> {
  const { parameters: given, randomEffects, signal, onProgress, threads, ...plain } = options ?? {};
  const parameters = (isTable(given) ? parametersIn(given) : given) as GivenParameter[];
  checkOptions("mixed", { ...plain, signal, onProgress, threads });
  checkEntries("parameters", parameters, ["component", "term"]);
  if (randomEffects) checkEntries("randomEffects", randomEffects, ["group", "term"]);
  const design = buildDesign(toTable(data), structuredClone(respell(plain)), { estimable: false, names: parameters });
  checkDateUnit(plain.dateUnit, [design.table]);
  return new MixedModel(givenFit(design, parameters, randomEffects));
}
