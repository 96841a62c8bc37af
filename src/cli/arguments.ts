import { parseArgs } from "node:util";
import { InputError } from "../errors.js";
import { nearest } from "../table/nearest.js";
import { flagOf, type OptionSpec } from "../table/option-spec.js";

/** An option of the library, or one of the command's own, which may also be a switch that takes no value. */
export interface Flag extends Omit<OptionSpec, "type"> {
  type: OptionSpec["type"] | "switch";
}

export type Values = Record<string, unknown>;

export interface Arguments {
  operands: string[];
  values: Values;
}

function pairsOf(flag: Flag, texts: string[]): Record<string, string> {
  return Object.fromEntries(
    texts.map((text) => {
      const at = text.indexOf("=");
      if (at < 1) throw new InputError(`${flagOf(flag.name)} takes ${flag.placeholder}, not "${text}".`);
      return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
    }),
  );
}

/** A flag's texts as the value that the library takes. What does not convert is left for the library to refuse. */
function convert(flag: Flag, texts: string[]): unknown {
  if (flag.type === "switch") return true;
  if (flag.type === "pairs") return pairsOf(flag, texts);
  if (!flag.list && texts.length > 1) throw new InputError(`${flagOf(flag.name)} is given more than once.`);
  const isNumeric = flag.type === "integer" || flag.type === "number";
  const parts =
    flag.list && flag.type !== "text" ? texts.flatMap((text) => text.split(/[\s,]+/).filter(Boolean)) : texts;
  const items = parts.map((text) =>
    isNumeric && text.trim() !== "" && !Number.isNaN(Number(text)) ? Number(text) : text,
  );
  return flag.list === "only" || items.length !== 1 ? items : items[0];
}

function unknownFlag(typed: string, command: string, flags: readonly Flag[]): InputError {
  const suggestion = nearest(
    typed.replace(/^-+/, ""),
    flags.map(({ name }) => flagOf(name).slice(2)),
  );
  const help = suggestion ? `Did you mean --${suggestion}?` : `See mixlens ${command} --help.`;
  return new InputError(`mixlens ${command} has no option ${typed}. ${help}`);
}

export function parseArguments(command: string, args: string[], flags: readonly Flag[]): Arguments {
  const byName = new Map(flags.map((flag) => [flagOf(flag.name).slice(2), flag]));
  const options = Object.fromEntries(
    [...byName].map(([name, { type }]) => [name, { type: type === "switch" ? "boolean" : "string" } as const]),
  );
  const operands: string[] = [];
  const texts = new Map<Flag, string[]>();
  // Not strict, so that values may start with a minus and the messages are ours.
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") operands.push(token.value);
    if (token.kind !== "option") continue;
    const flag = byName.get(token.name);
    if (!flag) throw unknownFlag(args[token.index].split("=")[0], command, flags);
    const { value, rawName, inlineValue } = token;
    if (flag.type === "switch" && value !== undefined) throw new InputError(`${rawName} takes no value.`);
    if (flag.type !== "switch" && (value === undefined || (!inlineValue && value.startsWith("--")))) {
      throw new InputError(`${rawName} needs a value: ${flag.help}.`);
    }
    texts.set(flag, [...(texts.get(flag) ?? []), value ?? ""]);
  }
  for (const flag of flags) {
    if (flag.required && !texts.has(flag))
      throw new InputError(`mixlens ${command} needs ${flagOf(flag.name)}: ${flag.help}.`);
  }
  return { operands, values: Object.fromEntries([...texts].map(([flag, given]) => [flag.name, convert(flag, given)])) };
}

/** The values that belong to these flags. */
export function pick(values: Values, flags: readonly Flag[]): Values {
  return Object.fromEntries(flags.filter(({ name }) => name in values).map(({ name }) => [name, values[name]]));
}
