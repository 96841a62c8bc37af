import { InputError } from "../errors.js";
import { markerModels } from "../fit/joint/result.js";
import type { KnownClusters } from "../prediction/known-clusters.js";
import { predictResponse } from "../prediction/levels.js";
import type { Prediction, PredictOptions } from "../prediction/predict.js";
import type { Table } from "../table/table.js";
import type { Prognosis } from "./request.js";

export interface MarkerPredictOptions extends PredictOptions {
  /** The 1-based position in the formula array. Needed with several markers. */
  marker?: number;
}

/** One of a marker's three fitted means. `clusters` takes the marker's 0-based place. */
export function predictMarker(
  { coding, estimates }: Prognosis,
  table: Table,
  options: MarkerPredictOptions,
  clusters: (marker: number) => Promise<KnownClusters>,
): Promise<Prediction> {
  const models = markerModels(coding, estimates);
  const { marker = models.length === 1 ? 1 : 0 } = options ?? {};
  if (!Number.isInteger(marker) || marker < 1 || marker > models.length) {
    const choices = models.map((model, m) => `${m + 1} for ${model.coding.response.label}`);
    throw new InputError(`predict needs the option marker: ${choices.join(", ")}.`);
  }
  return predictResponse(models[marker - 1], table, options, () => clusters(marker - 1));
}
