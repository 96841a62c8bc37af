import { chooseFamily } from "../families/index.js";
import type { MixedStatistics } from "../fit/statistics.js";
import type { ResponseModel } from "../model/parameters.js";
import type { KnownClusters } from "../prediction/known-clusters.js";
import { checkEffects, clusterEffects } from "./effects.js";
import { converted, demandLength, type Field, list, optional, record, vector } from "./field.js";
import { familyName, linkName } from "./options.js";
import { checkParameters, responseCoding, responseParameters } from "./response.js";
import { commonStatistics } from "./statistics.js";

/** A mixed model without its data. */
export interface MixedContents {
  statistics: MixedStatistics;
  model: ResponseModel;
  effects?: KnownClusters;
}

export function mixedFile(): Field<MixedContents> {
  const stored = record({
    statistics: record({ ...commonStatistics(), family: familyName(), link: linkName() }),
    coding: responseCoding(),
    estimates: responseParameters(),
    directions: list(responseParameters()),
    covarianceSlopes: optional(list(vector())),
    effects: optional(clusterEffects()),
  });
  return converted(
    stored,
    ({ statistics, coding, estimates, directions, covarianceSlopes, effects }): MixedContents => {
      checkParameters(coding, estimates, "estimates");
      for (const [k, direction] of directions.entries()) checkParameters(coding, direction, `directions[${k}]`);
      for (const [k, slope] of covarianceSlopes?.entries() ?? [])
        demandLength(slope, estimates.fixed.length ** 2, `covarianceSlopes[${k}]`);
      if (effects) checkEffects(effects, coding, directions.length, "effects");
      const family = chooseFamily(coding.options);
      return { statistics, model: { coding, family, parameters: estimates, directions, covarianceSlopes }, effects };
    },
    ({ statistics, model, effects }) => ({ ...model, statistics, estimates: model.parameters, effects }),
  );
}
