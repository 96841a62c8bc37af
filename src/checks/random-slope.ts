import { addRandomSlope, addTerm } from "../formula/edit.js";
import { printName } from "../formula/print.js";
import { spreadOf, standardized } from "../numeric/columns.js";
import { mean } from "../numeric/summary.js";
import { addSpread } from "../prediction/means.js";
import { boundaryChiSquare, chiSquareSkewness, type Evidence, unskewed } from "./evidence.js";
import { directionOf, type Form, hollow, productsOf } from "./forms.js";
import type { Panel } from "./panel.js";
import type { Mended, Probe } from "./probe.js";
import type { Response } from "./response.js";
import { indicator, reads, type Variable, variesWithin } from "./variables.js";
import { rounded } from "./wording.js";

const MOST_LEVELS = 6;

/** For each predictor that varies within a grouping factor: does its effect vary between the clusters? */
export function randomSlope(response: Response): Probe[] {
  const { groups, coding } = response.design;
  return groups.flatMap((grouping, group) =>
    response.variables.flatMap((variable) => {
      const { name, values, levels } = variable;
      if ((levels && levels.length > MOST_LEVELS) || reads(coding.groups[group].parts, name)) return [];
      return variesWithin(values, grouping) ? slopeProbe(response, group, variable) : [];
    }),
  );
}

const hasSeveralLevels = ({ levels = [] }: Variable): boolean => levels.length > 2;

/**
 * Tests the new effect's covariances with the others, then its variance. A factor's levels share one variance.
 * It stands apart from the probe, whose functions would keep its long columns alive.
 */
function slopeTest(
  response: Response,
  group: number,
  variable: Variable,
): (Evidence & { estimates: Float64Array }) | undefined {
  const panel = response.panel(group);
  const tests = response.covarianceTests(group);
  const { levels = [], values } = variable;
  const several = hasSeveralLevels(variable);
  const directions = several
    ? levels.map((_, level) => directionOf(panel, indicator(variable, level)))
    : [directionOf(panel, standardized(values).scores)];
  const covariances = several ? [] : tests.effects.map((effect) => tests.covariance([[directions[0], effect]]));
  const variance = hollow(directions.map((x): Form["pairs"][0] => [x, x]));
  const { components, places, estimates } = tests.test([...covariances, variance]);
  if (places.at(-1) !== covariances.length) return undefined;
  // The variance's score is about Σ λᵢχ²₁, where λᵢ is the information in cluster i.
  const skewness = chiSquareSkewness(directions.map((direction) => productsOf(panel, direction, direction)));
  const z = unskewed(components[components.length - 1], skewness);
  return { ...boundaryChiSquare(components.slice(0, -1), z), estimates };
}

function slopeProbe(response: Response, group: number, variable: Variable): Probe[] {
  const test = slopeTest(response, group, variable);
  if (!test) return [];
  const { estimates, ...evidence } = test;
  const { name, spelling, levels } = variable;
  const panel = response.panel(group);
  const several = hasSeveralLevels(variable);
  const unit = several ? 1 : spreadOf(variable.values).sd;
  const { columns } = response.design.coding.groups[group];
  return [
    {
      check: "random-slope",
      term: name,
      group: panel.name,
      target: "conditional",
      ...evidence,
      claim: `the effect of ${name} differs between levels of ${panel.name}`,
      explain(mended) {
        const value = (mended && fittedSd(mended, panel.name, spelling)) ?? scoredSd(panel, estimates) / unit;
        const measure = levels ? response.scale : `${response.scale} per unit of ${spelling}`;
        return {
          message: `The effect of ${name} differs between levels of ${panel.name}, with an SD of about ${rounded(value)} ${measure}.`,
          effect: { value, measure: `SD of the effect, ${measure}`, negligible: response.isNegligible(value * unit) },
          advice: `Treat the standard error of ${name} as too small.`,
        };
      },
      remedies() {
        const slope = addRandomSlope(response.formula, spelling, panel.name);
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
function scoredSd({ design, parameters, group }: Panel, estimates: Float64Array): number {
  const covariance = Math.hypot(...estimates.subarray(0, -1)) / 2;
  const spread = new Float64Array(design.y.length);
  addSpread(spread, design.random[group], parameters.factors[group]);
  const least = covariance && covariance ** 2 / (mean(spread) + covariance);
  return Math.sqrt(Math.max(least, estimates[estimates.length - 1]));
}

function fittedSd({ design, parameters }: Mended, groupName: string, spelling: string): number | undefined {
  const group = design.coding.groups.findIndex(({ name }) => name === groupName);
  const effect = design.coding.groups[group]?.names.findLastIndex((name) => name.startsWith(spelling)) ?? -1;
  if (effect < 0) return undefined;
  const { columns, values } = parameters.factors[group];
  return Math.hypot(...values.subarray(effect * columns, (effect + 1) * columns));
}
