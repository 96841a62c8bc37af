import { checkpoint } from "../control.js";
import { chooseFamily } from "../families/index.js";
import { type Link, links } from "../families/links.js";
import { applyCoding } from "../formula/apply.js";
import type { Frame } from "../formula/frame.js";
import { applyPredictors } from "../model/coding/rows.js";
import type { MixedCoding, Predictors } from "../model/design.js";
import { codeMeanEffects } from "../model/effects.js";
import { framedAt } from "../model/joint/coding/states.js";
import { jointLayout } from "../model/joint/parameters.js";
import type { Parameters } from "../model/parameters.js";
import { batches, columnRange } from "../numeric/columns.js";
import { criticalValue } from "../numeric/distributions.js";
import { type Matrix, matrixOf, take } from "../numeric/matrix.js";
import { jointPosteriors } from "../posterior/joint.js";
import { linearPredictors, meansOf } from "../prediction/means.js";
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
  /** The conditional mean E(y | b̂), with b̂ the mean of b given the visits and being event-free at `from`. */
  estimate: Float64Array;
  /** For the subject's own mean, not for a new measurement. */
  lower: Float64Array;
  upper: Float64Array;
  /** Whether `time` is past the longest follow-up in the fitted data. */
  extrapolated: boolean[];
}

/** The entries in one batch, counting what a patient's past costs as ten. */
const BATCH = 100_000;

/** The step in a random effect, in posterior SDs, that gives a mean's slope in it. */
const STEP = 0.01;

/** The scale on which a marker's intervals are formed: its link's, or for an expected level the logit of its place in their range. */
function scaleOf({ options, response }: MixedCoding): Pick<Link, "apply" | "inverse"> {
  const { categorical, link } = chooseFamily(options);
  if (!categorical) return link;
  const range = (response.levels?.length ?? 2) - 1;
  return {
    apply: (level) => links.logit.apply((level - 1) / range),
    inverse: (value) => 1 + range * links.logit.inverse(value),
  };
}

/** A marker's conditional means on that scale at the rows of a frame, given a row of its effects for each patient. */
function meansOnScale(
  marker: MixedCoding,
  frame: Frame,
  index: Int32Array,
): (parameters: Parameters, effects: Matrix) => Float64Array {
  const family = chooseFamily(marker.options);
  const { apply } = scaleOf(marker);
  const ofMean = (): Predictors => {
    const { matrix, offset } = applyCoding(marker.fixed, frame);
    return { fixed: matrix, offset, random: [codeMeanEffects(marker.groups[0], frame).matrix] };
  };
  // Unless the family has moments of its own, the mean is the inverse link of η, and no other predictor matters.
  const predictors = family.moments ? applyPredictors(marker, frame) : ofMean();
  return (parameters, effects) => {
    const linear = linearPredictors(predictors, parameters, [{ index, effects }]);
    return family.moments ? meansOf(family, linear).map((mean) => apply(mean)) : linear.eta;
  };
}

/** For each marker, those means by patient and time, with their variances from b and from the parameters. */
function pathsOnScale(model: Prognosis, { cohort, subjects, from }: Omit<Patients, "places">, schedule: Schedule) {
  const { coding } = model;
  const { length } = schedule.times;
  const index = new Int32Array(subjects.length * length).map((_, i) => Math.floor(i / length));
  const times = Float64Array.from(index, (patient, i) => timeAt(schedule, from[patient], i % length));
  const frame = framedAt(cohort.states, coding.time, { subjects: index.map((patient) => subjects[patient]), times });
  const layout = jointLayout(coding);
  const size = layout.factor.effects;
  const markers = coding.markers.map((marker, m) => ({
    meansAt: meansOnScale(marker, frame, index),
    span: layout.markers[m].effects,
  }));
  const posteriors = jointPosteriors(cohort, { subjects, eventFree: from });
  const momentsOf = (kind: "mean" | "mode") => Array.from(subjects, (_, query) => posteriors.moments(query, kind));
  const effectsOf = (moments: { estimate: Float64Array }[]) =>
    matrixOf(
      moments.map(({ estimate }) => estimate),
      size,
    );

  const parameters = parametersAt(model);
  posteriors.set(parameters);
  const moments = momentsOf("mean");
  const added = parameterVariances(model, posteriors, (moved) => {
    const effects = effectsOf(momentsOf("mode"));
    return matrixOf(
      markers.map(({ meansAt, span }, m) => meansAt(moved.markers[m], columnRange(effects, span))),
      index.length,
    ).values;
  });
  return markers.map(({ meansAt, span }, m) => {
    const effects = columnRange(effectsOf(moments), span);
    const covariance = (patient: number, a: number, b: number) =>
      moments[patient].covariance[(span.at + a) * size + span.at + b];
    const centres = meansAt(parameters.markers[m], effects);
    const slopes = Array.from({ length: span.size }, (_, a) => {
      const steps = moments.map((_, patient) => STEP * Math.sqrt(Math.max(0, covariance(patient, a, a))));
      const values = effects.values.map((value, k) =>
        k % span.size === a ? value + steps[(k - a) / span.size] : value,
      );
      return meansAt(parameters.markers[m], { ...effects, values }).map(
        (moved, i) => steps[index[i]] && (moved - centres[i]) / steps[index[i]],
      );
    });
    const variances = centres.map((_, i) => {
      let spread = 0;
      for (let a = 0; a < span.size; a++)
        for (let b = 0; b < span.size; b++) spread += slopes[a][i] * covariance(index[i], a, b) * slopes[b][i];
      return Math.max(0, spread) + added[m * index.length + i];
    });
    return { centres, variances };
  });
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
  const z = criticalValue(level);
  for (const some of batches(places.length, Math.ceil(BATCH / (10 + each)))) {
    await checkpoint(options, { task: "Predicting", done: some[0], total: places.length });
    const batch = { cohort, subjects: some.map((i) => subjects[i]), from: take(patients.from, some) };
    pathsOnScale(model, batch, schedule).forEach(({ centres, variances }, m) => {
      const { inverse } = scaleOf(markers[m]);
      centres.forEach((centre, i) => {
        const to = places[some[Math.floor(i / length)]] * each + m * length + (i % length);
        const reach = z * Math.sqrt(variances[i]);
        path.estimate[to] = inverse(centre);
        path.lower[to] = inverse(centre - reach);
        path.upper[to] = inverse(centre + reach);
      });
    });
  }
  return path;
}
