import { InputError } from "../../errors.js";
import { type Fit, parameterRowsOf, statisticsOf } from "../../inference/fits.js";
import { testTerms } from "../../inference/term-tests.js";
import { checkLevel } from "../../prediction/predict.js";
import { manuscriptMethods } from "../sections/methods.js";
import {
  explainedTable,
  intervalsTable,
  marginalTable,
  meansAndContrasts,
  survivalTables,
  testsTable,
} from "./answers.js";
import { modelTables } from "./estimates.js";
import { checkTablesOptions, type TablesOptions } from "./options.js";
import { csvFile, excelFile } from "./spreadsheet.js";

/** The bytes of a file with the model's estimates and the given results. */
export async function tablesFile(fit: Fit, options: TablesOptions): Promise<Uint8Array<ArrayBuffer>> {
  checkTablesOptions(options);
  if (!fit.converged) throw new InputError("Tables need a fit that converged, and this one did not.");
  const level = checkLevel(options.level);
  const { format, means, intervals, marginalCoefficients, explained, survival } = options;
  const tests = options.tests ?? (fit.method === "given" ? [] : testTerms(fit));
  const tables = [
    ...modelTables(fit, parameterRowsOf(fit, level), level),
    ...(marginalCoefficients ? [marginalTable(fit, marginalCoefficients)] : []),
    ...(means ? meansAndContrasts(means) : []),
    ...(survival ? survivalTables(survival) : []),
    testsTable(fit, tests),
    ...(intervals ? [intervalsTable(fit, intervals)] : []),
    ...(explained ? [explainedTable(explained)] : []),
  ].filter(({ rows }) => rows.length > 0);
  if (format === "csv") return new Uint8Array(await csvFile(tables));
  const methods = manuscriptMethods(fit, statisticsOf(fit), { ...options, tests });
  if (format === "xlsx") return new Uint8Array(await excelFile(methods, tables));
  return (await import("./word.js")).wordFile(methods, tables);
}
