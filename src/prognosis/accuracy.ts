import { InputError } from "../errors.js";
import { fitJointDesign } from "../fit/joint/fit.js";
import type { JointFit } from "../fit/joint/result.js";
import { buildJointDesign } from "../model/joint/coding/build.js";
import type { JointDesign } from "../model/joint/design.js";
import { transferParameters } from "../model/joint/transfer.js";
import { seededRandom } from "../numeric/random.js";
import type { Task } from "../threads/queue.js";
import { runJobs } from "../threads/queue.js";
import type { AccuracyOptions } from "./options.js";
import { type Prognosis, prognosisOf } from "./request.js";
import { parametersAt } from "./uncertainty.js";
import { type Accuracy, type Landmarking, landmarkRisks, type Scorable, validate } from "./validation.js";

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
      const { source } = landmarking;
      try {
        const design = buildJointDesign(source.visits, model.coding.options, source, {
          keep: (id) => folds.get(id) !== fold,
        });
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

/** The risks of each subject from the fit that left out its fold, and how many of those fits did not converge. */
async function crossValidate(
  fit: JointFit,
  landmarking: Landmarking,
  folds: number,
  options: AccuracyOptions,
): Promise<Scorable> {
  const { seed = fit.design.coding.options.seed, threads, signal, onProgress } = options;
  const shared = { ...landmarking, model: prognosisOf(fit), folds: dealFolds(fit.design, folds, seed) };
  const expectedMs = 0.05 * fit.design.markers.reduce((total, { rows }) => total + rows.length, 0);
  const results = await runJobs(foldTask, shared, folds, {
    label: "Cross-validating",
    expectedMs,
    threads,
    signal,
    onProgress,
  });
  const failed = results.filter(({ converged }) => !converged).length;
  return { risks: new Map(results.flatMap(({ risks }) => [...risks])), failed };
}

/** Time-dependent AUC, Brier score and calibration for each cause: in sample, cross-validated or on other subjects. */
export function accuracy(fit: JointFit, options: AccuracyOptions): Promise<Accuracy> {
  const refit = (landmarking: Landmarking, folds: number) => crossValidate(fit, landmarking, folds, options);
  return validate(prognosisOf(fit), options, { design: fit.design, crossValidate: refit });
}
