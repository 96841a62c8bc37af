import type { Grouping } from "../model/design.js";
import { spreadOf, standardized } from "../numeric/columns.js";
import { chiSquare } from "./evidence.js";
import { meanTest, typicalGap } from "./mean-test.js";
import type { Panel } from "./panel.js";
import type { Probe } from "./probe.js";
import type { Response } from "./response.js";
import { indicator, type Variable, variesWithin } from "./variables.js";
import { rounded } from "./wording.js";

const MOST_LEVELS = 6;

/** Overwrites each row's value with its cluster's mean, or with its cluster's first value in time. */
function summarize(values: Float64Array, { order, starts }: Panel, first: boolean): Float64Array {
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
export function clusterConfounding(response: Response): Probe[] {
  const varying = (grouping: Grouping) =>
    response.variables.filter(
      ({ input, values, levels }) => input && (levels?.length ?? 0) <= MOST_LEVELS && variesWithin(values, grouping),
    );
  return response.design.groups.flatMap((grouping, group) =>
    varying(grouping).flatMap((variable) => confoundingProbe(response, response.panel(group), variable)),
  );
}

function confoundingProbe(response: Response, panel: Panel, variable: Variable): Probe[] {
  const { name, spelling, levels } = variable;
  const first = name === response.time?.name;
  const columns = () =>
    (levels ? levels.slice(1).map((_, k) => indicator(variable, k + 1)) : [standardized(variable.values).scores])
      .map((column) => summarize(column, panel, first))
      // In a balanced design the summaries differ by rounding alone.
      .filter((column) => column.some((value) => Math.abs(value - column[0]) > 1e-9));
  const test = meanTest(panel, columns());
  if (test.components.length === 0) return [];
  const summary = first ? "first value" : "mean";
  return [
    {
      check: "cluster-confounding",
      term: name,
      group: panel.name,
      target: "marginal",
      ...chiSquare(test.components),
      claim: `the random effects of ${panel.name} are related to ${name}`,
      explain() {
        const gap = typicalGap(panel, columns(), test);
        const value = levels ? gap : test.estimates[0] / spreadOf(variable.values).sd;
        const size = levels
          ? `moves the marginal mean by typically ${rounded(gap)} ${response.scale}`
          : `is ${rounded(Math.abs(value))} ${value > 0 ? "higher" : "lower"} between clusters than within them, ${response.scale} per unit`;
        return {
          message: `The random effects of ${panel.name} are related to ${name}, and hide it from the conditional means: ${levels ? "its mix in a cluster" : "its slope"} ${size}.`,
          effect: {
            value,
            measure: levels
              ? `root mean square change ${response.scale}`
              : `slope between clusters less slope within, ${response.scale} per unit of ${spelling}`,
            negligible: response.isNegligible(gap),
          },
          advice: `Add a column with each ${panel.name}'s ${summary} of ${spelling} to the fixed effects.`,
        };
      },
    },
  ];
}
