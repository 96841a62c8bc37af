import type { GaussianTerm } from "../likelihood/terms/gaussian.js";
import { hasNormalErrors } from "../model/effects.js";
import { isAfter } from "../model/joint/coding/outcomes.js";
import type { JointDesign } from "../model/joint/design.js";
import { exposuresOf } from "../model/joint/exposure.js";
import { type JointParameters, jointLayout } from "../model/joint/parameters.js";
import { batches } from "../numeric/columns.js";
import { addUp, take } from "../numeric/matrix.js";
import { seededRandom } from "../numeric/random.js";
import { historyPosteriors, sortedMarker } from "../posterior/joint.js";
import type { NormalPosterior } from "../posterior/normal-posterior.js";
import { predictVisit, scoreVisit } from "./joint-normal.js";
import { pooledResidual, pooledScore } from "./normal-mixture.js";
import { SequentialResiduals } from "./sequential.js";

/** The j-th row of a Gaussian marker as a line in u: minus its whitened error. */
const lineOf = ({ integrand }: NormalPosterior, marker: number, j: number): Float64Array =>
  integrand.terms[marker].predictors[0].lineOf(j);

/**
 * Φ⁻¹ P(Y ≤ y | the subject's earlier rows, and its being event-free at this one). Rows at one time count in the order
 * of the markers, then of the data. Under a correct model these are independent N(0, 1), however informative the dropout.
 */
export function sequentialJointResiduals(
  design: JointDesign,
  parameters: JointParameters,
  marker: number,
): Float64Array {
  const markers = design.markers.map(sortedMarker);
  const { order, times } = markers[marker];
  const { index } = design.markers[marker].groups[0];
  const random = seededRandom(design.coding.options.seed, marker);
  const isNormal = hasNormalErrors(design.coding.markers[marker]);
  const firstEffect = jointLayout(design.coding).markers[marker].effects.at;
  const sequential = new SequentialResiduals(design.markers[marker], parameters.markers[marker], random, firstEffect);
  const residuals = new Float64Array(order.length);
  for (const batch of batches(order.length)) {
    const subjects = batch.map((row) => index[order[row]]);
    const visits = markers.map((other, m) => ({
      from: subjects.map((subject) => other.starts[subject]),
      to: batch.map((row, i) => {
        if (m === marker) return row;
        let end = other.starts[subjects[i]];
        const isEarlier = (time: number) => (m < marker ? time <= times[row] : time < times[row]);
        while (end < other.starts[subjects[i] + 1] && isEarlier(other.times[end])) end++;
        return end;
      }),
    }));
    // At a visit after the end of follow-up, what is known is how follow-up ended.
    const to = Float64Array.from(batch, (row, i) => Math.min(times[row], design.stop[subjects[i]]));
    const causes = batch.map((row, i) =>
      isAfter(times[row], design.stop[subjects[i]]) ? design.cause[subjects[i]] : -1,
    );
    const exposures = exposuresOf(design, { subjects, to }, causes, 1);
    const posteriors = historyPosteriors(design, markers, subjects, { visits, exposures }).set(parameters);
    batch.forEach((row, history) => {
      residuals[order[row]] = isNormal
        ? pooledScore(posteriors.components.map((each) => scoreVisit(each, history, lineOf(each, marker, row))))
        : sequential.given(order[row], posteriors, history);
    });
  }
  return residuals;
}

/** A Gaussian marker's y less its mean given the subject's other visits and its event time, over its SD. */
export function leaveOneOutResiduals(design: JointDesign, parameters: JointParameters, marker: number): Float64Array {
  const markers = design.markers.map(sortedMarker);
  const { order, starts } = markers[marker];
  const residuals = new Float64Array(order.length);
  for (const subjects of batches(design.ids.length)) {
    const visits = markers.map((other) => ({
      from: other.starts.subarray(subjects[0]),
      to: other.starts.subarray(subjects[0] + 1),
    }));
    const causes = subjects.map((subject) => design.cause[subject]);
    const exposures = exposuresOf(design, { subjects, to: take(design.stop, subjects) }, causes, 1);
    const { components } = historyPosteriors(design, markers, subjects, { visits, exposures }).set(parameters);
    const { errors } = components[0].integrand.terms[marker] as GaussianTerm;
    subjects.forEach((subject, history) => {
      for (let row = starts[subject]; row < starts[subject + 1]; row++) {
        // The error given the others: it enters its own whitened row, and under correlation some later ones.
        const entries = Array.from({ length: errors.endOf(row) - row }, (_, k) => errors.entry(row + k, row));
        const length = Math.hypot(...entries);
        const parts = components.map((each) => {
          const line = addUp(
            entries.map((entry, k) => lineOf(each, marker, row + k).map((value) => (value * entry) / length)),
          );
          return predictVisit(each, history, line, { line, sign: -1 });
        });
        residuals[order[row]] = pooledResidual(parts);
      }
    });
  }
  return residuals;
}
