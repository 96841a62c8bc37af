import type { JointFit } from "../../joint/result.js";
import type { MixedFit } from "../../mixed/fit.js";
import type { Parameter } from "../../mixed/parameter-table.js";
import type { Statistics } from "../../mixed/statistics.js";
import { overviewFacts } from "./overview.js";
import { parameterTables } from "./parameters.js";
import { bullets, layOut, wrap } from "./text.js";

/** What was fitted and its estimates, with intervals at `level`. */
export function summarySections(
  fit: MixedFit | JointFit,
  statistics: Statistics,
  parameters: Parameter[],
  level: number,
): string[][] {
  const { method, notes } = statistics;
  const title = `${fit.kind === "mixed" ? "Mixed" : "Joint"} model, ${method === "given" ? "with given parameters" : `fitted by ${method}`}`;
  const facts = overviewFacts(fit, statistics).flatMap(([label, text]) => wrap(text, `  ${label.padEnd(13)}`));
  return [[title, ...facts, ...bullets(notes)], ...parameterTables(fit, parameters, level).map(layOut)];
}
