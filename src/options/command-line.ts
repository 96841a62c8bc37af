import type { ModelKind } from "./model.js";
import { MODEL_OPTIONS } from "./model-specs.js";
import { READ_OPTIONS } from "./reading.js";
import { flagOf, type OptionSpec } from "./spec.js";

/** The sheet of the events table, which only the command needs: the library is given that table already read. */
export const EVENTS_SHEET: OptionSpec = {
  name: "eventsSheet",
  type: "text",
  placeholder: "name",
  help: "the sheet of the --events workbook",
};

/** One word for a POSIX shell. */
const quoted = (word: string): string =>
  /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The values of an option as the command takes them, one for each use of its flag. */
function flagValues({ type }: OptionSpec, value: unknown): string[] {
  if (type === "pairs" && typeof value === "object")
    return Object.entries(value as object).map(([column, level]) => `${column}=${level}`);
  if (type === "table") return [typeof value === "string" ? value : "EVENTS.csv"];
  if (!Array.isArray(value)) return [String(value)];
  return type === "text" ? value : [value.join(",")];
}

/** The command that runs this fit. `options` may hold those of `readTable` too, and `events` as a file name. */
export function commandLine(kind: ModelKind, file: string, options: object): string {
  const words = ["mixlens", kind === "mixed" ? "fit" : "joint", /^-./.test(file) ? `./${file}` : file];
  for (const spec of [...MODEL_OPTIONS[kind], ...READ_OPTIONS, EVENTS_SHEET]) {
    const value = (options as Record<string, unknown>)[spec.name];
    if (value !== undefined) for (const text of flagValues(spec, value)) words.push(flagOf(spec.name), text);
  }
  return words.map(quoted).join(" ");
}
