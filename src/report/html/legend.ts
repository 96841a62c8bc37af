import type { Layer } from "../content.js";
import { element } from "./marks.js";
import { BAND, BAR_COLOUR, lookOf } from "./tones.js";

const SHAPES = {
  circle: "M7 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  square: "M7.5-3.5h7v7h-7z",
  triangle: "M11-4.5l4.5 8h-9z",
  diamond: "M11-5.5l3.5 5.5-3.5 5.5-3.5-5.5z",
};
const KEY_WIDTH = 27;
const LINE_HEIGHT = 17;
/** About the mean width of a character, in the charts' font. */
export const CHARACTER_WIDTH = 6.3;

/** About how wide a text is drawn. Capitals, of which names in clinical data are made, take nearly half as much again. */
export const textWidth = (text: string): number =>
  CHARACTER_WIDTH * (text.length + 0.45 * text.replace(/\P{Lu}/gu, "").length);

/** Cuts from the middle, since names that begin alike, such as those of levels, differ at their ends. */
export const shorten = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, Math.ceil((most - 1) / 2))}…${text.slice(-Math.floor((most - 1) / 2))}` : text;

type Labelled = Extract<Layer, { label?: string; x: object }> & { label: string };

function keyOf({ kind, tone }: Labelled): Record<string, unknown> {
  const { colour, dash, symbol } = lookOf(tone);
  const block = "M2-5h19v10h-19z";
  if (kind === "points" || kind === "forest") return { d: SHAPES[symbol], fill: colour };
  if (kind === "bars") return { d: block, fill: BAR_COLOUR };
  if (kind === "band" || kind === "ranges") {
    return {
      d: block,
      fill: tone === undefined ? BAND.colour : colour,
      "fill-opacity": tone === undefined ? BAND.opacity : 0.16,
    };
  }
  return { d: "M1 0h21", stroke: colour, "stroke-width": 2.2, "stroke-dasharray": dash, "stroke-linecap": "round" };
}

/** The legend as a part of the picture, so that a plot that is saved alone keeps it. */
export function legendOf(layers: Layer[], width: number, document: Document): { node: SVGElement; height: number } {
  const labelled = layers.filter((layer): layer is Labelled => "label" in layer && layer.label !== undefined);
  const node = element(document, "g", { "text-anchor": "start", "font-size": 12 });
  let [left, top] = [0, LINE_HEIGHT / 2];
  for (const layer of labelled.toReversed()) {
    const label = shorten(layer.label, 44);
    const length = KEY_WIDTH + textWidth(label) * 0.87;
    if (left > 0 && left + length > width) [left, top] = [0, top + LINE_HEIGHT];
    const entry = element(document, "g", { transform: `translate(${Math.round(left)},${top})` });
    const text = element(document, "text", { x: KEY_WIDTH, y: 4 });
    text.textContent = label;
    entry.append(element(document, "path", keyOf(layer)), text);
    node.append(entry);
    left += length + 13;
  }
  return { node, height: labelled.length > 0 ? top + LINE_HEIGHT / 2 : 0 };
}
