import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { zeros } from "../numeric/matrix.js";
import { maximize } from "../numeric/optimizer.js";
import type { JointDesign } from "./design.js";
import { ENOUGH_NODES, onFewNodes } from "./few-nodes.js";
import { JointLikelihood } from "./likelihood.js";
import { JointObjective } from "./objective.js";
import { type JointParameters, jointLayout, packJoint } from "./parameters.js";
import type { JointFit } from "./result.js";
import { fromUserJoint, standardizeJoint, toUserJoint } from "./standard.js";
import { separateFits, startEvents } from "./start.js";
import { judgeJoint } from "./verdict.js";

export interface JointSettings extends Control {
  /** Where to start, in the user's units. */
  start?: JointParameters;
}

/** Maximizes the joint likelihood of a design. */
export async function fitJointDesign(design: JointDesign, settings: JointSettings = {}): Promise<JointFit> {
  const { coding } = design;
  const { nodes = "auto" } = coding.options;
  if (nodes !== "auto" && nodes > limits.nodesPerDimension) {
    throw new InputError(`${nodes} nodes is too many. The limit is ${limits.nodesPerDimension} for each effect.`);
  }
  const given = settings.start ?? { markers: await separateFits(design, settings), causes: [] };
  const standard = standardizeJoint(design, given.markers);
  const start = fromUserJoint(standard, given);
  const { at, rows, columns } = standard.layout.factor;
  // A variance of exactly zero is a stationary point.
  for (let e = 0; e < rows.length; e++)
    if (rows[e] === columns[e] && Math.abs(start[at + e]) < 1e-7) start[at + e] = 0.1;
  if (!settings.start) await startEvents(standard, start);

  const isFew = nodes !== "auto" && nodes < ENOUGH_NODES;
  const likelihood = new JointLikelihood(standard, isFew ? Math.max(nodes, 5) : nodes);
  let optimum = await maximize(new JointObjective(standard, likelihood), start, settings);
  if (!Number.isFinite(optimum.value)) {
    throw new InputError(
      "The joint likelihood cannot be evaluated: the values overflow. Check the offsets and the weights.",
    );
  }
  if (isFew) optimum = await maximize(onFewNodes(likelihood, nodes), optimum.point, settings);
  const integration = likelihood.integration(isFew ? nodes : undefined);
  const verdict = judgeJoint(standard, optimum, integration);

  const layout = jointLayout(coding);
  const { root } = optimum;
  const directions = zeros(root.rows, layout.size);
  for (let k = 0; k < root.rows; k++) {
    const direction = toUserJoint(standard, root.values.subarray(k * root.columns), 0);
    directions.values.set(packJoint(layout, direction), k * layout.size);
  }
  return {
    kind: "joint",
    design,
    ...verdict,
    method: "ML",
    estimates: { values: packJoint(layout, toUserJoint(standard, optimum.point)), directions },
    logLik: optimum.value + likelihood.correction,
    parameterCount: standard.layout.size,
    integration,
  };
}
