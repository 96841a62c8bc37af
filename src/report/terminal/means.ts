import type { Statistics } from "../../fit/statistics.js";
import { designsOf, type Fit } from "../../inference/fits.js";
import { hasRandomEffects } from "../../model/effects.js";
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
  const average = (title: string, column: (typeof MEANS)[keyof typeof MEANS]) =>
    numberColumn(title, responses, ({ from, to }) => formatNumber(mean(observations[column].subarray(from, to))));
  const [title, names] = ["Means over the rows used", textColumn("response", responses, ({ label }) => label)];
  const limits = designsOf(fit).some(({ censoring }) => censoring)
    ? " The observed mean takes a censored row at its limit, and the fitted ones are of the uncensored response."
    : "";
  if (!designsOf(fit).some(({ coding }) => hasRandomEffects(coding))) {
    const note = `There are no random effects, so the conditional, marginal and zero-effect means agree.${limits}`;
    return { title, columns: [names, average("observed", "observed"), average("fitted", "fitted_marginal")], note };
  }
  const dropout = fit.kind === "joint" ? ", as if none had dropped out" : "";
  return {
    title,
    columns: [names, ...Object.entries(MEANS).map(([heading, column]) => average(heading, column))],
    note: `Conditional: at ${describeEffects(fit, statistics)}. Marginal: averaged over the population of clusters${dropout}. Zero-effect: for a cluster whose effects are 0.${limits}`,
  };
}
