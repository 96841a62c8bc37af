import { InputError } from "../../errors.js";
import type { JointDesign } from "../../model/joint/design.js";
import type { JointLayout, JointParameters } from "../../model/joint/parameters.js";
import { fromUserJoint, standardizeJoint, toUserJoint } from "../../model/joint/standardized.js";
import { type Matrix, zeros } from "../../numeric/matrix.js";
import { JointLikelihood } from "./likelihood.js";

/**
 * The likelihood's derivatives at given parameters, in standardized coordinates. Within each span of the layout these
 * are triangular in the user's, so the last few are zero exactly when the last few of the user's are.
 */
export interface JointScores {
  layout: JointLayout;
  logLik: number;
  /** A row for each subject. */
  scores: Matrix;
  /** Observed. */
  information: Float64Array;
  toUser(direction: Float64Array): JointParameters;
}

export async function jointScores(design: JointDesign, parameters: JointParameters): Promise<JointScores> {
  const standard = standardizeJoint(design, parameters.markers);
  const { layout } = standard;
  const point = fromUserJoint(standard, parameters);
  const likelihood = new JointLikelihood(standard, "auto");
  const gradient = new Float64Array(layout.size);
  const rough = likelihood.evaluate(point, gradient);
  if (!Number.isFinite(rough)) throw new InputError("The parameters give the data no finite likelihood.");
  likelihood.refine(point, rough);
  const scores = zeros(design.ids.length, layout.size);
  const measured = likelihood.measure(point, (subject, score) =>
    scores.values.set(score.subarray(0, layout.size), subject * layout.size),
  );
  return {
    layout,
    logLik: measured.value + likelihood.correction,
    scores,
    information: await likelihood.information(measured),
    toUser: (direction) => toUserJoint(standard, direction, 0),
  };
}
