import type { Control } from "../../control.js";
import { InputError } from "../../errors.js";
import { jointIntegrand, wholeClusters } from "../../likelihood/clustered/histories.js";
import { type Integrand, ROUGH } from "../../likelihood/clustered/integrand.js";
import type { JointDesign } from "../../model/joint/design.js";
import { noExposures } from "../../model/joint/exposure.js";
import { jointFactor, jointLayout, packJoint, unpackJoint } from "../../model/joint/parameters.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import { componentCount, overallFactor } from "../../model/mixture.js";
import type { Parameters } from "../../model/parameters.js";
import { triangular } from "../../model/standardized.js";
import { cholesky } from "../../numeric/cholesky.js";
import { evenSample } from "../../numeric/columns.js";
import { matrixOf, multiply, rowsOf, zeros } from "../../numeric/matrix.js";
import { sum } from "../../numeric/summary.js";
import { fitFinite } from "../mixed.js";
import { parametersOf } from "../result.js";
import { regressEvents } from "./two-stage.js";
import { unidentified } from "./verdict.js";

/** Each marker's own mixed model, with its effects placed among the joint ones and uncorrelated with the others. */
export async function separateFits(design: JointDesign, { signal, threads }: Control): Promise<Parameters[]> {
  const layout = jointLayout(design.coding);
  const fitted: Parameters[] = [];
  for (const [m, marker] of design.markers.entries()) {
    const isRough = componentCount(marker.coding) === 1;
    const parameters = parametersOf(await fitFinite(marker, { signal, threads, isRough }));
    const { at, size } = layout.markers[m].effects;
    const factor = zeros(size, layout.factor.effects);
    for (let e = 0; e < size; e++) {
      factor.values.set(parameters.factors[0].values.subarray(e * size, (e + 1) * size), e * factor.columns + at);
    }
    fitted.push({ ...parameters, factors: [factor] });
  }
  return fitted;
}

/** The integrands of the subjects' markers alone. */
function markerIntegrand({ design, layout, markers }: StandardizedJointDesign): Integrand {
  const count = design.ids.length;
  return jointIntegrand(design.coding, layout, markers, {
    visits: markers.map(({ starts }) => wholeClusters(starts)),
    exposures: noExposures(design, count),
  });
}

const withoutMode = ({ ids, coding }: JointDesign, subject: number): InputError =>
  new InputError(
    `The random effects of ${coding.markers[0].groups[0].name} ${ids[subject]} have no mode under the markers' own models, so the joint fit has no start. Look for an extreme value in its visits.`,
  );

const EM_STEPS = 12;
const EM_SUBJECTS = 2000;

/** Brings in the correlations between markers by EM steps, D ← Λ E(uuᵀ) Λᵀ, on each posterior's normal approximation. */
function correlateMarkers(
  { design, layout }: StandardizedJointDesign,
  integrand: Integrand,
  point: Float64Array,
): void {
  const { at, effects: size, rows, columns } = layout.factor;
  const { mode, root } = integrand.grid;
  const stride = Math.ceil(design.ids.length / EM_SUBJECTS);
  for (let step = 0; step < EM_STEPS; step++) {
    const second = zeros(size, size);
    let count = 0;
    integrand.set(point);
    for (let subject = 0; subject < design.ids.length; subject += stride) {
      if (!integrand.place(subject, ROUGH)) throw withoutMode(design, subject);
      count++;
      for (let e = 0; e < rows.length; e++) {
        let total = mode[rows[e]] * mode[columns[e]];
        for (let a = 0; a < size; a++) total += root[a * size + rows[e]] * root[a * size + columns[e]];
        second.values[rows[e] * size + columns[e]] += total;
      }
    }
    if (!cholesky(second.values, size)) return;
    const factor = multiply(jointFactor(unpackJoint(layout, point)), second).values;
    for (let e = 0; e < rows.length; e++) point[at + e] = factor[rows[e] * size + columns[e]] / Math.sqrt(count);
  }
}

/** The SD of the frailty where the search starts. Recurrent events in medicine mostly have one between 0.3 and 1.5. */
const FRAILTY_START = 0.6;

/** Completes a point that has the markers' parameters. Refuses an event model that has no finite estimate. */
export async function startEvents(standard: StandardizedJointDesign, point: Float64Array): Promise<void> {
  const { layout } = standard;
  if (layout.markers[0].mixture.size === 0) return regressOnMarkers(standard, point);
  // One normal with the mixture's overall covariance predicts the trajectories well enough for a start.
  const parameters = unpackJoint(layout, point);
  const [marker] = parameters.markers;
  const root = triangular(overallFactor(marker, 0));
  const factor = matrixOf(rowsOf(root), layout.factor.effects);
  const single = packJoint(layout, {
    ...parameters,
    markers: [{ ...marker, mixture: marker.mixture.map(() => 0), factors: [factor] }],
  });
  await regressOnMarkers(standard, single);
  point.set(packJoint(layout, { ...unpackJoint(layout, single), markers: [marker] }));
}

async function regressOnMarkers(standard: StandardizedJointDesign, point: Float64Array): Promise<void> {
  const integrand = markerIntegrand(standard);
  if (standard.markers.length > 1) correlateMarkers(standard, integrand, point);
  integrand.set(point);
  const { ids, entry, coding } = standard.design;
  const regress = (subjects: Int32Array, fineness: number, smoothing?: number) => {
    for (const subject of subjects) if (!integrand.locate(subject, ROUGH)) throw withoutMode(standard.design, subject);
    return regressEvents(standard, point, { subjects, modes: integrand.modes }, fineness, smoothing);
  };
  const everyone = Int32Array.from(ids.keys());
  // A sample, or a coarse rule in time, can itself leave a parameter free, so all subjects on a fine one have the last word.
  const direction = (await regress(evenSample(ids.length, sampleSize(standard)), 0.55)) && (await regress(everyone, 3));
  if (direction) throw unidentified(standard, direction);
  // Before anyone has entered, a free spline can run to hazards that nobody would have survived.
  if (entry && coding.baseline.kind === "spline") await regress(everyone, 1, 0.1);
  const { factor } = standard.layout;
  if (coding.recurrent) point[factor.at + factor.size - 1] = FRAILTY_START;
}

/** Enough subjects for a few hundred events to each parameter of the event model. */
function sampleSize({ design: { cause, episodes }, layout }: StandardizedJointDesign): number {
  const counts = [cause.reduce((count, each) => count + +(each >= 0), 0), sum(episodes?.recurs ?? [])];
  const events = Math.min(...counts.filter((count) => count > 0));
  return Math.ceil((200 * (layout.size - layout.causes[0].baseline.at) * cause.length) / events);
}
