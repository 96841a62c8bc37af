import type { ModelKind } from "./model.js";
import { MODEL_OPTIONS } from "./model-specs.js";
import { READ_OPTIONS } from "./reading.js";
import { quoteWord, userShell } from "./shell.js";
import { flagOf, type OptionSpec } from "./spec.js";

const GIVEN_PARAMETERS: OptionSpec = {
  name: "parameters",
  type: "table",
  help: "fit nothing, and check these estimates from another program: a table with the columns component, group, term and estimate",
};

/** The options of a fit, with the estimates that can take its place. */
export const inputOptions = (kind: ModelKind): readonly OptionSpec[] =>
  kind === "mixed" ? [...MODEL_OPTIONS.mixed, GIVEN_PARAMETERS] : MODEL_OPTIONS.joint;

/** The sheet of the events table, which only the command needs: the library is given that table already read. */
export const EVENTS_SHEET: OptionSpec = {
  name: "eventsSheet",
  type: "text",
  placeholder: "name",
  help: "the sheet of the --events workbook",
};

export const EPISODES_SHEET: OptionSpec = {
  ...EVENTS_SHEET,
  name: "episodesSheet",
  help: "the sheet of the --episodes workbook",
};

/** The options that are written in the language of formulas, where single quotes serve as well as double ones. */
const FORMULAS = ["formula", "event", "subset", "variance", "dispersion", "zero", "correlation"];

/** Windows PowerShell 5 drops double quotes from what it hands to a program, so a formula does without where it can. */
const withSingleQuotes = (formula: string): string =>
  formula.replace(/`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/gs, (quoted) =>
    /^"[^'\\]*"$/.test(quoted) ? `'${quoted.slice(1, -1)}'` : quoted,
  );

/** The values of an option as the command takes them, one for each use of its flag. */
function flagValues({ type }: OptionSpec, value: unknown): string[] {
  if (type === "pairs" && typeof value === "object")
    return Object.entries(value as object).map(([column, level]) => `${column}=${level}`);
  if (type === "table") return [typeof value === "string" ? value : "EVENTS.csv"];
  if (!Array.isArray(value)) return [String(value)];
  return type === "text" ? value : [value.join(",")];
}

/** The command that runs this fit. `options` may hold those of `readTable` too, and `events` as a file name. */
export function commandLine(kind: ModelKind, file: string, options: object, shell = userShell()): string {
  const words = ["mixlens", kind === "mixed" ? "fit" : "joint", /^-./.test(file) ? `./${file}` : file];
  for (const spec of [...inputOptions(kind), ...READ_OPTIONS, EVENTS_SHEET, EPISODES_SHEET]) {
    const value = (options as Record<string, unknown>)[spec.name];
    const respells = shell !== "posix" && FORMULAS.includes(spec.name);
    for (const text of value === undefined ? [] : flagValues(spec, value)) {
      words.push(flagOf(spec.name), respells ? withSingleQuotes(text) : text);
    }
  }
  return words.map((word) => quoteWord(word, shell)).join(" ");
}
