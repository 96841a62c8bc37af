import { addRandomSlope, addTerm } from "../formula/edit.js";
import { printName } from "../formula/print.js";
import { dot } from "../numeric/matrix.js";
import { boundaryChiSquare, unskewed } from "./evidence.js";
import { directionOf, type Form, hollow } from "./forms.js";
import type { Mended, Probe } from "./probe.js";
import type { Response } from "./response.js";
import { indicators, reads, standardized, type Variable, variesWithin } from "./variables.js";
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

/** The new effect's covariances with the others, then its variance. A factor's levels share one variance. */
function slopeProbe(response: Response, group: number, variable: Variable): Probe[] {
  const { name, spelling, levels } = variable;
  const panel = response.panel(group);
  const tests = response.covarianceTests(group);
  const several = levels !== undefined && levels.length > 2;
  const { scores, sd } = standardized(variable.values);
  const directions = (several ? indicators(variable, 0) : [scores]).map((column) => directionOf(panel, column));
  const covariances = several ? [] : tests.effects.map((effect) => tests.covariance([[directions[0], effect]]));
  const test = tests.test([...covariances, hollow(directions.map((x): Form["pairs"][0] => [x, x]))]);
  if (test.places.at(-1) !== covariances.length) return [];

  // The score is about Σ λᵢχ²₁, where λᵢ is the information in cluster i.
  let [squares, cubes] = [0, 0];
  for (const { reduced } of directions) {
    const information = panel.clusterProducts(reduced, reduced);
    squares += dot(information, information);
    for (const value of information) cubes += value ** 3;
  }
  const z = unskewed(test.components[test.components.length - 1], (Math.sqrt(8) * cubes) / squares ** 1.5);
  const spread = Math.sqrt(Math.max(0, test.estimates[covariances.length]));
  const unit = several ? 1 : sd;
  const { columns } = response.design.coding.groups[group];
  return [
    {
      check: "random-slope",
      term: name,
      group: panel.name,
      target: "conditional",
      ...boundaryChiSquare(test.components.slice(0, -1), z),
      claim: `the effect of ${name} differs between levels of ${panel.name}`,
      explain(mended) {
        const value = (mended && fittedSd(mended, panel.name, spelling)) ?? spread / unit;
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

function fittedSd({ design, parameters }: Mended, groupName: string, spelling: string): number | undefined {
  const group = design.coding.groups.findIndex(({ name }) => name === groupName);
  const effect = design.coding.groups[group]?.names.findLastIndex((name) => name.startsWith(spelling)) ?? -1;
  if (effect < 0) return undefined;
  const { columns, values } = parameters.factors[group];
  return Math.hypot(...values.subarray(effect * columns, (effect + 1) * columns));
}
