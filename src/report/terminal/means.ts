import type { Statistics } from "../../fit/statistics.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import { mean } from "../../numeric/summary.js";
import type { Observations } from "../../residuals/observations.js";
import { numberColumn, textColumn } from "./columns.js";
import { formatNumber } from "./numbers.js";
import type { TextTable } from "./text.js";

const MEANS = {
  observed: "observed",
  conditional: "fitted_conditional",
  marginal: "fitted_marginal",
  "zero-effect": "fitted_zero",
} as const;

function describeEffects(fit: Fit, { effects }: Statistics): string {
  if (effects === "given") return "the given effects";
  const posterior = `the posterior ${effects} of each cluster's effects`;
  if (fit.kind === "mixed") return `${posterior}, given the responses`;
  return `${posterior}, given its markers ${fit.design.coding.options.information === "markers" ? "alone" : "and event time"}`;
}

/** The three fitted means beside the observed one, for each response. */
export function meansTable(fit: Fit, statistics: Statistics, observations: Observations): TextTable {
  let end = 0;
  const responses = designsOf(fit).map(({ coding, rows }) => {
    end += rows.length;
    return { label: coding.response.label, from: end - rows.length, to: end };
  });
  const dropout = fit.kind === "joint" ? ", as if none had dropped out" : "";
  return {
    title: "Means over the rows used",
    columns: [
      textColumn("response", responses, ({ label }) => label),
      ...Object.entries(MEANS).map(([title, column]) =>
        numberColumn(title, responses, ({ from, to }) => formatNumber(mean(observations[column].subarray(from, to)))),
      ),
    ],
    note: `Conditional: at ${describeEffects(fit, statistics)}. Marginal: averaged over the population of clusters${dropout}. Zero-effect: for a cluster whose effects are 0.`,
  };
}
