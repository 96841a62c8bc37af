import { chooseFamily } from "../families/index.js";
import type { MixedCoding } from "../mixed/design.js";
import type { Parameters, ResponseModel } from "../mixed/parameters.js";
import type { MixedStatistics } from "../mixed/statistics.js";
import type { KnownClusters } from "../residuals/known-clusters.js";
import { checkEffects, clusterEffects } from "./effects.js";
import {
  converted,
  demandLength,
  demandShape,
  type Field,
  list,
  matrix,
  optional,
  real,
  record,
  vector,
} from "./field.js";
import { familyName, linkName } from "./options.js";
import { responseCoding } from "./response.js";
import { commonStatistics } from "./statistics.js";

/** A mixed model without its data. */
export interface MixedContents {
  statistics: MixedStatistics;
  model: ResponseModel;
  effects?: KnownClusters;
}

const parameterSet = (): Field<Parameters> =>
  record({
    fixed: vector(),
    zero: vector(),
    factors: list(matrix()),
    variance: vector(),
    logDispersion: real(),
    serial: real(),
  });

function checkSizes(coding: MixedCoding, { fixed, zero, factors, variance }: Parameters, path: string): void {
  const isGaussian = (coding.options.family ?? "gaussian") === "gaussian";
  demandLength(fixed, coding.fixed.names.length, `${path}.fixed`);
  demandLength(zero, coding.zero?.names.length ?? 0, `${path}.zero`);
  demandLength(variance, isGaussian ? (coding.variance?.names.length ?? 1) : 0, `${path}.variance`);
  demandLength(factors, coding.groups.length, `${path}.factors`);
  for (const [g, { names }] of coding.groups.entries())
    demandShape(factors[g], names.length, names.length, `${path}.factors[${g}]`);
}

export function mixedFile(): Field<MixedContents> {
  const stored = record({
    statistics: record({ ...commonStatistics(), family: familyName(), link: linkName() }),
    coding: responseCoding(),
    estimates: parameterSet(),
    directions: list(parameterSet()),
    covarianceSlopes: optional(list(vector())),
    effects: optional(clusterEffects()),
  });
  return converted(
    stored,
    ({ statistics, coding, estimates, directions, covarianceSlopes, effects }): MixedContents => {
      checkSizes(coding, estimates, "estimates");
      for (const [k, direction] of directions.entries()) checkSizes(coding, direction, `directions[${k}]`);
      for (const [k, slope] of covarianceSlopes?.entries() ?? [])
        demandLength(slope, estimates.fixed.length ** 2, `covarianceSlopes[${k}]`);
      const sizes = coding.groups.map(({ names }) => names.length);
      if (effects) checkEffects(effects, sizes, directions.length);
      const family = chooseFamily(coding.options);
      return { statistics, model: { coding, family, parameters: estimates, directions, covarianceSlopes }, effects };
    },
    ({ statistics, model, effects }) => ({ ...model, statistics, estimates: model.parameters, effects }),
  );
}
