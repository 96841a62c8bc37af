import { InputError } from "../errors.js";
import { type Parameter, parameterTable } from "../mixed/parameter-table.js";
import type { MixedStatistics } from "../mixed/statistics.js";
import type { MixedOptions, Plain } from "../options.js";
import type { KnownClusters } from "../residuals/known-clusters.js";
import { checkLevel, type Prediction, type PredictOptions, predictMeans } from "../residuals/predict.js";
import { unseal } from "../saved/envelope.js";
import { choice } from "../saved/field.js";
import { type MixedContents, mixedFile } from "../saved/mixed.js";
import { toTable } from "../table/convert.js";
import type { Data } from "../table/table.js";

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

  parameters({ level }: { level?: number } = {}): Parameter[] {
    return parameterTable(this.#contents.model, checkLevel(level));
  }

  /** One of the three fitted means for new rows. */
  async predict(data: Data, options: PredictOptions): Promise<Prediction> {
    const { model, effects } = this.#contents;
    return predictMeans(model, toTable(data), options, () => requireEffects(effects));
  }
}

export type SavedModel = SavedMixedModel;

/** A model from the text that `save()` gave, or from that text parsed as JSON. */
export function loadModel(saved: string | object): SavedModel {
  const contents = unseal(saved);
  choice("mixed").read(contents.kind, "kind");
  return new SavedMixedModel(mixedFile().read(contents, ""));
}
