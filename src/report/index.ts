import type { Fit } from "../inference/fits.js";
import { composeReport } from "./compose.js";
import { reportFile } from "./html/file.js";
import { checkReportOptions, type ReportOptions } from "./options.js";

/** The report of a fit, as one self-contained HTML file. */
export async function renderReport(fit: Fit, options: ReportOptions = {}): Promise<string> {
  checkReportOptions(fit.kind, options);
  const report = await composeReport(fit, options);
  return reportFile(report, globalThis.document ?? (await import("linkedom")).parseHTML("<html></html>").document);
}
