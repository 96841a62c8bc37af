import { gaussianLikelihood } from "../fit/gaussian.js";
import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import { integratedLikelihood, warmStart, withMethodOf } from "../fit/mixed.js";
import type { MixedFit } from "../fit/result.js";
import { parametersOf } from "../fit/result.js";
import { jointLikelihood } from "../likelihood/clustered/joint-objective.js";
import { hasNormalErrors, isLinear } from "../model/effects.js";
import { jointLayout, packJoint, unpackJoint } from "../model/joint/parameters.js";
import { fromUserJoint, standardizeJoint, toUserJoint } from "../model/joint/standardized.js";
import { layoutOf, pack, unpack } from "../model/parameters.js";
import { standardize, toUser } from "../model/standardized.js";
import { TiedParameters } from "../model/tied-parameters.js";
import { hasTiedTerms } from "../model/tied-terms.js";
import { dot, type Matrix } from "../numeric/matrix.js";
import type { Objective } from "../numeric/objective.js";
import type { Fit } from "./fits.js";

/** A fit's likelihood as a profile needs it: a function of the standardized parameters, with a way back to the user's. */
export interface ProfiledLikelihood {
  likelihood: Objective;
  /** At or near the maximum. */
  start: Float64Array;
  /** The affine map to the layout of the fit's estimates. */
  toValues(point: Float64Array): Float64Array;
  /** The SD of z b in a typical row of a response that is not Gaussian; else 0. */
  linkSd(point: Float64Array): number;
  /** Present if tied terms keep the point from moving freely. */
  tied?: TiedParameters;
}

const sdOf = (factors: Matrix[]): number =>
  Math.sqrt(factors.reduce((total, { values }) => total + dot(values, values), 0));

async function mixedSurface(fit: MixedFit): Promise<ProfiledLikelihood> {
  const standard = withMethodOf(standardize(fit.design), fit.integration);
  const layout = layoutOf(fit.design.coding);
  const isGaussian = isLinear(fit.design.coding);
  return {
    likelihood: await (isGaussian ? gaussianLikelihood : integratedLikelihood)(standard),
    start: warmStart(standard, parametersOf(fit)),
    toValues: (point) => pack(layout, toUser(standard.scaling, unpack(standard.layout, point))),
    linkSd: (point) => (isGaussian ? 0 : sdOf(unpack(standard.layout, point).factors)),
    tied: hasTiedTerms(fit.design.coding) ? new TiedParameters(standard) : undefined,
  };
}

function jointSurface(fit: JointFit): ProfiledLikelihood {
  const { coding } = fit.design;
  const parameters = jointParametersOf(fit);
  const standard = standardizeJoint(fit.design, parameters.markers);
  const layout = jointLayout(coding);
  const isCurved = coding.markers.map((marker) => !hasNormalErrors(marker));
  return {
    likelihood: jointLikelihood(standard),
    start: fromUserJoint(standard, parameters),
    toValues: (point) => packJoint(layout, toUserJoint(standard, point)),
    linkSd: (point) =>
      sdOf(unpackJoint(standard.layout, point).markers.flatMap(({ factors }, m) => (isCurved[m] ? factors : []))),
  };
}

export const profiledLikelihoodOf = async (fit: Fit): Promise<ProfiledLikelihood> =>
  fit.kind === "mixed" ? mixedSurface(fit) : jointSurface(fit);
