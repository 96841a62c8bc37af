import type * as Plot from "@observablehq/plot";
import type { Numbers } from "../../numeric/thinning.js";
import { formatDate } from "../../table/dates.js";
import type { Axis, Layer } from "../content.js";
import { CHARACTER_WIDTH, shorten } from "./legend.js";

function valuesAlong(layer: Layer, along: "x" | "y"): Numbers[] {
  if (layer.kind === "diagonal") return [];
  if (layer.kind === "rule") return [[layer[along] ?? Number.NaN]];
  if (layer.kind === "forest") return along === "x" ? [layer.x, layer.lower, layer.upper] : [];
  if (along === "x") return [layer.x];
  return "y" in layer ? [layer.y] : [layer.lower, layer.upper];
}

/** The stretch of an axis that holds every layer. */
export function domainOf({ levels, include = [], scale }: Axis, layers: Layer[], along: "x" | "y"): [number, number] {
  if (levels) return along === "x" ? [-0.5, levels.length - 0.5] : [levels.length - 0.5, -0.5];
  let [least, most] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const values of [include, ...layers.flatMap((layer) => valuesAlong(layer, along))]) {
    for (let k = 0; k < values.length; k++) {
      if (!Number.isFinite(values[k]) || (scale === "log" && values[k] <= 0)) continue;
      least = Math.min(least, values[k]);
      most = Math.max(most, values[k]);
    }
  }
  if (most > least) return [least, most];
  const middle = Number.isFinite(least) ? least : 1;
  const reach = Math.abs(middle) / 2 || 1;
  return [middle - reach, middle + reach];
}

/** Round values: steps of 1, 2 or 5 times a power of ten, or on a log scale those numbers themselves. */
function roundValues([least, most]: [number, number], count: number, isLog: boolean): number[] {
  if (isLog && most / least > 3) {
    const [first, last] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
    const powers = Array.from({ length: last - first + 1 }, (_, k) => 10 ** (first + k));
    const all = powers.flatMap((power) =>
      (most / least > 300 ? [1] : most / least > 12 ? [1, 2, 5] : [1, 2, 3, 5]).map((factor) => factor * power),
    );
    const within = all.filter((value) => value >= least && value <= most);
    const every = Math.ceil(within.length / (count + 3));
    return within.filter((_, k) => (k - within.indexOf(1)) % every === 0);
  }
  const rough = (most - least) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => 1.45 * factor * power > rough) ?? 10);
  const first = Math.ceil(least / step - 1e-9);
  const length = Math.floor(most / step + 1e-9) - first + 1;
  return length < 2 && count < 8
    ? roundValues([least, most], 1.5 * count, false)
    : Array.from({ length }, (_, k) => (first + k) * step);
}

function spell(value: number): string {
  const rounded = Number(value.toPrecision(13));
  const isLong = rounded !== 0 && (Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e6);
  const short = isLong && rounded.toExponential().length < String(rounded).length;
  return (short ? rounded.toExponential() : String(rounded)).replace(/^-/, "−");
}

/** The most characters on one line of a label on the y axis. */
const LABEL_WIDTH = 26;

/** A long label takes more lines and is never cut, since its end may be all that tells it from the next. */
function brokenIntoLines(label: string, width: number): string {
  const line = new RegExp(`.{1,${width}}$|.{1,${width - 1}}[ :,_)]|.{1,${width}}`, "gsu");
  return (label.match(line) ?? []).join("\n");
}

export interface Ticks {
  values: number[];
  labels: string[];
}

/** Leaves out each tick whose label repeats the last one or would touch it. */
function withoutOverlap({ values, labels }: Ticks, [least, most]: [number, number], length: number): Ticks {
  const kept: number[] = [];
  for (const [k, value] of values.entries()) {
    const last = kept.at(-1);
    const room = last === undefined ? Number.POSITIVE_INFINITY : (length * (value - values[last])) / (most - least);
    if (labels[k] !== labels[last ?? -1] && room > (labels[k].length + 4) * CHARACTER_WIDTH) kept.push(k);
  }
  return { values: kept.map((k) => values[k]), labels: kept.map((k) => labels[k]) };
}

/** As many ticks as have room along `length` pixels. */
export function ticksOf({ levels, scale }: Axis, domain: [number, number], length: number, along: "x" | "y"): Ticks {
  if (levels) {
    if (along === "y")
      return { values: [...levels.keys()], labels: levels.map((level) => brokenIntoLines(level, LABEL_WIDTH)) };
    const room = Math.max(8, Math.floor(length / levels.length / CHARACTER_WIDTH) - 1);
    const labels = levels.map((level) => shorten(level, room));
    const widest = (Math.max(...labels.map((label) => label.length)) + 1) * CHARACTER_WIDTH;
    const values = [...levels.keys()].filter((k) => k % Math.ceil((widest * levels.length) / length) === 0);
    return { values, labels: values.map((k) => labels[k]) };
  }
  const labelled = (count: number): Ticks => {
    const values =
      scale === "sqrt"
        ? roundValues([0, Math.sqrt(domain[1])], count, false).map((root) => root * root)
        : roundValues(domain, Math.max(2, count), scale === "log");
    return { values, labels: values.map(scale === "date" ? formatDate : spell) };
  };
  if (scale === "date" && along === "x") return withoutOverlap(labelled(length / 90), domain, length);
  const first = labelled(along === "x" ? length / 62 : Math.max(2.5, length / 40));
  const widest = Math.max(0, ...first.labels.map((label) => label.length));
  return along === "x" && widest > 5 ? labelled(length / (1.6 * CHARACTER_WIDTH * (widest + 1))) : first;
}

export function scaleOf({ scale, levels }: Axis, domain: [number, number]): Plot.ScaleOptions {
  return { type: scale === "log" || scale === "sqrt" ? scale : "linear", domain, inset: levels ? 0 : 7, axis: null };
}
