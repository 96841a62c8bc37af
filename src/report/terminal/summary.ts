import type { JointFit } from "../../joint/result.js";
import type { MixedFit } from "../../mixed/fit.js";
import type { Parameter } from "../../mixed/parameter-table.js";
import type { Statistics } from "../../mixed/statistics.js";
import type { Observations } from "../../residuals/observations.js";
import { numberColumn, textColumn } from "./columns.js";
import { formatNumber } from "./numbers.js";
import { overviewSection } from "./overview.js";
import { errorSection, eventSections, randomSection, responseSections } from "./parameters.js";
import { bullets, layOut, section, wrap } from "./text.js";

export interface Summary {
  fit: MixedFit | JointFit;
  statistics: Statistics;
  parameters: Parameter[];
  /** Of the parameters' intervals. */
  level: number;
  /** Absent for a fit that did not converge. */
  observations?: Observations;
}

const MEANS = {
  observed: "observed",
  conditional: "fitted_conditional",
  marginal: "fitted_marginal",
  "zero-effect": "fitted_zero",
} as const;

function average(values: Float64Array, from: number, to: number): number {
  let total = 0;
  for (let row = from; row < to; row++) total += values[row];
  return total / (to - from);
}

function meansSection({ fit, statistics }: Summary, observations: Observations): string[] {
  let end = 0;
  const responses = (fit.kind === "mixed" ? [fit.design] : fit.design.markers).map(({ coding, rows }) => {
    end += rows.length;
    return { label: coding.response.label, from: end - rows.length, to: end };
  });
  const seen =
    fit.kind === "mixed"
      ? "its own rows"
      : fit.design.coding.options.information === "markers"
        ? "its markers alone"
        : "its markers and event time";
  const effects =
    statistics.effects === "given"
      ? "the given effects"
      : `the posterior ${statistics.effects} of each cluster's effects, given ${seen}`;
  const dropout = fit.kind === "joint" ? ", as if none had dropped out" : "";
  return section("Means over the rows used", [
    ...layOut([
      textColumn("response", responses, ({ label }) => label),
      ...Object.entries(MEANS).map(([title, column]) =>
        numberColumn(title, responses, ({ from, to }) => formatNumber(average(observations[column], from, to))),
      ),
    ]),
    ...wrap(
      `Conditional: at ${effects}. Marginal: averaged over the population of clusters${dropout}. Zero-effect: for a cluster whose effects are 0.`,
      "  ",
    ),
  ]);
}

/** The sections of a fit's summary. */
export function summarySections(summary: Summary): string[][] {
  const { fit, statistics, parameters, level, observations } = summary;
  const codings = fit.kind === "mixed" ? [fit.design.coding] : fit.design.coding.markers;
  return [
    overviewSection(fit, statistics),
    ...codings.flatMap((coding, at) =>
      responseSections(
        coding,
        parameters.filter(({ marker = 1 }) => marker === at + 1),
        level,
      ),
    ),
    randomSection(parameters, level),
    errorSection(parameters, level),
    ...(fit.kind === "joint" ? eventSections(parameters, level, fit.design.coding.baseline.kind) : []),
    observations ? meansSection(summary, observations) : [],
    section("Notes", bullets(statistics.notes)),
  ];
}
