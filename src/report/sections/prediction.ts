import type { Control } from "../../control.js";
import { InputError } from "../../errors.js";
import { accuracy } from "../../prognosis/accuracy.js";
import type { Accuracy } from "../../prognosis/validation.js";
import type { ReplicatedJointFit } from "../../residuals/replicates/joint.js";
import type { ContentBlock, Panel, Section } from "../content.js";
import { type RiskWindow, riskCalibrationPanel, riskHistoryPanel, risksAtVisits } from "../panels/risk.js";
import { typicalClusters } from "../panels/trajectories.js";
import { accuracyTables } from "../terminal/accuracy.js";

const SUBJECTS_SHOWN = 4;

/** The scores in sample over a span, or why the data allow none. */
async function scoresOf(
  { fit }: ReplicatedJointFit,
  span: RiskWindow,
  { signal, onProgress, threads }: Control,
): Promise<Accuracy | string> {
  try {
    return await accuracy(fit, { ...span, signal, onProgress, threads });
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

export async function predictionSection(
  study: ReplicatedJointFit,
  usual: RiskWindow,
  control: Control,
  given?: Accuracy,
): Promise<Section> {
  const scores = given ?? (await scoresOf(study, usual, control));
  const { landmark, horizon } = typeof scores === "string" ? usual : scores;
  const shown = typicalClusters(study.markers[0], SUBJECTS_SHOWN);
  const window = horizon - landmark;
  const panels: Panel[] = [riskHistoryPanel(study.fit, shown, window, await risksAtVisits(study.fit, shown, window))];
  const blocks: ContentBlock[] = [];
  // Only the risk of a terminal event can be scored.
  if (study.fit.design.coding.causes.length === 0)
    blocks.push({ kind: "text", text: "Each risk is that of the next recurrence." });
  else if (typeof scores === "string")
    blocks.push({ kind: "note", text: `Predictions could not be scored. ${scores}` });
  else {
    const choice = given
      ? ""
      : " These times are near the quartiles of the event times, and the subjects are those pictured.";
    const text = `Risks were predicted at ${study.fit.design.coding.time} ${landmark}, from the visits until then, and set against the events by ${horizon}.${choice}`;
    blocks.push({ kind: "text", text }, { kind: "tables", tables: accuracyTables(scores) });
    panels.unshift(...scores.causes.map((cause) => riskCalibrationPanel(cause, scores.causes.length > 1)));
  }
  return { id: "prediction", title: "Prediction", blocks: [...blocks, { kind: "panels", panels }] };
}
