import { InputError } from "../../errors.js";
import type { JointDesign } from "../../model/joint/design.js";
import type { JointLayout, JointParameters } from "../../model/joint/parameters.js";
import { fromUserJoint, standardizeJoint, toUserJoint } from "../../model/joint/standardized.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import type { Matrix } from "../../numeric/matrix.js";
import { copy, zeros } from "../../numeric/matrix.js";
import { jointQuadrature } from "./joint.js";
import type { Quadrature } from "./likelihood.js";
import { mixedQuadrature, planQuadrature } from "./mixed.js";

// Each cluster's score, from which influence and the sandwich estimator follow.

/** A likelihood's derivatives at given parameters, in standardized coordinates. */
export interface ClusterScores {
  /** Of the standardized responses. */
  logLik: number;
  /** A row for each cluster. */
  scores: Matrix;
  /** Observed. */
  information: Float64Array;
}

async function scoresAt(likelihood: Quadrature, point: Float64Array): Promise<ClusterScores> {
  const size = point.length;
  const gradient = new Float64Array(size);
  const value = likelihood.evaluate(point, gradient);
  if (!Number.isFinite(value)) throw new InputError("The parameters give the data no finite likelihood.");
  await likelihood.refine({ point, value });
  const scores = zeros(likelihood.clusters, size);
  likelihood.onScore = (cluster, score) => copy(score, 0, size, scores.values, cluster * size);
  likelihood.expectInformation();
  const logLik = likelihood.evaluate(point, gradient) + likelihood.summary().correction;
  likelihood.onScore = undefined;
  return { logLik, scores, information: await likelihood.information({ point }) };
}

/** Of a model with one grouping factor that is not linear, at a point of its optimizer. */
export const mixedScores = (standard: StandardizedDesign, point: Float64Array): Promise<ClusterScores> =>
  scoresAt(mixedQuadrature(standard, planQuadrature(standard, "auto")), point);

/**
 * Within each span of the layout the standardized coordinates are triangular in the user's, so the last few scores are
 * zero exactly when the last few of the user's are.
 */
export interface JointScores extends ClusterScores {
  layout: JointLayout;
  toUser(direction: Float64Array): JointParameters;
}

export async function jointScores(design: JointDesign, parameters: JointParameters): Promise<JointScores> {
  const standard = standardizeJoint(design, parameters.markers);
  const found = await scoresAt(jointQuadrature(standard, "auto"), fromUserJoint(standard, parameters));
  return {
    ...found,
    logLik: found.logLik + standard.logJacobian,
    layout: standard.layout,
    toUser: (direction) => toUserJoint(standard, direction, 0),
  };
}
