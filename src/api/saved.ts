import { InputError } from "../errors.js";
import type { JointStatistics } from "../fit/joint/statistics.js";
import type { MixedStatistics } from "../fit/statistics.js";
import { jointParameterTable } from "../model/joint/parameter-table.js";
import { type Parameter, parameterTable } from "../model/parameter-table.js";
import type { JointOptions, MixedOptions, Plain } from "../options/model.js";
import type { KnownClusters } from "../prediction/known-clusters.js";
import { predictResponse } from "../prediction/levels.js";
import type { Prediction, PredictOptions } from "../prediction/predict.js";
import { type MarkerPredictOptions, predictMarker } from "../prognosis/marker-means.js";
import { type MarkerPath, markerPath } from "../prognosis/marker-path.js";
import type { AccuracyOptions, RiskHistoryOptions, SurvivalOptions } from "../prognosis/options.js";
import { riskHistory, type Survival, survival } from "../prognosis/survival.js";
import { type Accuracy, validate } from "../prognosis/validation.js";
import { unseal } from "../saved/envelope.js";
import { choice } from "../saved/field.js";
import { type JointContents, jointFile } from "../saved/joint.js";
import { type MixedContents, mixedFile } from "../saved/mixed.js";
import { toTable } from "../table/convert.js";
import type { Data } from "../table/table.js";
import { checkPredictOptions, intervalLevelOf } from "./call-options.js";

async function requireEffects(effects: KnownClusters | undefined): Promise<KnownClusters> {
  if (effects) return effects;
  throw new InputError(
    'This model was saved without its clusters\' effects, so it cannot predict for the target "conditional". Use "marginal" or "zero", or save it with the option effects.',
  );
}

/** A mixed model without its data. */
export class SavedMixedModel {
  readonly kind = "mixed";
  readonly #contents: MixedContents;

  /** @internal */
  constructor(contents: MixedContents) {
    this.#contents = contents;
  }

  /** The options of the fit. */
  get options(): Plain<MixedOptions> {
    return structuredClone(this.#contents.model.coding.options);
  }

  statistics(): MixedStatistics {
    return structuredClone(this.#contents.statistics);
  }

  parameters(options?: { level?: number }): Parameter[] {
    return parameterTable(this.#contents.model, intervalLevelOf(options));
  }

  /** One of the three fitted means for new rows. */
  async predict(data: Data, options: PredictOptions): Promise<Prediction> {
    checkPredictOptions(this.kind, options);
    const { model, effects } = this.#contents;
    return predictResponse(model, toTable(data), options, () => requireEffects(effects));
  }
}

/** A joint model without its data. */
export class SavedJointModel {
  readonly kind = "joint";
  readonly #contents: JointContents;

  /** @internal */
  constructor(contents: JointContents) {
    this.#contents = contents;
  }

  /** The options of the fit. */
  get options(): Plain<JointOptions> {
    return structuredClone(this.#contents.model.coding.options);
  }

  statistics(): JointStatistics {
    return structuredClone(this.#contents.statistics);
  }

  parameters(options?: { level?: number }): Parameter[] {
    const { coding, estimates } = this.#contents.model;
    return jointParameterTable(coding, estimates, intervalLevelOf(options));
  }

  /** One of a marker's three fitted means for new rows. */
  async predict(data: Data, options: MarkerPredictOptions): Promise<Prediction> {
    checkPredictOptions(this.kind, options);
    const { model, effects } = this.#contents;
    return predictMarker(model, toTable(data), options, (marker) => requireEffects(effects?.[marker]));
  }

  /** Each subject's survival and risks at some times, given its visits and that it is event-free at `from`. */
  survival(visits: Data, options: SurvivalOptions): Promise<Survival> {
    return survival(this.#contents.model, visits, options);
  }

  /** Each subject's predicted course of each marker, given the same. */
  markerPath(visits: Data, options: SurvivalOptions): Promise<MarkerPath> {
    return markerPath(this.#contents.model, visits, options);
  }

  /** What `survival` would have said at each of a subject's visits. */
  riskHistory(visits: Data, options: RiskHistoryOptions): Promise<Survival> {
    return riskHistory(this.#contents.model, visits, options);
  }

  /** Time-dependent AUC, Brier score and calibration on other subjects, which the option `data` gives. */
  accuracy(options: AccuracyOptions): Promise<Accuracy> {
    return validate(this.#contents.model, options);
  }
}

export type SavedModel = SavedMixedModel | SavedJointModel;

/** A model from the text that `save()` gave, or from that text parsed as JSON. */
export function loadModel(saved: string | object): SavedModel {
  const contents = unseal(saved);
  return choice("mixed", "joint").read(contents.kind, "kind") === "mixed"
    ? new SavedMixedModel(mixedFile().read(contents, ""))
    : new SavedJointModel(jointFile().read(contents, ""));
}
