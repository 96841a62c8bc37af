import type { Tone } from "../content.js";

export interface Look {
  colour: string;
  dash?: string;
  symbol: "circle" | "square" | "triangle" | "diamond";
}

/** Okabe and Ito's colours, which stay apart under colour blindness. The dashes and symbols do so in grey print. */
const GROUPS: Look[] = [
  { colour: "#0072b2", symbol: "square" },
  { colour: "#d55e00", dash: "7 4", symbol: "triangle" },
  { colour: "#009e73", dash: "1.5 4", symbol: "diamond" },
  { colour: "#cc79a7", dash: "9 4 2 4", symbol: "circle" },
  { colour: "#e69f00", dash: "4 3", symbol: "square" },
  { colour: "#56b4e9", dash: "14 4", symbol: "triangle" },
];

const NAMED: Record<Exclude<Tone, number>, Look> = {
  conditional: GROUPS[0],
  marginal: GROUPS[1],
  zero: GROUPS[2],
  observed: { colour: "#1b2733", symbol: "circle" },
  smooth: { colour: "#0b4a75", symbol: "circle" },
  faint: { colour: "#6b7a89", symbol: "circle" },
};

export const BAND = { colour: "#56b4e9", opacity: 0.33 };
export const BAR_COLOUR = "#c3ccd5";

export const lookOf = (tone: Tone = "faint"): Look =>
  typeof tone === "number" ? GROUPS[tone % GROUPS.length] : NAMED[tone];
