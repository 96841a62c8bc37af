import type { Statistics } from "../../fit/statistics.js";
import type { Fit } from "../../inference/fits.js";
import type { Parameter } from "../../model/parameter-table.js";
import { describeFit, overviewFacts } from "./overview.js";
import { parameterTables } from "./parameters.js";
import { bullets, layOut, wrap } from "./text.js";

/** What was fitted and its estimates, with intervals at `level`. */
export function summarySections(fit: Fit, statistics: Statistics, parameters: Parameter[], level: number): string[][] {
  const facts = overviewFacts(fit, statistics).flatMap(([label, text]) => wrap(text, `  ${label.padEnd(13)}`));
  return [
    [describeFit(fit), ...facts, ...bullets(statistics.notes)],
    ...parameterTables(fit, parameters, level).map(layOut),
  ];
}
