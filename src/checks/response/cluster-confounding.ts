import type { Grouping } from "../../model/design.js";
import { spreadOf, standardized } from "../../numeric/columns.js";
import { chiSquare } from "../score-tests/evidence.js";
import { meanTest, typicalGap } from "../score-tests/mean-test.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, indicator, variesWithin } from "./covariates.js";

const MOST_LEVELS = 6;

/** Overwrites each row's value with its cluster's mean, or with its cluster's first value in time. */
function summarize(values: Float64Array, { order, starts }: WorkingModel, first: boolean): Float64Array {
  for (let i = 0; i < starts.length - 1; i++) {
    const end = first ? starts[i] + 1 : starts[i + 1];
    let total = 0;
    for (let j = starts[i]; j < end; j++) total += values[order[j]];
    for (let j = starts[i]; j < starts[i + 1]; j++) values[order[j]] = total / (end - starts[i]);
  }
  return values;
}

/**
 * Mundlak's (1978) test: does a predictor's cluster mean add to the predictor itself? For time the first value
 * stands in for the mean, which would tell how long a cluster stayed, and so depend on its responses under dropout.
 */
export function clusterConfounding(response: CheckedResponse): TestResult[] {
  const varying = (grouping: Grouping) =>
    response.variables.filter(
      ({ input, values, levels }) => input && (levels?.length ?? 0) <= MOST_LEVELS && variesWithin(values, grouping),
    );
  return response.design.groups.flatMap((grouping, group) =>
    varying(grouping).flatMap((variable) => confoundingResult(response, response.workingModel(group), variable)),
  );
}

function confoundingResult(response: CheckedResponse, working: WorkingModel, variable: Covariate): TestResult[] {
  const { name, spelling, levels } = variable;
  const first = name === response.time?.name;
  const columns = () =>
    (levels ? levels.slice(1).map((_, k) => indicator(variable, k + 1)) : [standardized(variable.values).scores])
      .map((column) => summarize(column, working, first))
      // In a balanced design the summaries differ by rounding alone.
      .filter((column) => column.some((value) => Math.abs(value - column[0]) > 1e-9));
  const test = meanTest(working, columns());
  if (test.components.length === 0) return [];
  const summary = first ? "first value" : "mean";
  return [
    {
      check: "cluster-confounding",
      term: name,
      group: working.name,
      target: "marginal",
      ...chiSquare(test.components),
      claim: `the random effects of ${working.name} are related to ${name}`,
      explain() {
        const gap = typicalGap(working, columns(), test);
        const value = levels ? gap : test.estimates[0] / spreadOf(variable.values).sd;
        const size = levels
          ? `moves the marginal mean by typically ${rounded(gap)} ${response.scale}`
          : `is ${rounded(Math.abs(value))} ${value > 0 ? "higher" : "lower"} between clusters than within them, ${response.scale} per unit`;
        return {
          message: `The random effects of ${working.name} are related to ${name}, and hide it from the conditional means: ${levels ? "its mix in a cluster" : "its slope"} ${size}.`,
          effect: {
            value,
            measure: levels
              ? `root mean square change ${response.scale}`
              : `slope between clusters less slope within, ${response.scale} per unit of ${spelling}`,
            negligible: response.isNegligible(gap),
          },
          advice: `Add a column with each ${working.name}'s ${summary} of ${spelling} to the fixed effects.`,
        };
      },
    },
  ];
}
