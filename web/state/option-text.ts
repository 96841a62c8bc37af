// The form keeps each option as the text that was typed. These functions turn that text into a value, and back.

import type { OptionSpec } from "../../src/workbench.js";

/** Options by name, as typed. Empty text leaves an option to its default. */
export type Texts = Readonly<Record<string, string | undefined>>;
export type Options = Record<string, unknown>;

/** A comma between digits is a decimal mark, as in the code −999,0. One inside parentheses belongs to a term. */
const BETWEEN_TEXTS = /(?:[\n;]|,(?!\d)|(?<!\d),)(?![^()]*\))/;
const BETWEEN_NUMBERS = /[\s;,]/;

const isNumeric = ({ type }: OptionSpec): boolean => type === "number" || type === "integer";

export const splitAt = (text: string, separator: RegExp): string[] =>
  text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

/** The entries of an option that takes a list. An entry such as `score=a,b` takes its whole line. */
export function entriesOf(spec: OptionSpec, text: string): string[] {
  if (isNumeric(spec)) return splitAt(text, BETWEEN_NUMBERS);
  if (spec.type !== "text") return splitAt(text, /\n/);
  return splitAt(text, /\n/).flatMap((line) => (/^[^(]*=/.test(line) ? line : splitAt(line, BETWEEN_TEXTS)));
}

export function parseOption(spec: OptionSpec, typed = ""): unknown {
  const text = typed.trim();
  if (!text) return undefined;
  if (spec.type === "pairs" && (!spec.choices || text.includes("="))) {
    const pairs = splitAt(text, /\n/).map((line) => line.split(/\s*=\s*(.*)/s, 2));
    return Object.fromEntries(pairs.map(([column, level = ""]) => [column, level]));
  }
  // What is not a number stays text, so that the message about it can quote it.
  const item = (word: string) => (isNumeric(spec) && !Number.isNaN(Number(word)) ? Number(word) : word);
  if (!spec.list) return item(text);
  const items = entriesOf(spec, text).map(item);
  return spec.list === "also" && items.length === 1 ? items[0] : items;
}

export function textOf(spec: OptionSpec, value: unknown): string {
  if (value === undefined) return "";
  if (Array.isArray(value)) return value.join(isNumeric(spec) ? ", " : "\n");
  if (typeof value !== "object") return String(value);
  return Object.entries(value as object)
    .map((pair) => pair.join("="))
    .join("\n");
}

/** The options that are not left to their defaults. Tables are files, which are kept apart. */
export function optionValuesOf(specs: readonly OptionSpec[], texts: Texts = {}): Options {
  const entries = specs.map((spec) => [
    spec.name,
    spec.type === "table" ? undefined : parseOption(spec, texts[spec.name]),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

const ABBREVIATIONS = ["df", "se"];

/** `varianceLink` is "Variance link". */
export function labelOf(name: string): string {
  if (ABBREVIATIONS.includes(name)) return name.toUpperCase();
  return name[0].toUpperCase() + name.slice(1).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}
