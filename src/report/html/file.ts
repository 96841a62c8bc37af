import type { Report } from "../content.js";
import { drawReport } from "./body.js";
import { html, Markup } from "./markup.js";
import { SCRIPT, SCRIPT_HASH } from "./script.js";
import { STYLE } from "./style.js";

/** The report as one file, whose policy lets it load nothing and send nothing. */
export function reportFile(report: Report, document: Document): string {
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src '${SCRIPT_HASH}'; img-src data:; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Markup(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${report.title} · mixlens</title><link rel="icon" href="data:,">
<style>${new Markup(STYLE)}</style></head>
<body><main>${drawReport(report, document)}</main>
<script>${new Markup(SCRIPT)}</script></body></html>
`.text;
}
