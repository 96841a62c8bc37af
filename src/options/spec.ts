import { InputError } from "../errors.js";
import { nearest } from "../table/nearest.js";
import { isRecord } from "../table/table.js";

/** One option, described once for validation, the command's flags and help, and the page's form. */
export interface OptionSpec {
  name: string;
  /** `column` names a column of the data, `pairs` maps columns to levels, and `table` is more data. */
  type: "text" | "column" | "choice" | "integer" | "number" | "pairs" | "table";
  help: string;
  /** Stands for the value in the command's help. */
  placeholder?: string;
  /** The values of a `choice`, or the words that another type accepts as well. */
  choices?: readonly string[];
  range?: readonly [least: number, most: number];
  /** Whether it takes a list: `also` beside a single value, or `only`. */
  list?: "also" | "only";
  /** Whether a number may stand for the text. */
  numeric?: boolean;
  required?: boolean;
  default?: string;
}

export const THREADS: OptionSpec = {
  name: "threads",
  type: "integer",
  range: [1, 256],
  placeholder: "count",
  help: "the most threads to use, if not one for each core",
};

export const LEVEL_OPTION: OptionSpec = {
  name: "level",
  type: "number",
  default: "0.95",
  help: "the level of intervals",
};

export const SEED: OptionSpec = {
  name: "seed",
  type: "integer",
  help: "the seed for anything random; runs repeat without it too",
};

/** `varianceLink` is `--variance-link`. */
export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

function accepts({ type, choices, range, numeric }: OptionSpec, value: unknown): boolean {
  if (choices?.includes(value as string) || (numeric && Number.isFinite(value))) return true;
  switch (type) {
    case "text":
    case "column":
      return typeof value === "string" && value !== "";
    case "integer":
    case "number":
      if (!(type === "integer" ? Number.isSafeInteger(value) : Number.isFinite(value))) return false;
      return !range || ((value as number) >= range[0] && (value as number) <= range[1]);
    case "pairs":
      return (
        isRecord(value) && !(value instanceof Map) && Object.values(value).every((level) => typeof level === "string")
      );
    case "table":
      return typeof value === "object" && value !== null;
    case "choice":
      return false;
  }
}

function wanted({ type, choices = [], range }: OptionSpec): string {
  const within = range ? ` from ${range[0]} to ${range[1]}` : "";
  const kinds = {
    text: ["a text"],
    column: ["the name of a column"],
    choice: [],
    integer: [`a whole number${within}`],
    number: [`a number${within}`],
    pairs: [
      choices.length > 0
        ? `columns with one of these each: { arm: "${choices[0]}" }`
        : 'columns with a level each, as text: { arm: "placebo" }',
    ],
    table: ["a table, an array of rows or an object of columns"],
  };
  const all = [...choices.map((choice) => `"${choice}"`), ...kinds[type]];
  return all.length > 1 ? `${all.slice(0, -1).join(", ")} or ${all.at(-1)}` : all[0];
}

function checkValue(spec: OptionSpec, value: unknown): void {
  const isList = Array.isArray(value) && spec.list !== undefined;
  if (spec.list === "only" && !isList) throw new InputError(`Option ${spec.name} must be an array.`);
  if (spec.list === "also" && isList && value.length === 0) throw new InputError(`Option ${spec.name} is empty.`);
  for (const item of isList ? value : [value]) {
    if (accepts(spec, item)) continue;
    const kind = Array.isArray(item) ? "an array" : isRecord(item) ? "this object" : String(item).slice(0, 80);
    const suggestion = typeof item === "string" && nearest(item, spec.choices ?? []);
    const help = suggestion ? ` Did you mean "${suggestion}"?` : "";
    throw new InputError(
      `Option ${spec.name} must be ${wanted(spec)}, not ${typeof item === "string" ? `"${kind}"` : kind}.${help}`,
    );
  }
}

/** Refuses unknown names, missing required options and bad values. Those of `Control` are always allowed. */
export function checkAgainst(specs: readonly OptionSpec[], options: unknown): void {
  if (!isRecord(options)) throw new InputError("The options must be an object of names and values.");
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const spec = name === THREADS.name ? THREADS : specs.find((candidate) => candidate.name === name);
    if (spec) checkValue(spec, value);
    else if (name === "signal") {
      if (!(value instanceof AbortSignal)) throw new InputError("Option signal must be an AbortSignal.");
    } else if (name === "onProgress") {
      if (typeof value !== "function") throw new InputError("Option onProgress must be a function.");
    } else {
      const names = specs.map((known) => known.name);
      const suggestion = nearest(name, names);
      const help = suggestion ? `Did you mean ${suggestion}?` : `The options are: ${names.join(", ")}.`;
      throw new InputError(`There is no option "${name}". ${help}`);
    }
  }
  for (const { name, required, help } of specs) {
    if (required && options[name] === undefined) throw new InputError(`Option ${name} is required: ${help}.`);
  }
}
