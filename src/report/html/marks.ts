import * as Plot from "@observablehq/plot";
import type { Numbers } from "../../numeric/thinning.js";
import type { Layer, Owners, Points } from "../content.js";
import { BAND, BAR_COLOUR, lookOf } from "./tones.js";

const SVG = "http://www.w3.org/2000/svg";
const GUIDE = { stroke: "#55626f", strokeWidth: 1 };
/** Points are dealt among this many paths, so that crowded places come out darker. */
const SHEETS = 5;

export function element(document: Document, name: string, attributes: Record<string, unknown>): SVGElement {
  const made = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) if (value !== undefined) made.setAttribute(key, String(value));
  return made;
}

/** Numbers the clusters that points name, so that an id is written once however many charts show it. */
export class ClusterNames {
  private readonly places = new Map<string, Map<string, number>>();
  readonly list: [group: string, id: string][] = [];

  placeOf(group: string, id: string): number {
    const places = this.places.get(group) ?? new Map<string, number>();
    this.places.set(group, places);
    if (!places.has(id)) places.set(id, this.list.push([group, id]) - 1);
    return places.get(id) as number;
  }
}

/** Thousands of points as a few paths of round dots. An element for each would take several times the bytes and time. */
function cloud(layer: Points, owners: Owners, names: ClusterNames): Plot.RenderFunction {
  return (_index, scales, _values, _dimensions, { document }) => {
    const [toX, toY] = [scales.x, scales.y] as ((value: number) => number)[];
    const shown = owners.clusters.map((_, k) => k).filter((k) => Number.isFinite(layer.x[k] + layer.y[k]));
    const isCrowded = shown.length > 500;
    const group = element(document, "g", {
      fill: "none",
      stroke: lookOf(layer.tone).colour,
      "stroke-linecap": "round",
      "stroke-width": isCrowded ? 3.6 : shown.length > 100 ? 4.4 : 5.5,
      "stroke-opacity": layer.tone ? 0.8 : isCrowded ? 0.4 : 0.6,
      "data-owners": shown.map((k) => names.placeOf(owners.group, owners.clusters[k])).join(" "),
      "data-rows": owners.rows && shown.map((k) => owners.rows?.[k]).join(" "),
    });
    const dots = shown.map((k) => `M${+toX(layer.x[k]).toFixed(1)} ${+toY(layer.y[k]).toFixed(1)}h0`);
    const each = Math.ceil(dots.length / SHEETS);
    for (let at = 0; at < dots.length; at += each) {
      group.append(element(document, "path", { d: dots.slice(at, at + each).join("") }));
    }
    return group;
  };
}

const places = ({ length }: Numbers): number[] => Array.from({ length }, (_, k) => k);

/** The marks of one layer. `shared` is the stretch that both axes cover. */
export function marksOf(layer: Layer, names: ClusterNames, shared: number[]): Plot.Markish {
  if (layer.kind === "rule") return layer.x === undefined ? Plot.ruleY([layer.y], GUIDE) : Plot.ruleX([layer.x], GUIDE);
  if (layer.kind === "diagonal") return Plot.line(shared, { x: shared, y: shared, ...GUIDE });
  const { colour, dash, symbol } = lookOf(layer.tone);
  const { x } = layer;
  const data = places(x);
  const fill = layer.tone === undefined ? BAND : { colour, opacity: 0.16 };
  switch (layer.kind) {
    case "points":
      if (layer.owners) return cloud(layer, layer.owners, names);
      return Plot.dot(data, { x, y: layer.y, r: 4.2, symbol, fill: colour, stroke: "white", strokeWidth: 1 });
    case "line":
    case "steps":
      return Plot.line(data, {
        x,
        y: layer.y,
        curve: layer.kind === "steps" ? "step-after" : "linear",
        stroke: colour,
        strokeDasharray: dash,
        ...(layer.tone === "faint"
          ? { strokeWidth: 1, strokeOpacity: 0.45 }
          : { strokeWidth: layer.kind === "steps" ? 1.6 : 2.2 }),
      });
    case "bars":
      return Plot.rect(data, { x1: (k) => x[k] - 0.42, x2: (k) => x[k] + 0.42, y1: 0, y2: layer.y, fill: BAR_COLOUR });
    case "band": {
      const curve = layer.stepped ? "step-after" : "linear";
      return Plot.areaY(data, {
        x,
        y1: layer.lower,
        y2: layer.upper,
        curve,
        fill: fill.colour,
        fillOpacity: fill.opacity,
      });
    }
    case "ranges": {
      const look = layer.tone === undefined ? { strokeWidth: 14, strokeOpacity: 0.45 } : { strokeWidth: 1.5 };
      return Plot.ruleX(data, { x, y1: layer.lower, y2: layer.upper, stroke: fill.colour, ...look });
    }
    case "forest":
      return [
        Plot.ruleY(data, { y: data, x1: layer.lower, x2: layer.upper, stroke: colour, strokeWidth: 2 }),
        Plot.dot(data, { y: data, x, r: 4.5, symbol: "square", fill: colour }),
      ];
  }
}
