import { chooseFamily } from "../families/index.js";
import type { MixedStatistics } from "../fit/statistics.js";
import type { DfBasis } from "../model/degrees-of-freedom.js";
import type { ResponseModel } from "../model/parameters.js";
import type { KnownClusters } from "../prediction/known-clusters.js";
import { checkEffects, clusterEffects } from "./effects.js";
import { choice, converted, demandLength, type Field, finite, list, optional, record, vector, whole } from "./field.js";
import { familyName, linkName } from "./options.js";
import { checkParameters, responseCoding, responseParameters } from "./response.js";
import { commonStatistics } from "./statistics.js";

/** A mixed model without its data. */
export interface MixedContents {
  statistics: MixedStatistics;
  model: ResponseModel;
  effects?: KnownClusters;
}

/** The leverages of CR2 are left out, since they describe single clusters. */
const degreesOfFreedom = (): Field<DfBasis> =>
  converted(
    record({
      method: choice("satterthwaite", "kenward-roger", "cr2"),
      covariance: vector(),
      slopes: optional(list(vector())),
      coefficientDf: optional(vector()),
    }),
    ({ method, covariance, slopes = [], coefficientDf = new Float64Array(0) }): DfBasis =>
      method === "cr2" ? { method, covariance, coefficientDf } : { method, covariance, slopes },
    (basis) => ({ slopes: undefined, coefficientDf: undefined, ...basis }),
  );

function checkDfBasis(basis: DfBasis, size: number): void {
  demandLength(basis.covariance, size ** 2, "dfBasis.covariance");
  if (basis.method === "cr2") demandLength(basis.coefficientDf, size, "dfBasis.coefficientDf");
  else for (const [k, slope] of basis.slopes.entries()) demandLength(slope, size ** 2, `dfBasis.slopes[${k}]`);
}

export function mixedFile(): Field<MixedContents> {
  const stored = record({
    statistics: record({ ...commonStatistics(), family: familyName(), link: linkName() }),
    coding: responseCoding(),
    estimates: responseParameters(),
    directions: list(responseParameters()),
    dfBasis: optional(degreesOfFreedom()),
    unbounded: optional(
      list(
        record({
          block: choice("fixed", "shape", "zero", "mixture"),
          index: whole(),
          sign: whole(-1, 1),
          limit: optional(finite()),
        }),
      ),
    ),
    effects: optional(clusterEffects()),
  });
  return converted(
    stored,
    ({ statistics, coding, estimates, directions, dfBasis, unbounded, effects }): MixedContents => {
      checkParameters(coding, estimates, "estimates");
      for (const [k, direction] of directions.entries()) checkParameters(coding, direction, `directions[${k}]`);
      if (dfBasis) checkDfBasis(dfBasis, estimates.fixed.length);
      if (effects) checkEffects(effects, coding, directions.length, "effects");
      const family = chooseFamily(coding.options);
      return { statistics, model: { coding, family, parameters: estimates, directions, dfBasis, unbounded }, effects };
    },
    ({ statistics, model, effects }) => ({ ...model, statistics, estimates: model.parameters, effects }),
  );
}
