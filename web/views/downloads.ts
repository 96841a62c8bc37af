import { element } from "../../src/workbench.js";
import { button, make } from "../dom.js";

/** Long enough for any browser to have begun saving. */
const KEEP_MS = 60_000;
const [MARGIN, LINE, PER_ROW] = [12, 15, 4];

export function download(name: string, contents: Blob | string, type?: string): void {
  const href = URL.createObjectURL(typeof contents === "string" ? new Blob([contents], { type }) : contents);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}

/** A panel as one SVG file, with its title and conventions, and without the ids and rows that hovering needs. */
function plotFile(figure: Element): string {
  const sheet = element(document, "svg", { "font-family": "sans-serif", "font-size": 10, fill: "#1b2733" });
  let [left, top, width, bottom] = [MARGIN, 2 * LINE + 4, 0, 0];
  const write = (words: string, x: number, y: number, size = 10) => {
    sheet.append(Object.assign(element(document, "text", { x, y, "font-size": size }), { textContent: words }));
    width = Math.max(width, x + 0.52 * size * words.length + MARGIN);
  };
  sheet.append(element(document, "rect", { width: "100%", height: "100%", fill: "white" }));
  write(figure.querySelector("h3")?.firstChild?.textContent ?? "", MARGIN, MARGIN + 10, 14);
  for (const [k, svg] of [...figure.querySelectorAll<SVGSVGElement>(".picture svg")].entries()) {
    // The first is a chart that stands alone, or the legend of several.
    if (k % PER_ROW === 1) [left, top] = [MARGIN, bottom + LINE + 6];
    if (k > 0) write(svg.previousSibling?.textContent ?? "", left, top - 4, 11);
    const copy = svg.cloneNode(true) as SVGSVGElement;
    for (const cloud of copy.querySelectorAll<SVGElement>("[data-owners]"))
      for (const key in cloud.dataset) delete cloud.dataset[key];
    copy.setAttribute("x", String(left));
    copy.setAttribute("y", String(top));
    sheet.append(copy);
    left += svg.viewBox.baseVal.width + MARGIN;
    [width, bottom] = [Math.max(width, left), top + svg.viewBox.baseVal.height];
  }
  for (const term of figure.querySelectorAll("dt")) {
    bottom += LINE;
    write(`${term.textContent}: ${term.nextElementSibling?.textContent}`, MARGIN, bottom + 4);
  }
  const size = { width: Math.ceil(width), height: bottom + MARGIN + 4 };
  for (const [key, value] of Object.entries({ ...size, viewBox: `0 0 ${size.width} ${size.height}` }))
    sheet.setAttribute(key, String(value));
  return new XMLSerializer().serializeToString(sheet);
}

/** Gives each panel a button that saves it. */
export function offerPlots(within: Element): void {
  for (const figure of within.querySelectorAll("figure")) {
    const title = figure.querySelector("h3")?.firstChild?.textContent ?? "";
    const name = `${title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .slice(0, 160)}.svg`;
    const save = button("SVG", () => download(name, plotFile(figure), "image/svg+xml"));
    save.dataset.file = name;
    figure.append(Object.assign(save, { ariaLabel: `Download as SVG: ${title}`, title: "Download this plot" }));
  }
}
