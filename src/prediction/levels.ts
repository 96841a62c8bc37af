import { levelIndicator, meanScale } from "../families/levels.js";
import { type Prediction, predictMeans } from "./predict.js";

/** The fitted mean of new rows, and for an ordinal response each level's probability under the same target. */
export const predictResponse: typeof predictMeans = async (model, ...request) => {
  if (!model.family.categorical) return predictMeans(model, ...request);
  const link = meanScale(model.family, model.parameters.shape);
  const prediction = await predictMeans({ ...model, family: { ...model.family, link } }, ...request);
  const probabilities: Prediction["probabilities"] = [];
  for (const [place, level] of (model.coding.response.levels ?? []).entries()) {
    const family = levelIndicator(model.family, place + 1);
    probabilities.push({ level, ...(await predictMeans({ ...model, family }, ...request)) });
  }
  return { ...prediction, probabilities };
};
