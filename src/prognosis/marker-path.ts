import { checkpoint } from "../control.js";
import { chooseFamily } from "../families/index.js";
import { applyCoding } from "../formula/apply.js";
import { codeMeanEffects } from "../model/effects.js";
import { batches } from "../model/joint/batches.js";
import { stateAt } from "../model/joint/coding/states.js";
import { type JointParameters, jointLayout } from "../model/joint/parameters.js";
import { criticalValue } from "../numeric/distributions.js";
import { take, times } from "../numeric/matrix.js";
import { Posteriors } from "../posterior/joint.js";
import type { Data } from "../table/table.js";
import type { SurvivalOptions } from "./options.js";
import { type Patients, patientsAt } from "./patients.js";
import { type Prognosis, readRequest, type Schedule, timeAt } from "./request.js";
import { parametersAt, parameterVariances } from "./uncertainty.js";

/** One entry for each subject, marker and time. A subject that lacks a covariate has NaN. */
export interface MarkerPath {
  id: string[];
  /** The 1-based position in the formula array. */
  marker: Int32Array;
  time: Float64Array;
  /** The conditional mean g⁻¹(xβ̂ + z b̂), with b̂ the mean of b given the visits and being event-free at `from`. */
  estimate: Float64Array;
  /** For the subject's own mean, not for a new measurement. */
  lower: Float64Array;
  upper: Float64Array;
  /** Whether `time` is past the longest follow-up in the fitted data. */
  extrapolated: boolean[];
}

/** The entries in one batch, counting what a patient's past costs as ten. */
const BATCH = 100_000;

/** The linear predictors by patient, marker and time, with their variances from b and from the parameters. */
function linearPaths(model: Prognosis, { cohort, subjects, from }: Omit<Patients, "places">, schedule: Schedule) {
  const { coding } = model;
  const { states } = cohort;
  const { length } = schedule.times;
  const values = new Float64Array(subjects.length * length).map((_, i) =>
    timeAt(schedule, from[Math.floor(i / length)], i % length),
  );
  const rows = Int32Array.from(values, (time, i) => stateAt(states, subjects[Math.floor(i / length)], time));
  const frame = { table: states.table, rows, vary: { column: coding.time, values } };
  const layout = jointLayout(coding);
  const markers = coding.markers.map(({ fixed, groups }, m) => ({
    fixed: applyCoding(fixed, frame),
    random: codeMeanEffects(groups[0], frame).matrix.values,
    ...layout.markers[m].effects,
  }));
  const posteriors = new Posteriors(cohort, { subjects, eventFree: from });

  const evaluate = (parameters: JointParameters, kind: "mean" | "mode") => {
    const means = markers.map(({ fixed }, m) => times(fixed.matrix, parameters.markers[m].fixed, fixed.offset));
    const etas = new Float64Array(values.length * markers.length);
    const spreads = new Float64Array(kind === "mean" ? etas.length : 0);
    for (let query = 0, to = 0; query < subjects.length; query++) {
      const { estimate, covariance } = posteriors.moments(query, kind);
      for (const [m, { random, at, size }] of markers.entries()) {
        for (let row = query * length; row < (query + 1) * length; row++, to++) {
          etas[to] = means[m][row];
          for (let a = 0; a < size; a++) {
            const z = random[row * size + a];
            etas[to] += z * estimate[at + a];
            for (let b = 0; kind === "mean" && b < size; b++)
              spreads[to] += z * covariance[(at + a) * estimate.length + at + b] * random[row * size + b];
          }
        }
      }
    }
    return { etas, spreads };
  };
  const parameters = parametersAt(model);
  posteriors.set(parameters);
  const { etas, spreads } = evaluate(parameters, "mean");
  const added = parameterVariances(model, posteriors, (moved) => evaluate(moved, "mode").etas);
  return { etas, variances: spreads.map((spread, i) => Math.max(0, spread) + added[i]) };
}

/** Each subject's predicted course of each marker, at times before or after `from`. */
export async function markerPath(model: Prognosis, visits: Data, options: SurvivalOptions): Promise<MarkerPath> {
  const { markers, baseline } = model.coding;
  const { records, from, schedule, level } = readRequest(model.coding, visits, options);
  const { length } = schedule.times;
  const each = length * markers.length;
  const blank = () => new Float64Array(from.length * each).fill(Number.NaN);
  const time = blank().map((_, i) => timeAt(schedule, from[Math.floor(i / each)], i % length));
  const path: MarkerPath = {
    id: Array.from(time, (_, i) => records.ids[Math.floor(i / each)]),
    marker: Int32Array.from(time, (_, i) => 1 + Math.floor((i % each) / length)),
    time,
    estimate: blank(),
    lower: blank(),
    upper: blank(),
    extrapolated: Array.from(time, (value) => value > baseline.horizon),
  };
  const patients = patientsAt(records, from);
  if (!patients) return path;
  const { cohort, places, subjects } = patients;
  const links = markers.map((marker) => chooseFamily(marker.options).link);
  const z = criticalValue(level);
  for (const some of batches(places.length, Math.ceil(BATCH / (10 + each)))) {
    await checkpoint(options, { task: "Predicting", done: some[0], total: places.length });
    const batch = { cohort, subjects: some.map((i) => subjects[i]), from: take(patients.from, some) };
    const { etas, variances } = linearPaths(model, batch, schedule);
    etas.forEach((eta, i) => {
      const to = places[some[Math.floor(i / each)]] * each + (i % each);
      const { inverse } = links[path.marker[to] - 1];
      const reach = z * Math.sqrt(variances[i]);
      path.estimate[to] = inverse(eta);
      path.lower[to] = inverse(eta - reach);
      path.upper[to] = inverse(eta + reach);
    });
  }
  return path;
}
