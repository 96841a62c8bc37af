import { printName } from "../../formula/print.js";
import { FAMILY_NAMES, type FamilyName } from "../../options/model.js";
import { withRandomTerm } from "../fixes/edits.js";
import { asFallback, withFamily } from "../fixes/scales.js";
import { twoSided } from "../score-tests/evidence.js";
import { NEGLIGIBLE_WEIGHT, type PosteriorGrid } from "../score-tests/posterior-grid.js";
import { RowScores } from "../score-tests/row-scores.js";
import type { Remedy, TestResult } from "../test-result.js";
import { ratioText, rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type ContrastRecipe, CountMoments, discreteContrast, spreadRecipe, zerosRecipe } from "./count-contrasts.js";
import { clusterAt, SMALL_CLUSTER } from "./outliers.js";
import { tiedShare } from "./time.js";

/** A test of a whole distribution, with its p if the outliers are left out. */
export interface DistributionTest {
  result: TestResult;
  withoutOutliers: number;
}

type Description = Omit<TestResult, "p" | "strength">;

/** Do the counts vary more or less than the family allows, and are there too many or too few zeros? */
export function countTests(response: CheckedResponse, outliers: number[]): DistributionTest[] {
  const { design, family, parameters } = response;
  const working = response.workingModel();
  const { starts, grid } = working;
  if (!grid || response.isBinary || family.categorical) return [];
  // A wild count moves its cluster's effect, and with it the other rows of a small cluster.
  const moved = outliers.flatMap((row) => {
    const [from, to] = [starts[clusterAt(starts, row)], starts[clusterAt(starts, row) + 1]];
    return to - from > SMALL_CLUSTER ? [row] : Array.from({ length: to - from }, (_, k) => from + k);
  });
  const testOf = (check: "dispersion" | "zeros", recipe: ContrastRecipe, describe: (z: number) => Description) => {
    const total = new RowScores(working, grid, discreteContrast(grid, recipe)).total();
    if (!total) return response.skip({ check }, "these counts hold no information on it");
    const { z } = total;
    const rest = total.without(moved);
    return [{ result: { ...describe(z), ...twoSided(z) }, withoutOutliers: rest * z > 0 ? twoSided(rest).p : 1 }];
  };
  const hasRowEffect = working.clusterCount === design.y.length && working.dimension > 0;
  const isFree = family.dispersion !== undefined && Math.abs(parameters.dispersion[0]) < FREE_DISPERSION;
  const hasZeros = !family.zeroModel && family.support.holds(0);
  return [
    ...(hasRowEffect ? [] : testOf("dispersion", spreadRecipe(family), (z) => dispersionResult(response, grid, z))),
    ...(hasZeros ? testOf("zeros", zerosRecipe(family, isFree), (z) => zerosResult(response, grid, z)) : []),
  ];
}

/** A log dispersion beyond this has run to the limit where the family is a simpler one, and is not free to move. */
const FREE_DISPERSION = Math.log(1e4);

/** The posterior mean of a function of each row's distribution, summed over the rows. */
function expectedSum(grid: PosteriorGrid, f: (counts: CountMoments, row: number, node: number) => number): number {
  const counts = new CountMoments(grid.rows.family);
  let total = 0;
  grid.sweep((_, from, to, count) => {
    for (let j = from; j < to; j++)
      for (let k = 0; k < count; k++)
        if (grid.posterior[k] > NEGLIGIBLE_WEIGHT) total += grid.posterior[k] * f(counts, j, k);
  });
  return total;
}

/** The same counts in these families. If `withoutZeros`, in their forms that are cut off at zero. */
function inFamilies(
  response: CheckedResponse,
  names: FamilyName[],
  withoutZeros = !response.family.support.holds(0),
): Remedy[] {
  const { link } = response.design.coding.options;
  const wanted = names.map((name) => (withoutZeros ? `truncated_${name}` : name));
  return FAMILY_NAMES.filter((name) => wanted.includes(name)).flatMap((name) => withFamily(response, name, { link }));
}

/** The families whose variance grows with the mean in another way. */
export const otherCountFamilies = (response: CheckedResponse): Remedy[] =>
  inFamilies(response, response.family.trials ? ["betabinomial"] : ["negbin", "negbin1"]);

/** The families that let counts vary more, and an effect for each row. */
export function overdispersed(response: CheckedResponse): Remedy[] {
  const { design, variables, time, primary, formula, family } = response;
  if (family.categorical) return [];
  const apart = [time ?? [], ...variables]
    .flat()
    .find(({ name, values }) => design.table.columns.has(name) && tiedShare(values, design.groups[primary]) === 0);
  const cells =
    apart && response.repeated.length > 0 ? [`${response.spellGroup(primary)}:${printName(apart.name)}`] : [];
  const rowEffects = cells.map((cell) => ({ change: { formula: withRandomTerm(formula, `(1 | ${cell})`) } }));
  return [...otherCountFamilies(response), ...asFallback(rowEffects)];
}

function dispersionResult(response: CheckedResponse, grid: PosteriorGrid, z: number): Description {
  const { family } = response;
  const ratio = () => {
    const { y } = grid.rows;
    const shares = response.workingModel().residualVariances();
    const takesPart = (row: number) => !family.zeroModel || y[row] > 0;
    const excess = expectedSum(grid, (counts, row, node) => {
      const { count, mean, variance } = counts.set(grid.aim(row, node));
      return takesPart(row) && variance > 1e-9 ? (count - mean) ** 2 / variance - 1 : 0;
    });
    // Shrinkage pulls the posterior mean of the Pearson statistic towards 1.
    return Math.max(0, 1 + excess / shares.reduce((total, share, row) => total + (takesPart(row) ? share : 0), 0));
  };
  return {
    check: "dispersion",
    target: "conditional",
    claim: `the counts vary more or less than the ${family.title} family allows`,
    explain() {
      const value = ratio();
      return {
        message: `The counts vary ${z > 0 ? "more" : "less"} than the ${family.title} family allows: given the effects, their variance is about ${ratioText(value)} times the model's.`,
        effect: {
          value,
          measure: "variance within clusters, observed over expected",
          negligible: Math.abs(value - 1) < 0.05,
        },
        advice:
          z > 0
            ? "Standard errors are too small: add a random effect with a level for each row."
            : "Standard errors of effects within clusters are too large, which errs on the safe side.",
      };
    },
    remedies: () => (z > 0 ? overdispersed(response) : family.trials ? [] : inFamilies(response, ["compois"])),
    rivals: true,
  };
}

function zerosResult(response: CheckedResponse, grid: PosteriorGrid, z: number): Description {
  const { y } = response.design;
  const observed = y.reduce((total, value) => total + +(value === 0), 0);
  const hurdle: Remedy = { change: { zero: "~ 1", zeroModel: "hurdle" } };
  const others = response.family.dispersion ? otherCountFamilies(response) : [];
  return {
    check: "zeros",
    target: "conditional",
    claim: "there are too many or too few zeros",
    explain() {
      const expected = expectedSum(grid, (counts, row, node) => counts.zeroChance(grid.aim(row, node)));
      // The test weighs a zero by how surprising it is, so it can be flagged while the total is about right.
      const agrees = (observed - expected) * z > 0;
      const total = `${observed}, where the model expects ${rounded(expected)}`;
      return {
        message: agrees
          ? `There are too ${z > 0 ? "many" : "few"} zeros: ${total}.`
          : `There are too ${z > 0 ? "many" : "few"} zeros in the rows where the model makes them rare, though in all there are ${total}.`,
        effect: {
          value: observed / expected,
          measure: "zeros, observed over expected",
          negligible: agrees && Math.abs(observed - expected) < Math.min(0.005 * y.length, 0.1 * expected),
        },
        advice:
          z > 0
            ? "Look for rows where a count was impossible, or for a predictor of the zeros."
            : "If a zero cannot be recorded, or is avoided, the family does not describe these counts.",
      };
    },
    remedies() {
      if (observed === 0) return inFamilies(response, [response.family.name], true);
      return z > 0 ? [{ change: { zero: "~ 1" } }, ...others, ...asFallback([hurdle])] : [hurdle, ...others];
    },
    rivals: true,
  };
}
