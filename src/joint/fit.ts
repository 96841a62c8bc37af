import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { diagonalOf } from "../mixed/parameters.js";
import { zeros } from "../numeric/matrix.js";
import { maximize, type Optimum } from "../numeric/optimizer.js";
import type { JointDesign } from "./design.js";
import { ENOUGH_NODES, onFewNodes } from "./few-nodes.js";
import { combineReports, describeIntegration, type Report } from "./integration.js";
import { JointLikelihood } from "./likelihood.js";
import { JointObjective } from "./objective.js";
import { type JointParameters, jointLayout, packJoint } from "./parameters.js";
import type { JointFit } from "./result.js";
import { fromUserJoint, type JointStandard, standardizeJoint, toUserJoint } from "./standard.js";
import { separateFits, startEvents } from "./start.js";
import { isWorthSharding, onThisThread, overThreads } from "./sum.js";
import { judgeJoint } from "./verdict.js";

export interface JointSettings extends Control {
  /** Where to start, in the user's units. */
  start?: JointParameters;
}

async function search(
  standard: JointStandard,
  start: Float64Array,
  control: Control,
): Promise<{ optimum: Optimum; report: Report }> {
  const { nodes = "auto" } = standard.design.coding.options;
  const isFew = nodes !== "auto" && nodes < ENOUGH_NODES;
  const whole =
    isFew || !isWorthSharding(standard) ? new JointLikelihood(standard, isFew ? Math.max(nodes, 5) : nodes) : undefined;
  const sum = whole ? onThisThread(whole) : await overThreads(standard, control.threads);
  try {
    let optimum = await maximize(new JointObjective(standard, sum), start, control);
    if (!Number.isFinite(optimum.value)) {
      throw new InputError(
        "The joint likelihood cannot be evaluated: the values overflow. Check the offsets and the weights.",
      );
    }
    if (isFew && whole) optimum = await maximize(onFewNodes(whole, nodes), optimum.point, control);
    return { optimum, report: combineReports(await sum.summaries()) };
  } finally {
    sum.stop();
  }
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
  // A variance of exactly zero is a stationary point.
  for (const i of diagonalOf({ factors: [standard.layout.factor] })) if (Math.abs(start[i]) < 1e-7) start[i] = 0.1;
  if (!settings.start) await startEvents(standard, start);

  const { optimum, report } = await search(standard, start, settings);
  const integration = describeIntegration(report, standard.layout.factor.effects, nodes);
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
    logLik: optimum.value + report.correction,
    parameterCount: standard.layout.size,
    integration,
  };
}
