import { jointParameterTable } from "../model/joint/parameter-table.js";
import { type Parameter, parameterTable } from "../model/parameter-table.js";
import { responseModel } from "../model/parameters.js";
import { zeros } from "../numeric/matrix.js";
import type { Fit } from "./fits.js";

export type Label = Pick<Parameter, "component" | "term" | "group" | "marker" | "cause">;

/** What gets an interval: the rows of `parameters()`, then the correlation that goes with each covariance. */
export interface Reported {
  labels: Label[];
  /** For a correlation, the places of its two variances. */
  variances: Map<number, number[]>;
  /** Each one's value, at a vector laid out as the fit's estimates. */
  at(values: Float64Array): Float64Array;
}

export function reportedOf(fit: Fit): Reported {
  const table = (values: Float64Array): Parameter[] => {
    const estimates = { values, directions: zeros(0, values.length) };
    return fit.kind === "mixed"
      ? parameterTable(responseModel(fit.design.coding, { estimates }))
      : jointParameterTable(fit.design.coding, estimates);
  };
  const labels: Label[] = table(fit.estimates.values).map(({ estimate: _, ...label }) => label);
  const diagonal = [...labels.entries()].filter(
    ([, { component, term }]) => component === "random" && term.startsWith("var("),
  );
  const correlations = diagonal.flatMap(([second, b]) =>
    diagonal.flatMap(([first, a]) => {
      const pair = `(${a.term.slice(4, -1)},${b.term.slice(4)}`;
      const covariance = labels.findIndex(
        ({ term, group }) => term === `cov${pair}` && group === a.group && group === b.group,
      );
      return covariance < 0 ? [] : [{ label: { ...a, term: `cor${pair}` }, first, second, covariance }];
    }),
  );
  return {
    labels: [...labels, ...correlations.map(({ label }) => label)],
    variances: new Map(correlations.map(({ first, second }, k) => [labels.length + k, [first, second]])),
    at(values) {
      const all = table(values).map(({ estimate }) => estimate);
      for (const { first, second, covariance } of correlations) {
        all.push(Math.max(-1, Math.min(1, all[covariance] / Math.sqrt(all[first]) / Math.sqrt(all[second]))));
      }
      return Float64Array.from(all);
    },
  };
}
