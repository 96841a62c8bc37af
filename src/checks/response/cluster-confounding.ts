import { addTerm } from "../../formula/edit.js";
import { printName } from "../../formula/print.js";
import { spreadOf } from "../../numeric/columns.js";
import { meanEvidence, meanTest, typicalGap } from "../score-tests/mean-test.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { TestResult } from "../test-result.js";
import { rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, contrastsOf, levelTest, variesWithin } from "./covariates.js";

/** A factor's mix takes a column for each level, and each column needs several clusters. */
const MOST_LEVELS = 12;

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
  return response.repeated.flatMap((group) =>
    response.variables
      .filter(({ input, values }) => input && variesWithin(values, response.design.groups[group]))
      .flatMap((variable) => confoundingResult(response, response.workingModel(group), variable)),
  );
}

function confoundingResult(response: CheckedResponse, working: WorkingModel, variable: Covariate): TestResult[] {
  const { name, spelling, levels } = variable;
  const first = name === response.time?.name;
  const columns = () =>
    contrastsOf(variable)
      .map((column) => summarize(column, working, first))
      // In a balanced design the summaries differ by rounding alone.
      .filter((column) => column.some((value) => Math.abs(value - column[0]) > 1e-9));
  const subject = { check: "cluster-confounding", term: name, group: working.name } as const;
  if (levels && levels.length > MOST_LEVELS)
    return response.skip(subject, `${name} has more than ${MOST_LEVELS} levels`);
  const test = meanTest(working, columns());
  if (test.components.length === 0) return [];
  const summary = first ? "first value" : "mean";
  return [
    {
      ...subject,
      target: "marginal",
      ...meanEvidence(working, columns, test),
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
      remedies() {
        const within = response.design.coding.groups[working.group].columns.map(printName).join(", ");
        const parts = levels
          ?.toSorted()
          .slice(1)
          .map((level) => `as.numeric(${levelTest(variable, level)})`) ?? [spelling];
        const terms = parts.map((part) => `ave(${part}, ${within}${first ? ", FUN = min" : ""})`);
        return [{ change: { formula: addTerm(response.formula, terms.join(" + ")) } }];
      },
    },
  ];
}
