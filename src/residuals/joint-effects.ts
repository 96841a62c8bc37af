import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import type { JointDesign } from "../model/joint/design.js";
import { type JointParameters, jointLayout, unpackJoint } from "../model/joint/parameters.js";
import type { Span } from "../model/parameters.js";
import { batches } from "../numeric/columns.js";
import { take, zeros } from "../numeric/matrix.js";
import type { JointOptions } from "../options/model.js";
import type { Effects } from "../posterior/effects.js";
import { blankEffects } from "../posterior/effects.js";
import { jointPosteriors } from "../posterior/joint.js";
import { type KnownClusters, knownClusters } from "../prediction/known-clusters.js";

type Choice = Pick<JointOptions, "effects" | "information"> & { rough?: boolean };

/** The posterior of all markers' effects together, as the effects of one grouping factor. */
export function estimateJointEffects(
  design: JointDesign,
  parameters: JointParameters,
  { effects = "mean", information, rough }: Choice,
): Effects {
  const all = blankEffects(design.ids.length, jointLayout(design.coding).factor.effects);
  for (const subjects of batches(design.ids.length)) {
    const outcome =
      information === "markers"
        ? { eventFree: new Float64Array(subjects.length) }
        : { eventFree: take(design.stop, subjects), causes: subjects.map((subject) => design.cause[subject]) };
    jointPosteriors(design, { subjects, ...outcome }, rough)
      .set(parameters)
      .writeEffects(effects, all, subjects[0]);
  }
  return all;
}

const remembered = new WeakMap<JointFit, Effects>();

/** b̂ as the options `effects` and `information` ask. Computed once for a fit, and shared: do not write to it. */
export function jointEffects(fit: JointFit): Effects {
  const effects =
    remembered.get(fit) ?? estimateJointEffects(fit.design, jointParametersOf(fit), fit.design.coding.options);
  remembered.set(fit, effects);
  return effects;
}

function ownEffects(
  { estimates: [all], covariances: [covariance], memberships }: Effects,
  { at, size }: Span,
): Effects {
  const estimates = zeros(all.rows, size);
  const covariances = zeros(all.rows, size * size);
  for (let subject = 0; subject < all.rows; subject++) {
    for (let a = 0; a < size; a++) {
      const from = subject * all.columns + at + a;
      estimates.values[subject * size + a] = all.values[from];
      for (let b = 0; b < size; b++) {
        covariances.values[(subject * size + a) * size + b] = covariance.values[from * all.columns + at + b];
      }
    }
  }
  return { estimates: [estimates], covariances: [covariances], memberships };
}

/** One marker's part of the joint effects. */
export const markerEffects = ({ coding }: JointDesign, effects: Effects, marker: number): Effects =>
  ownEffects(effects, jointLayout(coding).markers[marker].effects);

/** What a conditional prediction of one marker needs. */
export function markerClusters(fit: JointFit, marker: number): Promise<KnownClusters> {
  const { design, estimates } = fit;
  const layout = jointLayout(design.coding);
  const estimate = (values: Float64Array) =>
    markerEffects(design, estimateJointEffects(design, unpackJoint(layout, values), design.coding.options), marker)
      .estimates;
  return knownClusters(design.markers[marker], markerEffects(design, jointEffects(fit), marker), estimates, estimate);
}
