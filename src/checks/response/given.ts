import { dot } from "../../numeric/matrix.js";
import { changeTest } from "../score-tests/covariance-test.js";
import { chiSquare, evidenceOf, twoSided, unskewed } from "../score-tests/evidence.js";
import type { TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";

const refit = () => [{ change: {} }];

/** Parameters that came from elsewhere may not suit these data, which the other checks take care not to notice. */
export function givenParameters(response: CheckedResponse): TestResult[] {
  const { groups, coding } = response.design;
  const sizes = groups.map(({ levels }) => levels.length);
  const { fixedScores, fixedRoot, name } = response.workingModel(sizes.indexOf(Math.min(...sizes)));
  const results: TestResult[] = [];
  if (fixedScores.length > 0) {
    const { columns, values } = fixedRoot;
    const moves = coding.fixed.names.map((term, c) => {
      const row = values.subarray(c * columns, (c + 1) * columns);
      return { term, value: dot(row, fixedScores), size: Math.abs(dot(row, fixedScores)) / Math.sqrt(dot(row, row)) };
    });
    const { term, value } = moves.reduce((most, move) => (move.size > most.size ? move : most));
    results.push({
      check: "cluster-confounding",
      target: "marginal",
      ...chiSquare([...fixedScores]),
      claim: "the given coefficients miss the marginal mean",
      explain: () => ({
        message: `The given coefficients miss the marginal mean, which the random effects of ${name} can hide from the conditional means: these data would move ${term} by about ${rounded(value)}.`,
        effect: { value, measure: `change in the coefficient ${term}`, negligible: false },
      }),
      remedies: refit,
    });
  }
  const working = response.workingModel();
  const { nuisance } = response.covarianceTests();
  const deviates = nuisance.flatMap((form) => {
    const count = form.pairs.length ? working.clusterCount : working.order.length;
    return changeTest(working, [], [form]).components.map((z) => Math.abs(unskewed(z, 1.5 * Math.sqrt(8 / count))));
  });
  if (deviates.length === 0) return results;
  const value = Math.max(...deviates);
  results.push({
    check: "variance",
    target: "marginal",
    ...evidenceOf(twoSided(value).p * deviates.length, value ** 2),
    claim: "the given variances do not suit these data",
    explain: () => ({
      message: `The given variances do not suit these data: one is about ${rounded(value)} standard errors from what they would estimate.`,
      effect: { value, measure: "standard errors between a given variance and its estimate", negligible: false },
    }),
    remedies: refit,
  });
  return results;
}
