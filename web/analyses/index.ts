import type { Analysis } from "./analysis.js";
import { INFERENCES } from "./inference.js";
import { PREDICTIONS } from "./prediction.js";

export { type Analysis, type AnalysisOutput, type AnyModel, slotOf } from "./analysis.js";

/** Every analysis, in the order of the menu. */
export const ANALYSES: Analysis[] = [...INFERENCES, ...PREDICTIONS];
