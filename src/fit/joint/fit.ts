import type { Control } from "../../control.js";
import { InputError } from "../../errors.js";
import { jointScores } from "../../likelihood/clustered/cluster-scores.js";
import { jointLikelihood } from "../../likelihood/clustered/joint-objective.js";
import { shareableJointSeconds } from "../../likelihood/clustered/joint-shard.js";
import { checkNodes } from "../../likelihood/clustered/node-limits.js";
import type { JointDesign } from "../../model/joint/design.js";
import { type JointParameters, jointLayout, packJoint } from "../../model/joint/parameters.js";
import {
  fromUserJoint,
  type StandardizedJointDesign,
  standardizeJoint,
  toUserJoint,
} from "../../model/joint/standardized.js";
import { diagonalOf } from "../../model/parameters.js";
import { invertInformation } from "../../numeric/information.js";
import { matrixOf, rowsOf } from "../../numeric/matrix.js";
import { maximize } from "../../numeric/optimizer.js";
import { WorkerPool } from "../../threads/pool.js";
import { judgeMixture } from "../mixture-verdict.js";
import { sandwichNotes, sandwichRoot } from "../robust.js";
import { highestMaximum } from "./modes.js";
import { type JointFit, jointParametersOf } from "./result.js";
import { separateFits, startEvents } from "./start.js";
import { judgeJoint } from "./verdict.js";

export interface JointSettings extends Control {
  /** Where to start, in the user's units. */
  start?: JointParameters;
}

/** Maximizes the joint likelihood of a design. */
export async function fitJointDesign(design: JointDesign, settings: JointSettings = {}): Promise<JointFit> {
  const { nodes = "auto" } = design.coding.options;
  if (nodes !== "auto") checkNodes(nodes, 1);
  const fit = await WorkerPool.during(shareableJointSeconds(design), settings.threads, (pool) =>
    estimate(design, settings, pool),
  );
  return design.coding.options.se === "robust" && fit.converged ? withSandwich(fit) : fit;
}

async function withSandwich(fit: JointFit): Promise<JointFit> {
  const { design, estimates } = fit;
  const { scores, information, toUser } = await jointScores(design, jointParametersOf(fit));
  const layout = jointLayout(design.coding);
  const rows = sandwichRoot(invertInformation(information, scores.columns).root, scores);
  const directions = matrixOf(
    rows.map((row) => packJoint(layout, toUser(row))),
    layout.size,
  );
  return {
    ...fit,
    estimates: { values: estimates.values, directions, modelDirections: estimates.directions },
    notes: [...fit.notes, ...sandwichNotes(scores.rows)],
  };
}

/** Climbs from `start` to a maximum and judges it. */
async function search(standard: StandardizedJointDesign, start: Float64Array, control: Control, pool?: WorkerPool) {
  const likelihood = jointLikelihood(standard, pool);
  const optimum = await maximize(likelihood, start, control);
  if (!Number.isFinite(optimum.value)) {
    throw new InputError(
      "The joint likelihood cannot be evaluated: the values overflow. Check the offsets and the weights.",
    );
  }
  const { correction = 0, ...integration } = await likelihood.integration();
  return { likelihood, optimum, correction, integration, verdict: judgeJoint(standard, optimum, integration) };
}

async function estimate(design: JointDesign, settings: JointSettings, pool?: WorkerPool): Promise<JointFit> {
  const { coding } = design;
  const given = settings.start ?? { markers: await separateFits(design, settings), causes: [] };
  const standard = standardizeJoint(design, given.markers);
  const start = fromUserJoint(standard, given);
  // A variance of exactly zero is a stationary point.
  for (const i of diagonalOf([standard.layout.factor])) if (Math.abs(start[i]) < 1e-7) start[i] = 0.1;
  if (!settings.start) await startEvents(standard, start);

  const first = await search(standard, start, settings, pool);
  const { best, notes: maximaNotes } = settings.start
    ? { best: first, notes: [] }
    : await highestMaximum(standard, first, (from) => search(standard, from, { signal: settings.signal }, pool));
  const { likelihood, optimum, correction, integration, verdict } = best;
  const { notes } = await judgeMixture(coding.markers[0], standard.layout.markers[0].mixture, optimum, likelihood);
  verdict.notes.push(...notes, ...maximaNotes);

  const layout = jointLayout(coding);
  const inUserUnits = (point: Float64Array, origin: 0 | 1) => packJoint(layout, toUserJoint(standard, point, origin));
  const directions = matrixOf(
    rowsOf(optimum.root).map((row) => inUserUnits(row, 0)),
    layout.size,
  );
  return {
    kind: "joint",
    design,
    ...verdict,
    method: "ML",
    estimates: { values: inUserUnits(optimum.point, 1), directions },
    logLik: optimum.value + correction + standard.logJacobian,
    parameterCount: standard.layout.size,
    integration,
  };
}
