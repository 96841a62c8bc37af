import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { fitJointDesign } from "../fit/joint/fit.js";
import { buildJointDesign } from "../model/joint/coding/build.js";
import type { JointDesign } from "../model/joint/design.js";
import { transferParameters } from "../model/joint/transfer.js";
import { seededRandom } from "../numeric/random.js";
import type { Task } from "../threads/queue.js";
import { patientsAt, recordsOf } from "./patients.js";
import { type Prognosis, prognosisOf } from "./request.js";
import { predictRisks } from "./risks.js";
import { parametersAt } from "./uncertainty.js";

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
  const records = recordsOf(model.coding, source.visits, source.events, ids);
  const patients = ids.length ? patientsAt(records, new Float64Array(ids.length).fill(landmark)) : undefined;
  if (!patients) return new Map();
  const { estimate } = await predictRisks(
    model,
    patients,
    { times: [horizon], relative: false },
    { signal, onProgress },
  );
  const width = 1 + model.coding.causes.length;
  return new Map(
    Array.from(patients.places, (place, i) => [
      records.ids[place],
      [...estimate.subarray(i * width + 1, (i + 1) * width)],
    ]),
  );
}

/** Each subject's fold, by id. Every fold gets its share of each outcome, and the order of the rows does not matter. */
export function dealFolds({ ids, cause }: JointDesign, folds: number, seed?: number): Map<string, number> {
  const random = seededRandom(seed);
  const shuffled = [...ids.keys()]
    .sort((a, b) => (ids[a] < ids[b] ? -1 : 1))
    .map((subject) => ({ subject, draw: random.uniform() }))
    .sort((a, b) => cause[a.subject] - cause[b.subject] || a.draw - b.draw);
  return new Map(shuffled.map(({ subject }, place) => [ids[subject], place % folds]));
}

interface CrossValidation extends Landmarking {
  model: Prognosis;
  folds: Map<string, number>;
}

/** Fits the model anew without one fold, its knots and centring too, and predicts for that fold. */
export const foldTask: Task<CrossValidation, { risks: Map<string, number[]>; converged: boolean }> = {
  name: "fold",
  start:
    ({ model, folds, ...landmarking }, signal) =>
    async (fold) => {
      const { visits, events } = landmarking.source;
      try {
        const design = buildJointDesign(visits, model.coding.options, events, { keep: (id) => folds.get(id) !== fold });
        if (design.coding.causes.length < model.coding.causes.length)
          throw new InputError("A cause has no events left.");
        const start = transferParameters(model.coding, parametersAt(model), design.coding);
        const fit = await fitJointDesign(design, { start, signal, threads: 1 });
        const ids = landmarking.ids.filter((id) => folds.get(id) === fold);
        return { risks: await landmarkRisks(prognosisOf(fit), { ...landmarking, ids }), converged: fit.converged };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        throw new InputError(`Cross-validation fails when fold ${fold + 1} is left out. ${error.message}`);
      }
    },
};
