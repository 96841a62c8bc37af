// What a report holds, as plain data: it is computed in one thread and can be drawn in another.

import type { Numbers } from "../numeric/thinning.js";
import type { TextTable } from "./terminal/text.js";

/** How a layer is drawn. A number is a place in a list of groups. Each differs in pattern as well as in colour. */
export type Tone = "observed" | "conditional" | "marginal" | "zero" | "smooth" | "faint" | number;

/** Whose each point is. `rows` are 1-based rows of the data, absent when a point is a whole cluster. */
export interface Owners {
  group: string;
  clusters: string[];
  rows?: number[];
}

interface Series {
  x: Numbers;
  tone?: Tone;
  /** Its entry in the legend. */
  label?: string;
}

export type Points = Series & { kind: "points"; y: Numbers; owners?: Owners };

export type Layer =
  | Points
  /** A NaN breaks the line. */
  | (Series & { kind: "line" | "steps" | "bars"; y: Numbers })
  | (Series & { kind: "band" | "ranges"; lower: Numbers; upper: Numbers; stepped?: boolean })
  /** Estimates along x with their intervals, one on each line of the y axis. */
  | (Series & { kind: "forest"; lower: Numbers; upper: Numbers })
  | { kind: "rule"; x?: number; y?: number }
  | { kind: "diagonal" };

export interface Axis {
  label: string;
  scale?: "sqrt" | "log" | "date";
  /** The names of the positions 0, 1, 2, … */
  levels?: string[];
  /** Values that the axis must reach, whatever the layers hold. */
  include?: number[];
}

export interface Chart {
  /** For one of several small charts in a panel. */
  title?: string;
  x: Axis;
  y: Axis;
  layers: Layer[];
  /** Layers to draw again in a strip below, on a scale of their own, if the points leave them too thin to read. */
  detail?: Layer[];
}

/** The three things that a reader must know before trusting a picture. */
export interface Convention {
  target: string;
  denominator: string;
  /** What b̂ is, and what it was estimated from. */
  effects: string;
}

export interface Panel {
  id: string;
  title: string;
  /** Several are drawn small, side by side. */
  charts: Chart[];
  caption: string;
  /** Absent for a picture of the data alone. */
  convention?: Convention;
}

interface Choice {
  label: string;
  text: string;
  panels: Panel[];
}

export type ContentBlock =
  | { kind: "heading" | "text" | "note" | "quotation"; text: string }
  | { kind: "tables"; tables: TextTable[] }
  | { kind: "panels"; panels: Panel[] }
  /** The reader sees one choice at a time. */
  | { kind: "switch"; id: string; label: string; choices: Choice[] };

export interface Section {
  id: string;
  title: string;
  blocks: ContentBlock[];
}

export interface Flag {
  /** Its place among the diagnosis's findings. */
  place: number;
  title: string;
  /** Short facts: the target, the p-value, the size. */
  facts: string[];
  paragraphs: string[];
  command?: string;
  /** The id of its panel. */
  picture?: string;
  /** An earlier flag's fix clears it, or it is too small to matter. */
  minor: boolean;
}

export interface Report {
  title: string;
  kind: string;
  facts: [label: string, value: string][];
  verdict: { status: "clear" | "flagged" | "failed"; headline: string; text: string; notes: string[] };
  flags: Flag[];
  checks?: TextTable;
  sections: Section[];
  credit?: string;
}

export function panelsOf({ blocks }: Section): Panel[] {
  return blocks.flatMap((block) => {
    if (block.kind === "switch") return block.choices.flatMap(({ panels }) => panels);
    return block.kind === "panels" ? block.panels : [];
  });
}

/** The block with each of its panels changed. */
export function mapPanels(block: ContentBlock, change: (panel: Panel) => Panel): ContentBlock {
  if (block.kind === "panels") return { ...block, panels: block.panels.map(change) };
  if (block.kind !== "switch") return block;
  return { ...block, choices: block.choices.map((choice) => ({ ...choice, panels: choice.panels.map(change) })) };
}

/** A panel's id, safe in a link whatever the user's names hold. Different parts give different ids. */
export const panelId = (...parts: (string | number)[]): string =>
  parts.map((part) => String(part).replace(/[^a-z\d]/gi, (letter) => `_${letter.charCodeAt(0)}_`)).join("-");
