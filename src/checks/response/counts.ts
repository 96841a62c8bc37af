import { printName } from "../../formula/print.js";
import { withRandomTerm } from "../fixes/edits.js";
import { withFamily } from "../fixes/scales.js";
import { twoSided, unskewed } from "../score-tests/evidence.js";
import type { Remedy, TestResult } from "../test-result.js";
import { ratioText, rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { LAW } from "./count-contrasts.js";
import { type CountSums, countSums } from "./count-sums.js";
import { clusterAt, SMALL_CLUSTER } from "./outliers.js";
import { tiedShare } from "./time.js";

/** Past this θ, a negative binomial is a Poisson, and θ is not free to move. */
const POISSON_LIKE = 1e4;

/** Do the counts vary more or less than the family allows, and are there too many or too few zeros? */
export function countResults(
  response: CheckedResponse,
  outliers: number[],
): { result: TestResult; withoutOutliers: number }[] {
  const { design, family, parameters } = response;
  const working = response.workingModel();
  const binomial = family.name === "binomial";
  if (!working.grid || (binomial && !design.weights)) return [];
  const { starts } = working;
  // A wild count moves its cluster's effect, and with it the other rows of a small cluster.
  const moved = outliers.flatMap((row) => {
    const [from, to] = [starts[clusterAt(starts, row)], starts[clusterAt(starts, row) + 1]];
    return to - from > SMALL_CLUSTER ? [row] : Array.from({ length: to - from }, (_, k) => from + k);
  });
  const sums = countSums(working, working.grid, new Set(moved));
  const { scores, outlying, law, kept, lost } = sums;
  const left = law.map((moment, c) => moment - lost[c]);
  const found: { result: TestResult; withoutOutliers: number }[] = [];
  const add = (contrast: 0 | 1, explained: number, make: (z: number) => Omit<TestResult, "p" | "strength">): void => {
    const at = contrast ? LAW.zero : LAW.spread;
    const sd = Math.sqrt(Math.max(left[at], kept[contrast]) * (1 - explained));
    const skewness = law[at + 1] / (law[at] ** 1.5 * Math.sqrt(kept[contrast] / law[at]));
    // Where rare events make the sum skewed, it is also lumpy: half a lump is allowed for.
    const deviate = (score: number) =>
      unskewed(
        Math.sign(score) * Math.max(0, Math.abs(score) / sd - Math.max(0, Math.abs(skewness) - 0.5) / 2),
        skewness,
      );
    const z = deviate(scores[contrast]);
    if (!(sd > 0 && Number.isFinite(z))) {
      response.skip({ check: contrast ? "zeros" : "dispersion" }, "these counts hold no information on it");
      return;
    }
    const rest = deviate(scores[contrast] - outlying[contrast]);
    found.push({ result: { ...make(z), ...twoSided(z) }, withoutOutliers: rest * z > 0 ? twoSided(rest).p : 1 });
  };
  if (working.clusterCount < design.y.length) add(0, 0, (z) => dispersionResult(response, sums, z));
  if (binomial || design.zero) return found;
  const isFree = family.dispersion && (parameters.dispersion[0] ?? 0) < Math.log(POISSON_LIKE);
  const explained = isFree ? left[LAW.zeroTheta] ** 2 / (left[LAW.theta] * left[LAW.zero]) : 0;
  add(1, explained > 0 ? Math.min(explained, 0.9) : 0, (z) => zerosResult(response, sums, z));
  return found;
}

/** The other families for the same counts. */
function otherFamilies(response: CheckedResponse, names: string[]): Remedy[] {
  const { name, link } = response.family;
  return names.flatMap((other) =>
    other === name ? [] : withFamily(response, other, { link: response.design.coding.options.link && link.name }),
  );
}

/** The families that let counts vary more, and an effect for each row. */
export function overdispersed(response: CheckedResponse): Remedy[] {
  const { design, variables, time, primary, formula } = response;
  const apart = [time ?? [], ...variables]
    .flat()
    .find(({ name, values }) => design.table.columns.has(name) && tiedShare(values, design.groups[primary]) === 0);
  const rowEffect = apart && withRandomTerm(formula, `(1 | ${response.spellGroup(primary)}:${printName(apart.name)})`);
  return [
    ...otherFamilies(response, response.family.trials ? ["betabinomial"] : ["negbin", "negbin1"]),
    ...(rowEffect && response.family.trials ? [{ change: { formula: rowEffect } }] : []),
  ];
}

const underdispersed = (response: CheckedResponse): Remedy[] =>
  otherFamilies(response, response.family.trials ? [] : ["compois", "negbin", "negbin1"]);

function dispersionResult(response: CheckedResponse, sums: CountSums, z: number): Omit<TestResult, "p" | "strength"> {
  const { family } = response;
  // Shrinkage pulls the posterior mean of the Pearson statistic towards 1.
  const value = Math.max(0, 1 + ((sums.pearson / sums.rows - 1) * sums.law[LAW.spread] ** 0.5) / sums.kept[0] ** 0.5);
  return {
    check: "dispersion",
    target: "conditional",
    claim: `the counts vary more or less than the ${family.name} family allows`,
    explain: () => ({
      message: `The counts vary ${z > 0 ? "more" : "less"} than the ${family.name} family allows: within a cluster their variance is about ${ratioText(value)} times the model's.`,
      effect: {
        value,
        measure: "variance within clusters, observed over expected",
        negligible: Math.abs(value - 1) < 0.05,
      },
      advice:
        z > 0
          ? "Standard errors are too small: add a random effect with a level for each row."
          : "Standard errors of effects within clusters are too large, which errs on the safe side.",
    }),
    remedies: () => (z < 0 ? underdispersed(response) : overdispersed(response)),
    rivals: true,
  };
}

function zerosResult(
  { design }: CheckedResponse,
  { expectedZeros }: CountSums,
  z: number,
): Omit<TestResult, "p" | "strength"> {
  const observed = design.y.reduce((total, y) => total + +(y === 0), 0);
  const value = observed / expectedZeros;
  return {
    check: "zeros",
    target: "conditional",
    claim: "there are too many or too few zeros",
    explain: () => ({
      message: `There are too ${z > 0 ? "many" : "few"} zeros: ${observed}, where the model expects ${rounded(expectedZeros)}.`,
      effect: {
        value,
        measure: "zeros, observed over expected",
        negligible: Math.abs(observed - expectedZeros) < Math.min(0.005 * design.y.length, 0.1 * expectedZeros),
      },
      advice:
        z > 0
          ? "Look for rows where a count was impossible, or for a predictor of the zeros."
          : "If a zero cannot be recorded, or is avoided, the family does not describe these counts.",
    }),
    remedies: () => [...(z > 0 ? [{ change: { zero: "~ 1" } }] : []), { change: { zero: "~ 1", zeroModel: "hurdle" } }],
  };
}
