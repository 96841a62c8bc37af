import { InputError } from "../../errors.js";
import { AT_RISK, type Exposure, exposuresOf } from "../../model/joint/exposure.js";
import { featureColumns } from "../../model/joint/hazard-rows.js";
import { unpackJoint } from "../../model/joint/parameters.js";
import { featureStandardizer, type StandardizedJointDesign } from "../../model/joint/standardized.js";
import { exp } from "../../numeric/exp.js";
import { dot, type Matrix, mirror, take, zeros } from "../../numeric/matrix.js";
import type { Objective } from "../../numeric/objective.js";
import { maximize } from "../../numeric/optimizer.js";

/** Some subjects, and the modes that the markers alone give all of them. */
export interface Predicted {
  subjects: Int32Array;
  modes: Float64Array;
}

/** The offset, baseline and covariates of each row, then each link's value with the subject's effects plugged in. */
function plugIn(
  standard: StandardizedJointDesign,
  point: Float64Array,
  { subjects, modes }: Predicted,
  { starts, features }: Exposure,
): Matrix {
  const { design, layout } = standard;
  const { links } = featureColumns(design.coding);
  const { markers } = unpackJoint(layout, point);
  const size = layout.factor.effects;
  const kept = links[0].at;
  const plugged = zeros(features.rows, kept + links.length);
  const [source, target] = [features.values, plugged.values];
  for (let j = 0; j < features.rows; j++) {
    for (let c = 0; c < kept; c++) target[j * plugged.columns + c] = source[j * features.columns + c];
  }
  links.forEach(({ marker, at }, link) => {
    const {
      fixed,
      factors: [factor],
    } = markers[marker];
    const coefficients = Float64Array.of(1, ...fixed, ...new Float64Array(factor.rows));
    for (let i = 0; i < subjects.length; i++) {
      for (let e = 0; e < factor.rows; e++) {
        let effect = 0;
        for (let a = 0; a < size; a++) effect += factor.values[e * size + a] * modes[subjects[i] * size + a];
        coefficients[1 + fixed.length + e] = effect;
      }
      for (let j = starts[i]; j < starts[i + 1]; j++) {
        let total = 0;
        for (let c = 0; c < coefficients.length; c++) total += coefficients[c] * source[j * features.columns + at + c];
        target[j * plugged.columns + kept + link] = total;
      }
    }
  });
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
  const [exposure] = exposuresOf(design, intervals, causes, fineness, featureStandardizer(standard));
  const plugged = plugIn(standard, point, predicted, exposure);
  for (const [cause, { baseline, associations }] of layout.causes.entries()) {
    const size = associations.at + associations.size - baseline.at;
    const objective = hazardRegression(
      exposure,
      plugged,
      cause,
      baseline.size / design.coding.strata.labels.length,
      size,
      smoothing,
    );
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
