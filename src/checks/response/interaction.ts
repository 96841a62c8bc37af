import { addTerm } from "../../formula/edit.js";
import { meanEvidence, meanTest, typicalGap } from "../score-tests/mean-test.js";
import type { TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, contrastCount, productsOfContrasts } from "./covariates.js";

/** An interaction with more columns than this has cells too thin for a χ² to be trusted. */
const MOST_COLUMNS = 30;
/** The pairs grow as the square of the predictors, and each takes a share of the level from the other checks. */
const MOST_PREDICTORS = 16;

/** For each pair of predictors that no term holds both of: does the effect of one depend on the other? */
export function interaction(response: CheckedResponse): TestResult[] {
  const { terms } = response.design.coding.fixed;
  const predictors = response.variables.filter(({ input }) => input);
  if (predictors.length > MOST_PREDICTORS)
    return response.skip({ check: "interaction" }, `the model has more than ${MOST_PREDICTORS} predictors`);
  return predictors.flatMap((second, k) =>
    predictors.slice(0, k).flatMap((first) => {
      const isHeld = terms.some(({ variables }) => [first, second].every(({ name }) => variables.includes(name)));
      return isHeld ? [] : interactionResult(response, first, second);
    }),
  );
}

function interactionResult(response: CheckedResponse, first: Covariate, second: Covariate): TestResult[] {
  const subject = { check: "interaction", term: `${first.name}:${second.name}` } as const;
  if (contrastCount(first) * contrastCount(second) > MOST_COLUMNS)
    return response.skip(subject, `it would take more than ${MOST_COLUMNS} coefficients`);
  const columns = () => productsOfContrasts(first, second);
  const level = response.levelOf(first.values, second.values);
  const working = response.workingModel(level);
  const test = meanTest(working, columns());
  if (test.components.length === 0) return [];
  return [
    {
      ...subject,
      target: level === undefined ? "conditional" : "marginal",
      ...meanEvidence(working, columns, test),
      claim: `the effect of ${first.name} depends on ${second.name}`,
      explain() {
        const gap = typicalGap(working, columns(), test);
        return {
          message: `The effect of ${first.name} depends on ${second.name}: their interaction departs from the fit by typically ${rounded(gap)} ${response.scale}.`,
          effect: {
            value: gap,
            measure: `root mean square gap between a model with the interaction and the fit, ${response.scale}`,
            negligible: response.isNegligible(gap),
          },
          advice: `Plot the residuals against ${first.name} at each value of ${second.name}.`,
        };
      },
      remedies: () =>
        [...new Set([`${first.spelling}:${second.spelling}`, `${first.input}:${second.input}`])].map((term) => ({
          change: { formula: addTerm(response.formula, term) },
        })),
    },
  ];
}
