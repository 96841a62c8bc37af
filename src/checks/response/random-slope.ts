import { addRandomSlope } from "../../formula/edit.js";
import { printName } from "../../formula/print.js";
import { spreadOf } from "../../numeric/columns.js";
import { mean } from "../../numeric/summary.js";
import { addSpread } from "../../prediction/means.js";
import { withRandomTerm } from "../fixes/edits.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { MendedResponse, TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, variesWithin } from "./covariates.js";
import { cellTest, slopeTest } from "./variance-components.js";

/** For each predictor that varies within a grouping factor: does its effect vary between the clusters? */
export function randomSlope(response: CheckedResponse): TestResult[] {
  return response.repeated.flatMap((group) =>
    response.variables.flatMap((variable) => {
      const isOpen =
        !response.hasSlope(group, variable.name) && variesWithin(variable.values, response.design.groups[group]);
      return isOpen ? slopeResult(response, group, variable) : [];
    }),
  );
}

/** For each pair of crossed grouping factors: do the rows that share both resemble each other more than the two explain? */
export function groupInteraction(response: CheckedResponse): TestResult[] {
  const { groups, coding } = response.design;
  const pairs = response.repeated.flatMap((second, k) => response.repeated.slice(0, k).map((first) => [first, second]));
  return pairs.flatMap((pair): TestResult[] => {
    // The factor with more levels has fewer cells in a cluster, which makes the test cheaper.
    const [coarse, fine] = pair.toSorted((a, b) => groups[a].levels.length - groups[b].levels.length);
    const names = pair.map((group) => coding.groups[group].name);
    const subject = { check: "group-interaction", group: names.join(":") } as const;
    const test = cellTest(response, fine, groups[coarse].index, subject);
    if (!test) return [];
    const { estimates, ...evidence } = test;
    const columns = [...new Set(pair.flatMap((group) => coding.groups[group].columns))];
    return [
      {
        ...subject,
        target: "conditional",
        ...evidence,
        claim: `${names[0]} and ${names[1]} interact`,
        explain(mended) {
          const value = (mended && fittedSd(mended, columns.join(":"), "")) ?? Math.sqrt(Math.max(estimates[0], 0));
          return {
            message: `The factors ${names[0]} and ${names[1]} interact: each pair of them has an effect of its own, with an SD of about ${rounded(value)} ${response.scale}.`,
            effect: {
              value,
              measure: `SD of the pairs' effects, ${response.scale}`,
              negligible: response.isNegligible(value),
            },
            advice: "Rows of one pair are not independent, so standard errors may be too small.",
          };
        },
        remedies: () => [
          { change: { formula: withRandomTerm(response.formula, `(1 | ${columns.map(printName).join(":")})`) } },
        ],
      },
    ];
  });
}

const hasSeveralLevels = ({ levels = [] }: Covariate): boolean => levels.length > 2;

function slopeResult(response: CheckedResponse, group: number, variable: Covariate): TestResult[] {
  const subject = {
    check: "random-slope",
    term: variable.name,
    group: response.design.coding.groups[group].name,
  } as const;
  const test = hasSeveralLevels(variable)
    ? cellTest(response, group, variable.values, subject)
    : slopeTest(response, group, variable.values, subject);
  if (!test) return [];
  const { estimates, ...evidence } = test;
  const { name, spelling, levels } = variable;
  const working = response.workingModel(group);
  const several = hasSeveralLevels(variable);
  const unit = several ? 1 : spreadOf(variable.values).sd;
  const { columns } = response.design.coding.groups[group];
  return [
    {
      ...subject,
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
        const cells = withRandomTerm(response.formula, `(1 | ${[...columns, name].map(printName).join(":")})`);
        const apart = withRandomTerm(response.formula, `(0 + ${spelling} | ${response.spellGroup(group)})`);
        // Without its correlations a slope may still be estimable where the full one is not.
        return (several ? [cells, slope] : [slope, levels ? cells : apart]).map((formula) => ({ change: { formula } }));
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

function fittedSd({ design, parameters }: MendedResponse, groupName: string, spelling: string): number | undefined {
  const group = design.coding.groups.findIndex(({ name }) => name === groupName);
  const effect = design.coding.groups[group]?.names.findLastIndex((name) => name.startsWith(spelling)) ?? -1;
  if (effect < 0) return undefined;
  const { columns, values } = parameters.factors[group];
  return Math.hypot(...values.subarray(effect * columns, (effect + 1) * columns));
}
