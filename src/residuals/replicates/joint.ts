import { type Control, checkpoint } from "../../control.js";
import { type JointFit, jointParametersOf } from "../../fit/joint/result.js";
import { withResponses } from "../../model/censoring.js";
import { codeJointDesign } from "../../model/joint/coding/new-subjects.js";
import type { JointDesign } from "../../model/joint/design.js";
import { type JointParameters, jointLayout } from "../../model/joint/parameters.js";
import { columnRange } from "../../numeric/columns.js";
import type { Matrix } from "../../numeric/matrix.js";
import { type Random, seededRandom } from "../../numeric/random.js";
import { estimateJointEffects, jointEffects, markerEffects } from "../joint-effects.js";
import { markerObservations } from "../joint-observations.js";
import { leaveOneOut } from "../leave-one-out.js";
import { observe } from "../observations.js";
import { drawResponses } from "../simulate.js";
import { drawGivenEvents } from "./effects-given-events.js";
import {
  type FittedResponse,
  normals,
  pointLimit,
  REPLICATES,
  type Realization,
  type ReplicatedResponse,
} from "./response.js";
import { choosePlaces } from "./sample.js";

/** Each replicate integrates over each subject's effects, so fewer subjects are pictured than a mixed model's clusters. */
const PICTURED = { subjects: 1000, visits: 10_000, fewest: 40 };

/** A joint fit on the subjects that are pictured. */
export interface ReplicatedJointFit {
  fit: JointFit;
  markers: ReplicatedResponse[];
  /** b̂ of all markers together, in each replicate. */
  replicateEffects: Matrix[];
}

export function jointResponses(fit: JointFit): FittedResponse[] {
  const { design } = fit;
  const { effects = "mean", information } = design.coding.options;
  const effectsSource = `posterior ${effects}, from all visits ${information === "markers" ? "but not" : "and"} the event time`;
  return markerObservations(fit).map((columns, m) => ({
    id: design.markers.length > 1 ? `y${m + 1}` : "y",
    design: design.markers[m],
    parameters: jointParametersOf(fit).markers[m],
    observed: { y: design.markers[m].y, columns, effects: markerEffects(design, jointEffects(fit), m).estimates },
    effectsSource,
  }));
}

function sampleSubjects(fit: JointFit, random: Random): JointFit {
  const { coding, ids, markers, source } = fit.design;
  const visits = Math.max(...markers.map(({ rows }) => rows.length));
  const wanted = Math.max(
    PICTURED.fewest,
    Math.min(PICTURED.subjects, Math.ceil((ids.length * PICTURED.visits) / visits)),
  );
  if (ids.length <= wanted) return fit;
  const chosen = choosePlaces(ids.length, wanted, random);
  const kept = new Set(ids.filter((_, subject) => chosen[subject]));
  // A marker that few subjects have would otherwise be left with no rows.
  for (const { groups } of markers) kept.add(ids[groups[0].index[0]]);
  return { ...fit, design: codeJointDesign(coding, source.visits, source, { keep: (id) => kept.has(id) }) };
}

/** New markers from the given effects, with the b̂ that they lead to. */
function replicate(real: JointDesign, parameters: JointParameters, truth: Matrix, random: Random) {
  const { options } = real.coding;
  const spans = jointLayout(real.coding).markers;
  const markers = real.markers.map((marker, m) =>
    withResponses(marker, drawResponses(marker, parameters.markers[m], random, [columnRange(truth, spans[m].effects)])),
  );
  const design = { ...real, markers };
  const effects = estimateJointEffects(design, parameters, { ...options, rough: true });
  // Leaving a row out takes this posterior as normal, which spares several integrals for each row.
  const posterior =
    options.information === "markers" ? estimateJointEffects(design, parameters, { rough: true }) : effects;
  const realizations = markers.map((marker, m): Realization => {
    const own = markerEffects(design, effects, m);
    const extras = {
      leftOut: () => leaveOneOut(marker, parameters.markers[m], markerEffects(design, posterior, m)),
      sequential: () => normals(marker.y.length, random),
    };
    return { y: marker.y, columns: observe(marker, parameters.markers[m], own, extras), effects: own.estimates };
  });
  return { realizations, effects: effects.estimates[0] };
}

/** Replicates keep the real visits and event times, and draw the markers given those. So they have the same dropout. */
export async function replicateJoint(whole: JointFit, control: Control): Promise<ReplicatedJointFit> {
  const random = seededRandom(whole.design.coding.options.seed, 1);
  const fit = sampleSubjects(whole, random);
  const parameters = jointParametersOf(fit);
  const replicates: ReturnType<typeof replicate>[] = [];
  for (const [done, truth] of drawGivenEvents(fit.design, parameters, REPLICATES, random).entries()) {
    await checkpoint(control, { task: "Simulating from the model", done, total: REPLICATES });
    replicates.push(replicate(fit.design, parameters, truth, random));
  }
  const markers = jointResponses(fit).map((response, m, all) => ({
    ...response,
    replicates: replicates.map(({ realizations }) => realizations[m]),
    pointLimit: pointLimit(all.length),
  }));
  return { fit, markers, replicateEffects: replicates.map(({ effects }) => effects) };
}
