import type { JointFit } from "../../joint/result.js";
import type { MixedFit } from "../../mixed/fit.js";
import type { Parameter } from "../../mixed/parameter-table.js";
import type { Statistics } from "../../mixed/statistics.js";
import type { Observations } from "../../residuals/observations.js";
import { meansTable } from "./means.js";
import { overviewFacts } from "./overview.js";
import { parameterTables } from "./parameters.js";
import { bullets, layOut, wrap } from "./text.js";

interface Summary {
  fit: MixedFit | JointFit;
  statistics: Statistics;
  parameters: Parameter[];
  /** Of the parameters' intervals. */
  level: number;
  observations: Observations;
}

/** The sections of a fit's summary. */
export function summarySections({ fit, statistics, parameters, level, observations }: Summary): string[][] {
  const { method, notes } = statistics;
  const title = `${fit.kind === "mixed" ? "Mixed" : "Joint"} model, ${method === "given" ? "with given parameters" : `fitted by ${method}`}`;
  const facts = overviewFacts(fit, statistics).flatMap(([label, text]) => wrap(text, `  ${label.padEnd(13)}`));
  const tables = [...parameterTables(fit, parameters, level), meansTable(fit, statistics, observations)];
  return [[title, ...facts, ...bullets(notes)], ...tables.map(layOut)];
}
