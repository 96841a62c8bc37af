import type { ContentBlock, Panel } from "../content.js";
import type { TextTable } from "../terminal/text.js";
import { type Canvas, drawChart, drawLegend } from "./chart.js";
import { ClusterNames } from "./marks.js";
import { html, type Markup } from "./markup.js";

/** Draws with a canvas of its own, and adds the names that its points need on hovering. */
export function withCanvas(document: Document, draw: (canvas: Canvas) => Markup): Markup {
  const names = new ClusterNames();
  const body = draw({ document, names });
  return html`<div data-names="${JSON.stringify(names.list)}">${body}</div>`;
}

export function drawPicture({ title, charts, caption }: Panel, canvas: Canvas): Markup {
  const pictures =
    charts.length === 1
      ? drawChart(charts[0], canvas)
      : html`${drawLegend(charts[0].layers, canvas)}<div class="multiples">${charts.map(
          (chart) => html`<div><b>${chart.title}</b>${drawChart(chart, canvas, "small")}</div>`,
        )}</div>`;
  return html`<div class="picture" role="img" aria-label="${title}. ${caption}">${pictures}</div>`;
}

export function drawConvention({ convention }: Panel): Markup | undefined {
  if (!convention) return undefined;
  const { target, denominator, effects } = convention;
  const entries = Object.entries({ Target: target, Denominator: denominator, b̂: effects });
  return html`<dl class="convention">${entries.map(([name, text]) => html`<dt>${name}</dt><dd>${text}</dd>`)}</dl>`;
}

export function drawPanel(panel: Panel, canvas: Canvas, isFlagged = false): Markup {
  const { id, title, charts, caption } = panel;
  return html`<figure id="${id}" class="panel${charts.length > 1 && " wide"}">
<h3>${title}${isFlagged && html` <a class="badge" href="#findings">flagged</a>`}</h3>${drawPicture(panel, canvas)}
<figcaption><p>${caption}</p>${drawConvention(panel)}</figcaption></figure>`;
}

/** The spaces that line up decimal points become padding, so that they are not copied with the number. */
function drawNumber(cell: string): Markup {
  const digits = cell.trim();
  const spaces = cell.length - digits.length - (cell.length > digits.length && !digits.includes(".") ? 0.5 : 0);
  return html`<td class="number"${spaces > 0 && html` style="padding-right:${spaces}ch"`}>${digits.replace(/^-/, "−")}</td>`;
}

/** A column with nothing in it is left out. */
export function drawTable({ title, columns, note }: TextTable): Markup {
  const filled = columns.filter(({ cells }) => cells.some(Boolean));
  const kind = (isText?: boolean) => !isText && html` class="number"`;
  return html`<div class="table"><h3>${title}</h3><div class="scroll" tabindex="0" role="group" aria-label="${title}"><table>
<thead><tr>${filled.map((column) => html`<th scope="col"${kind(column.isText)}>${column.title}</th>`)}</tr></thead>
<tbody>${filled[0]?.cells.map(
    (_, row) =>
      html`<tr>${filled.map(({ cells, isText }) => (isText ? html`<td>${cells[row]}</td>` : drawNumber(cells[row])))}</tr>\n`,
  )}</tbody></table></div>${note && html`<p class="aside">${note}</p>`}</div>`;
}

/** `flagged` holds the ids of the panels that findings point to. */
export function drawBlock(block: ContentBlock, canvas: Canvas, flagged: Set<string | undefined> = new Set()): Markup {
  const grid = (panels: Panel[]) =>
    html`<div class="panels">${panels.map((panel) => drawPanel(panel, canvas, flagged.has(panel.id)))}</div>`;
  switch (block.kind) {
    case "heading":
      return html`<h3 class="part">${block.text}</h3>`;
    case "text":
      return html`<p class="lead">${block.text}</p>`;
    case "note":
      return html`<p class="note">${block.text}</p>`;
    case "quotation":
      return html`<blockquote>${block.text}</blockquote>`;
    case "tables":
      return html`<div class="tables">${block.tables.map(drawTable)}</div>`;
    case "panels":
      return grid(block.panels);
    case "switch":
      return html`<div class="switch"><fieldset><legend>${block.label}</legend><div class="segments">${block.choices.map(
        ({ label }, k) => html`<label><input type="radio" name="${block.id}"${k === 0 && " checked"}>${label}</label>`,
      )}</div></fieldset><div class="choices">${block.choices.map(
        ({ label, text, panels }) =>
          html`<div class="choice"><p class="lead"><b>${label} scale.</b> ${text}</p>${grid(panels)}</div>`,
      )}</div></div>`;
  }
}
