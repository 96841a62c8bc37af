import { type Flag, type Panel, panelsOf, type Report } from "../content.js";
import { drawBlock, drawConvention, drawPicture, drawTable, withCanvas } from "./blocks.js";
import type { Canvas } from "./chart.js";
import { html, type Markup } from "./markup.js";

/** The first findings have their pictures beside them. The rest only link to theirs. */
const ILLUSTRATED = 3;
const SIGNS = { clear: "✓", flagged: "!", failed: "×" };

function drawHeader({ kind, title, facts, sections }: Report): Markup {
  const links = [{ id: "findings", title: "Findings" }, ...sections];
  return html`<header><p class="eyebrow">${kind}</p><h1>${title}</h1>
<dl class="specification">${facts.map(([label, text]) => html`<div><dt>${label}</dt><dd>${text.includes("~") ? html`<code>${text}</code>` : text}</dd></div>`)}</dl></header>
<nav aria-label="Sections of the report">${links.map((link) => html`<a href="#${link.id}">${link.title}</a>`)}</nav>`;
}

/** A line may break between words, but not inside a flag. */
function drawCommand(command: string): Markup {
  const words = command.split(/(?<= )(--[a-z-]+)/).map((part, k) => (k % 2 ? html`<span>${part}</span>` : part));
  return html`<pre class="command">${words}</pre>`;
}

function drawFlag(flag: Flag, panel: Panel | undefined, canvas: Canvas): Markup {
  const { place, title, facts, paragraphs, command, minor } = flag;
  return html`<li class="flag${minor && " minor"}" data-finding="${place}"><div class="words">
<h3><span class="rank">${place + 1}</span>${title}</h3><p class="aside">${facts.join(" · ")}</p>
${paragraphs.map((paragraph) => html`<p>${paragraph}</p>`)}${command && drawCommand(command)}
<p class="actions">${panel && html`<a href="#${panel.id}">See “${panel.title}”</a>`}</p></div>
${panel && !minor && place < ILLUSTRATED && html`${drawPicture(panel, canvas)}<div class="reading"><p class="aside">${panel.caption}</p>${drawConvention(panel)}</div>`}</li>`;
}

function drawFindings({ verdict, flags, checks, sections }: Report, canvas: Canvas): Markup {
  const panels = new Map(sections.flatMap(panelsOf).map((panel) => [panel.id, panel]));
  return html`<section id="findings"><div class="verdict ${verdict.status}"><span class="sign" aria-hidden="true">${SIGNS[verdict.status]}</span>
<div><h2>${verdict.headline}</h2><p>${verdict.text}</p></div></div>
${flags.length > 0 && html`<ol class="flags">${flags.map((flag) => drawFlag(flag, panels.get(flag.picture ?? ""), canvas))}</ol>`}
${verdict.notes.length > 0 && html`<ul class="notes">${verdict.notes.map((note) => html`<li>${note}</li>`)}</ul>`}
${checks && html`<details><summary>Every check that ran</summary>${drawTable(checks)}</details>`}</section>`;
}

/** The report as an article, for a file of its own or for a place in the page. */
export function drawReport(report: Report, document: Document): Markup {
  const flagged = new Set(report.flags.map(({ picture }) => picture));
  return withCanvas(
    document,
    (canvas) => html`<article class="report">${drawHeader(report)}${drawFindings(report, canvas)}
${report.sections.map(
  ({ id, title, blocks }) =>
    html`<section id="${id}"><h2>${title}</h2>${blocks.map((block) => drawBlock(block, canvas, flagged))}</section>\n`,
)}<footer>${report.credit && html`<p>Data: ${report.credit}.</p>`}
<p>Made by mixlens. This report holds ids and values from the data: share it as you would share them.</p></footer></article>`,
  );
}
