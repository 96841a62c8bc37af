import * as Plot from "@observablehq/plot";
import type { Axis, Chart, Layer } from "../content.js";
import { domainOf, scaleOf, type Ticks, ticksOf } from "./axes.js";
import { CHARACTER_WIDTH, legendOf, shorten, textWidth } from "./legend.js";
import { type ClusterNames, element, marksOf } from "./marks.js";
import { Markup } from "./markup.js";

/** What every chart of one document shares. */
export interface Canvas {
  document: Document;
  names: ClusterNames;
}

const SIZES = { full: { width: 380, height: 240 }, small: { width: 240, height: 125 } };
const STRIP_HEIGHT = 68;
const GAP = 8;
const LINE_HEIGHT = 13;
/** The detail gets its strip when it takes up less than this share of the chart's height. */
const THIN = 0.15;
const FOOT = 38;
const FONT = "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, Arial, sans-serif";

/** A stretch of the chart's height, with its own y axis. */
interface Pane {
  axis: Axis;
  layers: Layer[];
  domain: [number, number];
  ticks: Ticks;
  height: number;
}

function paneOf(axis: Axis, layers: Layer[], height: number): Pane {
  const domain = domainOf(axis, layers, "y");
  return { axis, layers, domain, ticks: ticksOf(axis, domain, height, "y"), height };
}

const linesOf = ({ labels }: Ticks): string[][] => labels.map((label) => label.split("\n"));

/** An axis of levels grows with their number, and with the lines of their longest label. */
function heightOf(axis: Axis, usual: number): number {
  if (!axis.levels) return usual;
  const { length } = axis.levels;
  const lines = Math.max(...linesOf(ticksOf(axis, [0, 1], usual, "y")).map((label) => label.length));
  return Math.max(Math.min(usual, 60 * length), (11 + LINE_HEIGHT * lines) * length);
}

function panesOf({ y, layers, detail }: Chart, height: number): Pane[] {
  const main = paneOf(y, layers, heightOf(y, height));
  const strip = detail && paneOf({ label: "Magnified" }, detail, STRIP_HEIGHT);
  const span = ({ domain }: Pane) => domain[1] - domain[0];
  return strip && span(strip) < THIN * span(main) ? [paneOf(y, layers, height - STRIP_HEIGHT - GAP), strip] : [main];
}

/** The grid, the ticks and the axes' names. Plot's own axes are six marks, and would take most of a report's time. */
function frame({ axis, ticks }: Pane, across?: Ticks & { label: string }): Plot.RenderFunction {
  return (
    _index,
    scales,
    _values,
    { width, height, marginLeft, marginTop, marginRight, marginBottom },
    { document },
  ) => {
    const [toX, toY] = [scales.x, scales.y].map((scale) => (value: number) => +scale?.(value).toFixed(1));
    const [right, bottom] = [width - marginRight, height - marginBottom];
    const group = element(document, "g", {});
    const write = (textContent: string, attributes: Record<string, unknown>) =>
      group.append(Object.assign(element(document, "text", attributes), { textContent }));
    const grid = ticks.values.map((value) => `M${marginLeft} ${toY(value)}H${right}`).join("");
    const marks = across?.values.map((value) => `M${toX(value)} ${bottom}v4`).join("") ?? "";
    group.append(
      element(document, "path", { d: grid, stroke: "#e6eaee" }),
      element(document, "path", { d: `M${marginLeft} ${bottom}H${right}${marks}`, stroke: "#9aa6b2" }),
    );
    for (const [k, lines] of linesOf(ticks).entries()) {
      const top = toY(ticks.values[k]) + 4 - (LINE_HEIGHT * (lines.length - 1)) / 2;
      const text = group.appendChild(element(document, "text", { "text-anchor": "end" }));
      for (const [n, textContent] of lines.entries()) {
        const place = { x: marginLeft - 5, y: top + n * LINE_HEIGHT };
        text.append(Object.assign(element(document, "tspan", place), { textContent }));
      }
    }
    const label = shorten(axis.label, Math.floor((bottom - marginTop + 30) / 5.8));
    write(label, { transform: `translate(11,${(marginTop + bottom) / 2 + 4}) rotate(-90)` });
    if (!across) return group;
    for (const [k, value] of across.values.entries()) write(across.labels[k], { x: toX(value), y: bottom + 17 });
    write(shorten(across.label, Math.floor((right - marginLeft + 20) / 5.8)), {
      x: (marginLeft + right) / 2,
      y: height - 4,
    });
    return group;
  };
}

function svgOf(document: Document, width: number, height: number, parts: Element[]): Markup {
  const look = { fill: "#3a4754", "font-family": FONT, "font-size": 12, "text-anchor": "middle" };
  const svg = element(document, "svg", { width, height, viewBox: `0 0 ${width} ${height}`, ...look });
  svg.append(...parts);
  return new Markup(svg.outerHTML);
}

/** One chart as SVG, which needs no style sheet. A small one leaves its legend to the panel. */
export function drawChart(chart: Chart, { document, names }: Canvas, size: keyof typeof SIZES = "full"): Markup {
  const { x, layers } = chart;
  const { width, height } = SIZES[size];
  const legend = legendOf(size === "full" ? layers : [], width, document);
  const panes = panesOf(chart, height);
  const widths = panes.flatMap(({ ticks }) => linesOf(ticks).flat().map(textWidth));
  const marginLeft = Math.round((chart.y.label ? 25 : 8) + Math.max(2 * CHARACTER_WIDTH, ...widths));
  const across = domainOf(x, layers, "x");
  const ticks = ticksOf(x, across, width - marginLeft, "x");
  const marginRight = Math.round(Math.max(6, ((ticks.labels.at(-1)?.length ?? 0) * CHARACTER_WIDTH) / 2 - 5));
  let marginTop = size === "full" ? Math.max(legend.height, 17) + 5 : 4;
  const parts = panes.flatMap((pane, k) => {
    const shared = [Math.max(across[0], pane.domain[0]), Math.min(across[1], pane.domain[1])];
    const foot = k === panes.length - 1 ? { ...ticks, label: x.label } : undefined;
    const plot = Plot.plot({
      document,
      width,
      height: marginTop + pane.height + FOOT,
      marginTop,
      marginBottom: FOOT,
      marginLeft,
      marginRight,
      x: scaleOf(x, across),
      y: scaleOf(pane.axis, pane.domain),
      marks: [frame(pane, foot), ...pane.layers.map((layer) => marksOf(layer, names, shared))],
    });
    marginTop += pane.height + (foot ? FOOT : GAP);
    return [...plot.children].filter(({ localName }) => localName !== "style");
  });
  return svgOf(document, width, marginTop, [...parts, legend.node]);
}

export function drawLegend(layers: Layer[], { document }: Canvas): Markup {
  const { width } = SIZES.full;
  const { node, height } = legendOf(layers, width, document);
  return svgOf(document, width, height, [node]);
}
