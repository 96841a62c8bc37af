import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { codeJointDesign } from "../model/joint/coding/new-subjects.js";
import { eventTables } from "../model/joint/coding/roster.js";
import type { JointDesign } from "../model/joint/design.js";
import { take } from "../numeric/matrix.js";
import { extent } from "../numeric/summary.js";
import { checkAgainst } from "../options/spec.js";
import { checkLevel } from "../prediction/predict.js";
import { toTable } from "../table/convert.js";
import { censoringWeights } from "./censoring.js";
import { outlookOf } from "./incidence.js";
import { ACCURACY_OPTIONS, type AccuracyOptions } from "./options.js";
import { patientsAt, recordsOf } from "./patients.js";
import type { Prognosis } from "./request.js";
import { predictRisks } from "./risks.js";
import { type Scores, scoreRisks } from "./scoring.js";

export interface CauseAccuracy extends Scores {
  /** The status that the scores are for. */
  cause: string;
  /** The risk predicted for each subject in `id`. */
  risk: Float64Array;
}

/** How well the risks predicted at a landmark foretell the events up to a horizon. */
export interface Accuracy {
  landmark: number;
  horizon: number;
  validation: "in sample" | "cross-validated" | "new data";
  folds?: number;
  /** How many were at risk at the landmark and scored, who they are, and how many were censored before the horizon. */
  subjects: number;
  id: string[];
  censored: number;
  causes: CauseAccuracy[];
  notes: string[];
}

/** Below this many events, or subjects followed to the horizon, the scores rest on few. */
const FEW = 10;
const GROUP_SIZE = 40;

function checkRequest(own: JointDesign | undefined, { coding }: Prognosis, options: AccuracyOptions): void {
  checkAgainst(ACCURACY_OPTIONS, options);
  const { landmark, horizon, folds, data, events, episodes } = options;
  if (coding.causes.length === 0)
    throw new InputError("accuracy scores the risk of a terminal event, and this model has only a recurrent one.");
  if (!own && (folds || !data)) {
    throw new InputError(
      "A saved model holds no subjects, so it cannot be cross-validated or scored in sample. Give the option data: other subjects, with their outcomes.",
    );
  }
  if (landmark < 0) throw new InputError(`Option landmark is ${landmark}, but time starts at 0.`);
  if (horizon <= landmark) {
    throw new InputError(`The horizon, ${horizon}, must come after the landmark, ${landmark}. Both count from time 0.`);
  }
  if (data && folds) throw new InputError("Options data and folds are two ways to validate. Choose one.");
  if ((events || episodes) && !data)
    throw new InputError(`Option ${events ? "events" : "episodes"} goes with the option data.`);
  const length = own?.ids.length ?? 0;
  if (folds && folds > length) throw new InputError(`${folds} folds are more than the ${length} subjects.`);
}

/** Some subjects, and the time for which their risks are wanted. */
export interface Landmarking {
  source: JointDesign["source"];
  ids: string[];
  landmark: number;
  horizon: number;
}

/** Each cause's risk by the horizon, from the visits up to the landmark, by id. A subject without them is absent. */
export async function landmarkRisks(
  model: Prognosis,
  { source, ids, landmark, horizon }: Landmarking,
  { signal, onProgress }: Control = {},
): Promise<Map<string, number[]>> {
  const records = recordsOf(model.coding, source.visits, source, ids);
  const patients = ids.length ? patientsAt(records, new Float64Array(ids.length).fill(landmark)) : undefined;
  if (!patients) return new Map();
  const { estimate } = await predictRisks(
    model,
    patients,
    { times: [horizon], relative: false },
    { signal, onProgress },
  );
  const { width, risks } = outlookOf(model.coding);
  return new Map(
    Array.from(patients.places, (place, i) => [
      records.ids[place],
      [...estimate.subarray(i * width + 1, i * width + 1 + risks)],
    ]),
  );
}

/** Risks by id, with the number of fits behind them that did not converge. */
export interface Scorable {
  risks: Map<string, number[]>;
  failed: number;
}

/** What a fitted model has and a saved one lacks: its own subjects, and a way to refit without some of them. */
interface OwnSubjects {
  design: JointDesign;
  crossValidate(landmarking: Landmarking, folds: number): Promise<Scorable>;
}

function outcomesOf({ stop, cause }: JointDesign, subjects: number[], { landmark, horizon }: AccuracyOptions) {
  if (subjects.length === 0)
    throw new InputError(`No subject with a visit by the landmark, ${landmark}, is still at risk then.`);
  const outcomes = { stop: take(stop, subjects), cause: Int32Array.from(subjects, (subject) => cause[subject]) };
  if (censoringWeights(outcomes, horizon).reachesHorizon) return outcomes;
  const [, last] = extent(outcomes.stop);
  throw new InputError(`No subject is followed to the horizon, ${horizon}: follow-up ends at ${last}.`);
}

/** Time-dependent AUC, Brier score and calibration for each cause, weighted for censoring. */
export async function validate(model: Prognosis, options: AccuracyOptions, own?: OwnSubjects): Promise<Accuracy> {
  checkRequest(own?.design, model, options);
  const { landmark, horizon, folds, data } = options;
  const level = checkLevel(options.level);
  const { coding } = model;
  const design = data ? codeJointDesign(coding, toTable(data), eventTables(options)) : (own as OwnSubjects).design;
  const { ids, entry, stop, source } = design;
  // In order of id, so that sums do not depend on the order of the rows.
  const atRisk = [...ids.keys()]
    .filter((i) => stop[i] > landmark && !(entry && entry[i] > landmark))
    .sort((a, b) => (ids[a] < ids[b] ? -1 : 1));
  // Refuses a horizon that nobody reaches before any risk is computed.
  outcomesOf(design, atRisk, options);
  const landmarking = { source, ids: atRisk.map((i) => ids[i]), landmark, horizon };
  const { risks, failed } =
    folds && own
      ? await own.crossValidate(landmarking, folds)
      : { risks: await landmarkRisks(model, landmarking, options), failed: 0 };

  const scored = atRisk.filter((i) => risks.has(ids[i]));
  const id = scored.map((i) => ids[i]);
  const outcomes = outcomesOf(design, scored, options);
  const groups = options.groups ?? Math.max(2, Math.min(10, Math.floor(id.length / GROUP_SIZE)));
  const causes = coding.causes.map((name, cause) => {
    const risk = Float64Array.from(id, (each) => (risks.get(each) as number[])[cause]);
    return { cause: name, ...scoreRisks(risk, outcomes, { cause, horizon, groups, level }), risk };
  });

  const notes: string[] = [];
  if (!folds && !data)
    notes.push(
      "The model was fitted to these subjects, so the scores flatter it. Cross-validate with the option folds.",
    );
  if (failed) notes.push(`${failed} of the ${folds} fits did not converge.`);
  const unscored = atRisk.length - id.length + (data ? design.droppedSubjects : 0);
  if (unscored)
    notes.push(`Left out for having no visit by the landmark, or a missing value: ${unscored} of the subjects.`);
  for (const { cause, overall } of causes.filter(({ overall }) => overall.events < FEW)) {
    const which = causes.length > 1 ? ` of cause ${cause}` : "";
    notes.push(`The scores rest on few events${which} between the landmark and the horizon: ${overall.events}.`);
  }
  const lasting = outcomes.stop.filter((time) => time >= horizon).length;
  if (lasting < FEW) notes.push(`The scores rest on few subjects followed to the horizon: ${lasting}.`);
  if (horizon > coding.baseline.horizon) notes.push("The horizon is past the longest follow-up in the fitted data.");
  return {
    landmark,
    horizon,
    validation: folds ? "cross-validated" : data ? "new data" : "in sample",
    ...(folds && { folds }),
    subjects: id.length,
    id,
    censored: outcomes.stop.filter((time, i) => time < horizon && outcomes.cause[i] < 0).length,
    causes,
    notes,
  };
}
