import type { ModelKind } from "../options/model.js";
import { checkAgainst, LEVEL_OPTION, type OptionSpec } from "../options/spec.js";
import { SCALE } from "../prediction/original-scale.js";
import { checkLevel } from "../prediction/predict.js";

/** Their values are checked against the model, when it predicts. */
const PREDICT_OPTIONS: OptionSpec[] = [
  { name: "target", type: "text", help: "which fitted mean" },
  { name: "given", type: "text", list: "only", help: "the grouping factors to condition on" },
  SCALE,
  LEVEL_OPTION,
];
const MARKER: OptionSpec = { name: "marker", type: "integer", help: "which marker of a joint model" };

export function checkPredictOptions(kind: ModelKind, options: object = {}): void {
  checkAgainst(kind === "mixed" ? PREDICT_OPTIONS : [...PREDICT_OPTIONS, MARKER], options);
}

/** The one option of `parameters`. */
export function intervalLevelOf(options: { level?: number } = {}): number {
  checkAgainst([LEVEL_OPTION], options);
  return checkLevel(options.level);
}
