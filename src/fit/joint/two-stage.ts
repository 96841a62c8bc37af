import { InputError } from "../../errors.js";
import { AT_RISK, type Exposure, exposuresOf } from "../../model/joint/exposure.js";
import { logHazardTerms } from "../../model/joint/hazard-coefficients.js";
import { featureStandardizer } from "../../model/joint/hazard-scaling.js";
import { eventCoding, hazardsOf } from "../../model/joint/processes.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import { exp } from "../../numeric/exp.js";
import { dot, type Matrix, mirror, take, zeros } from "../../numeric/matrix.js";
import type { Objective } from "../../numeric/objective.js";
import { maximize } from "../../numeric/optimizer.js";

/** Some subjects, and the modes that the markers alone give all of them. */
export interface Predicted {
  subjects: Int32Array;
  modes: Float64Array;
}

/**
 * With the markers' parameters and the subjects' effects held fixed, a log hazard is linear in its own parameters. Each row
 * of the result has its offset, and then what multiplies one stratum's baseline, the covariates and the associations.
 */
function plugIn(
  { design, layout }: StandardizedJointDesign,
  point: Float64Array,
  { subjects, modes }: Predicted,
  h: number,
  { starts, features }: Exposure,
  basis: number,
): Matrix {
  const { baseline, covariates, frailty } = layout.causes[h];
  const { effects } = layout.factor;
  const plugged = zeros(features.rows, 1 + basis + frailty.at - covariates.at);
  const [source, target] = [features.values, plugged.values];
  const terms = logHazardTerms(design.coding, layout, h, 0)
    // The markers say nothing about the frailty, so its mode is 0.
    .filter(([, , , own]) => own === layout.size || own < frailty.at)
    .map(([feature, latent, other, own]) => ({
      feature,
      latent,
      factor: point[other] ?? 1,
      column: own === layout.size ? 0 : 1 + (own < covariates.at ? own - baseline.at : basis + own - covariates.at),
    }));
  for (let i = 0; i < subjects.length; i++) {
    for (const { feature, latent, factor, column } of terms) {
      const coefficient = latent ? factor * modes[subjects[i] * effects + latent - 1] : factor;
      for (let j = starts[i]; j < starts[i + 1]; j++)
        target[j * plugged.columns + column] += coefficient * source[j * features.columns + feature];
    }
  }
  return plugged;
}

/** A step shorter than this ends the regression. Where the likelihood rises for ever, there is none. */
const SHORT_STEP = 0.15;

/**
 * One cause's hazard regression on known covariates, over its baselines, covariates and associations in turn.
 * `smoothing` penalizes steps between a baseline's coefficients.
 */
function hazardRegression(
  { starts, events, strata }: Exposure,
  { columns, values }: Matrix,
  cause: number,
  basis: number,
  size: number,
  smoothing: number,
): Objective {
  const width = columns - 1;
  const places = new Int32Array(width);
  const information = new Float64Array(size * size);
  return {
    newton: true,
    evaluate(point, gradient) {
      let total = 0;
      gradient.fill(0);
      information.fill(0);
      for (let subject = 0; subject < strata.length; subject++) {
        for (let c = 0; c < width; c++) places[c] = c < basis ? strata[subject] * basis + c : size - width + c;
        for (let j = starts[subject]; j < starts[subject + 1]; j++) {
          const isPoint = events[j] === AT_RISK;
          if (!isPoint && events[j] !== cause) continue;
          const row = j * columns + 1;
          let eta = values[row - 1];
          for (let c = 0; c < width; c++) eta += values[row + c] * point[places[c]];
          const hazard = isPoint ? exp(eta) : 0;
          const score = isPoint ? -hazard : 1;
          total += isPoint ? -hazard : eta;
          for (let c = 0; c < width; c++) {
            const value = values[row + c];
            if (value === 0) continue;
            gradient[places[c]] += score * value;
            for (let d = 0, to = places[c] * size; d <= c; d++)
              information[to + places[d]] += hazard * value * values[row + d];
          }
        }
      }
      for (let i = 0; smoothing && i < size - width + basis; i++) {
        if (i % basis === 0) continue;
        const step = point[i] - point[i - 1];
        total -= (smoothing * step * step) / 2;
        gradient[i] -= smoothing * step;
        gradient[i - 1] += smoothing * step;
        information[i * size + i] += smoothing;
        information[(i - 1) * (size + 1)] += smoothing;
        information[i * size + i - 1] -= smoothing;
      }
      return total;
    },
    information: () => mirror(information, size).slice(),
    arrived: (decrement, step) => decrement < 1e-8 || dot(step, step) < SHORT_STEP ** 2,
  };
}

/**
 * Fills in the event's parameters by the two-stage method: regression on the trajectories that the markers alone
 * predict. Returns the direction, if there is one, in which that likelihood is level or rises for ever.
 */
export async function regressEvents(
  standard: StandardizedJointDesign,
  point: Float64Array,
  predicted: Predicted,
  fineness: number,
  smoothing = 0,
): Promise<Float64Array | undefined> {
  const { design, layout } = standard;
  const { subjects } = predicted;
  const intervals = { subjects, from: design.entry && take(design.entry, subjects), to: take(design.stop, subjects) };
  const causes = subjects.map((subject) => design.cause[subject]);
  const exposures = exposuresOf(design, intervals, causes, fineness, featureStandardizer(standard));
  for (const [h, { process, cause }] of hazardsOf(design.coding).entries()) {
    const { baseline, frailty } = layout.causes[h];
    const size = frailty.at - baseline.at;
    const basis = baseline.size / eventCoding(design.coding, process).strata.labels.length;
    const plugged = plugIn(standard, point, predicted, h, exposures[process], basis);
    const objective = hazardRegression(exposures[process], plugged, cause, basis, size, smoothing);
    const { point: estimates, evaluated, flat, value } = await maximize(objective, new Float64Array(size));
    if (!Number.isFinite(value)) throw new InputError("The hazard overflows. Check the offset in the event formula.");
    const step = estimates.map((estimate, i) => estimate - evaluated[i]);
    const runaway = flat[0] ?? (dot(step, step) > SHORT_STEP ** 2 ? step : undefined);
    point.set(estimates, baseline.at);
    if (!runaway) continue;
    const direction = new Float64Array(layout.size);
    direction.set(runaway, baseline.at);
    return direction;
  }
  return undefined;
}
