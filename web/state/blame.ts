// The library's messages are written for every interface. These functions fit one to the page's form.

import { MODEL_OPTIONS, QUOTE_LEAD } from "../../src/workbench.js";
import { type FormState, markersOf } from "./form-state.js";
import { formulaPartsOf } from "./formula-edits.js";
import { labelOf } from "./option-text.js";

/** A field of the model's form. `marker` counts from 0, and matters only for an option that each marker has. */
export interface Culprit {
  name: string;
  marker: number;
}

/** The page has no flags, so `--date-order` becomes “Date order”, the label of its field. */
export const inPageWords = (message: string): string =>
  message.replace(/(?<= )--([a-z][a-z-]*)/g, (_, flag: string) => `“${labelOf(flag.replaceAll("-", " "))}”`);

/** Words that give away the option at fault, when a message does not name it. The first that matches decides. */
const CLUES: [RegExp, string][] = [
  [/has no \w+ link/, "link"],
  [/^The time column/, "time"],
  [/^The weights column/, "weights"],
  [/^The correlation|^c?ar1 |With the correlation/, "correlation"],
  [/\bevents table\b/, "events"],
  [/^The response .*(, but |\bfamily\b)|^A \w+ response/, "family"],
];

/** Where a name first stands in a text as a whole word. */
function placeOf(name: string, text: string): number {
  const escaped = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const place = text.search(new RegExp(`(?<![\\p{L}\\d_.])${escaped}(?![\\p{L}\\d_])`, "u"));
  return place < 0 ? Number.POSITIVE_INFINITY : place;
}

/** The field that a message is about, or nothing if that cannot be told. */
export function culpritOf(message: string, state: FormState): Culprit | undefined {
  const names = MODEL_OPTIONS[state.kind].map(({ name }) => name);
  const formulas = markersOf(state).map(({ formula = "" }, marker) => ({ name: "formula", marker, text: formula }));
  const others = names.map((name) => ({ name, marker: 0, text: state.options[name] ?? "" }));
  const quoted = new RegExp(`\n${QUOTE_LEAD}…?(.*?)…?\n`).exec(message)?.[1];
  const clue = CLUES.find(([pattern]) => pattern.test(message))?.[1];
  if (quoted && !clue) {
    const holders = [...formulas, ...others].filter(({ text }) => text.replace(/\s/g, " ").includes(quoted));
    return holders.find(({ text }) => text.trim() === quoted) ?? holders[0];
  }
  const firstMention = (columns: string[] = []) => Math.min(...columns.map((column) => placeOf(column, message)));
  const earliest = (fields: (Culprit & { place: number })[]) =>
    fields.filter(({ place }) => Number.isFinite(place)).sort((a, b) => a.place - b.place)[0];
  const responses = formulas.map((field) => ({
    ...field,
    place: firstMention(formulaPartsOf(field.text)?.responseColumns),
  }));
  const named = [/^(?:Option |The option )?(\w+)/.exec(message)?.[1], clue];
  const name = named.find((candidate) => names.includes(candidate as string));
  if (name) {
    const ofFamily = markersOf(state).findIndex((marker) => marker[name] && message.includes(` ${marker[name]} `));
    return { name, marker: earliest(responses)?.marker ?? Math.max(0, ofFamily) };
  }
  // Otherwise it is the field that reads the column which the message names first.
  const time = { name: "time", marker: 0, place: firstMention(state.options.time ? [state.options.time] : []) };
  const readers = [...formulas, ...others].map((field) => ({
    ...field,
    place: firstMention(field.text.includes("~") ? formulaPartsOf(field.text)?.columns : []),
  }));
  const event = readers.filter((field) => field.name === "event");
  const outcome = event.map((field) => ({
    ...field,
    place: firstMention(formulaPartsOf(field.text)?.responseColumns),
  }));
  return earliest(outcome) ?? earliest([time, ...readers]);
}
