import { addRandomSlope, addTerm } from "../../formula/edit.js";
import { printName } from "../../formula/print.js";
import { spreadOf, standardized } from "../../numeric/columns.js";
import { mean } from "../../numeric/summary.js";
import { addSpread } from "../../prediction/means.js";
import { type CovarianceChange, offDiagonal, productsOf, reducedColumn } from "../score-tests/covariance-change.js";
import { boundaryChiSquare, chiSquareSkewness, type Evidence, unskewed } from "../score-tests/evidence.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { FittedResponse, TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, indicator, reads, variesWithin } from "./covariates.js";

const MOST_LEVELS = 6;

/** For each predictor that varies within a grouping factor: does its effect vary between the clusters? */
export function randomSlope(response: CheckedResponse): TestResult[] {
  const { groups, coding } = response.design;
  return groups.flatMap((grouping, group) =>
    response.variables.flatMap((variable) => {
      const { name, values, levels } = variable;
      if ((levels && levels.length > MOST_LEVELS) || reads(coding.groups[group].parts, name)) return [];
      return variesWithin(values, grouping) ? slopeResult(response, group, variable) : [];
    }),
  );
}

const hasSeveralLevels = ({ levels = [] }: Covariate): boolean => levels.length > 2;

/**
 * Tests the new effect's covariances with the others, then its variance. A factor's levels share one variance.
 * It stands apart from the result, whose functions would keep its long columns alive.
 */
function slopeTest(
  response: CheckedResponse,
  group: number,
  variable: Covariate,
): (Evidence & { estimates: Float64Array }) | undefined {
  const working = response.workingModel(group);
  const tests = response.covarianceTests(group);
  const { levels = [], values } = variable;
  const several = hasSeveralLevels(variable);
  const directions = several
    ? levels.map((_, level) => reducedColumn(working, indicator(variable, level)))
    : [reducedColumn(working, standardized(values).scores)];
  const covariances = several ? [] : tests.effects.map((effect) => tests.covariance([[directions[0], effect]]));
  const variance = offDiagonal(directions.map((x): CovarianceChange["pairs"][0] => [x, x]));
  const { components, places, estimates } = tests.test([...covariances, variance]);
  if (places.at(-1) !== covariances.length) return undefined;
  // The variance's score is about Σ λᵢχ²₁, where λᵢ is the information in cluster i.
  const skewness = chiSquareSkewness(directions.map((direction) => productsOf(working, direction, direction)));
  const z = unskewed(components[components.length - 1], skewness);
  return { ...boundaryChiSquare(components.slice(0, -1), z), estimates };
}

function slopeResult(response: CheckedResponse, group: number, variable: Covariate): TestResult[] {
  const test = slopeTest(response, group, variable);
  if (!test) return [];
  const { estimates, ...evidence } = test;
  const { name, spelling, levels } = variable;
  const working = response.workingModel(group);
  const several = hasSeveralLevels(variable);
  const unit = several ? 1 : spreadOf(variable.values).sd;
  const { columns } = response.design.coding.groups[group];
  return [
    {
      check: "random-slope",
      term: name,
      group: working.name,
      target: "conditional",
      ...evidence,
      claim: `the effect of ${name} differs between levels of ${working.name}`,
      explain(mended) {
        const value = (mended && fittedSd(mended, working.name, spelling)) ?? scoredSd(working, estimates) / unit;
        const measure = levels ? response.scale : `${response.scale} per unit of ${spelling}`;
        return {
          message: `The effect of ${name} differs between levels of ${working.name}, with an SD of about ${rounded(value)} ${measure}.`,
          effect: { value, measure: `SD of the effect, ${measure}`, negligible: response.isNegligible(value * unit) },
          advice: `Treat the standard error of ${name} as too small.`,
        };
      },
      remedies() {
        const slope = addRandomSlope(response.formula, spelling, working.name);
        const cells = addTerm(response.formula, `(1 | ${[...columns, name].map(printName).join(":")})`);
        return (several ? [cells, slope] : [slope]).map((formula) => ({ change: { formula } }));
      },
    },
  ];
}

/**
 * The new effect's SD, from one scoring step in twice its covariances c and then its variance. Covariances alone can raise
 * the flag, and they need a variance of at least |c|²/E(z D zᵀ). Adding |c| below keeps that finite where D vanishes.
 */
function scoredSd({ design, parameters, group }: WorkingModel, estimates: Float64Array): number {
  const covariance = Math.hypot(...estimates.subarray(0, -1)) / 2;
  const spread = new Float64Array(design.y.length);
  addSpread(spread, design.random[group], parameters.factors[group]);
  const least = covariance && covariance ** 2 / (mean(spread) + covariance);
  return Math.sqrt(Math.max(least, estimates[estimates.length - 1]));
}

function fittedSd({ design, parameters }: FittedResponse, groupName: string, spelling: string): number | undefined {
  const group = design.coding.groups.findIndex(({ name }) => name === groupName);
  const effect = design.coding.groups[group]?.names.findLastIndex((name) => name.startsWith(spelling)) ?? -1;
  if (effect < 0) return undefined;
  const { columns, values } = parameters.factors[group];
  return Math.hypot(...values.subarray(effect * columns, (effect + 1) * columns));
}
