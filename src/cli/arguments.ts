import { parseArgs } from "node:util";
import { InputError } from "../errors.js";
import { checkAgainst, flagOf, type OptionSpec } from "../options/spec.js";
import { nearest } from "../table/nearest.js";

/** An option of the library, or one of the command's own. A `switch` takes no value; a `separator` starts a variant. */
export interface CommandFlag extends Omit<OptionSpec, "type"> {
  type: OptionSpec["type"] | "switch" | "separator";
  /** It has no effect without one of these. */
  needs?: string[];
}

export type Values = Record<string, unknown>;

export interface Arguments {
  operands: string[];
  values: Values;
  /** The flags after each separator. */
  variants: Values[];
}

function pairsOf({ name, placeholder }: CommandFlag, texts: string[]): Record<string, string> {
  const pairs = new Map<string, string>();
  for (const text of texts) {
    const [, column, value] = /^([^=]+)=(.*)$/s.exec(text)?.map((part) => part.trim()) ?? [];
    if (!column) throw new InputError(`${flagOf(name)} takes ${placeholder}, not "${text}".`);
    if (pairs.has(column))
      throw new InputError(`${flagOf(name)} names "${column}" more than once. It takes ${placeholder}.`);
    pairs.set(column, value);
  }
  return Object.fromEntries(pairs);
}

/** A flag's texts as the value that the library takes. What does not convert is left for the library to refuse. */
function convert(flag: CommandFlag, texts: string[]): unknown {
  if (flag.type === "switch") return true;
  // Pairs that have choices also take one choice alone, as in --contrasts sum.
  const isOneChoice = flag.choices !== undefined && texts.length === 1 && !texts[0].includes("=");
  if (flag.type === "pairs" && !isOneChoice) return pairsOf(flag, texts);
  if (!flag.list && texts.length > 1) throw new InputError(`${flagOf(flag.name)} is given more than once.`);
  const isNumeric = flag.type === "integer" || flag.type === "number";
  const parts =
    flag.list && flag.type !== "text" ? texts.flatMap((text) => text.split(/[\s,]+/).filter(Boolean)) : texts;
  const items = parts.map((text) =>
    isNumeric && text.trim() !== "" && !Number.isNaN(Number(text)) ? Number(text) : text,
  );
  return flag.list === "only" || items.length !== 1 ? items : items[0];
}

function unknownFlag(typed: string, command: string, flags: readonly CommandFlag[]): InputError {
  const suggestion = nearest(
    typed.replace(/^-+/, ""),
    flags.map(({ name }) => flagOf(name).slice(2)),
  );
  const help = suggestion ? `Did you mean --${suggestion}?` : `See mixlens ${command} --help.`;
  return new InputError(`The ${command} command has no option ${typed}. ${help}`);
}

/** Converts and checks the flags given, so that a slip is noticed before any work is done. */
function readValues(texts: Map<CommandFlag, string[]>): Values {
  const values = Object.fromEntries([...texts].map(([flag, given]) => [flag.name, convert(flag, given)]));
  for (const flag of texts.keys()) {
    const { name, type, needs } = flag;
    if (needs && !needs.some((other) => other in values)) {
      throw new InputError(`${flagOf(name)} needs ${needs.map(flagOf).join(" or ")}.`);
    }
    if (type !== "switch" && type !== "separator" && type !== "table") {
      checkAgainst([{ ...flag, type, name: flagOf(name) }], { [flagOf(name)]: values[name] });
    }
  }
  return values;
}

export const takesValue = ({ type }: CommandFlag): boolean => type !== "switch" && type !== "separator";

export function parseArguments(command: string, args: string[], flags: readonly CommandFlag[]): Arguments {
  const byName = new Map(flags.map((flag) => [flagOf(flag.name).slice(2), flag]));
  const options = Object.fromEntries(
    [...byName].map(([name, flag]) => [name, { type: takesValue(flag) ? "string" : "boolean" } as const]),
  );
  const operands: string[] = [];
  const parts = [new Map<CommandFlag, string[]>()];
  // Not strict, so that values may start with a minus and the messages are ours.
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") operands.push(token.value);
    if (token.kind !== "option") continue;
    const flag = byName.get(token.name);
    if (!flag) throw unknownFlag(args[token.index].split("=")[0], command, flags);
    const { value, rawName, inlineValue } = token;
    if (!takesValue(flag) && value !== undefined) throw new InputError(`${rawName} takes no value.`);
    if (takesValue(flag) && (value === undefined || (!inlineValue && value.startsWith("--")))) {
      throw new InputError(`${rawName} needs a value: ${flag.help}.`);
    }
    const texts = parts[parts.length - 1];
    if (flag.type === "separator") parts.push(new Map());
    else texts.set(flag, [...(texts.get(flag) ?? []), value ?? ""]);
  }
  const lacking = flags.find((flag) => flag.required && !parts[0].has(flag));
  if (lacking) throw new InputError(`The ${command} command needs ${flagOf(lacking.name)}: ${lacking.help}.`);
  const [values, ...variants] = parts.map(readValues);
  return { operands, values, variants };
}

/** The values that belong to these flags. */
export function valuesOfFlags(values: Values, flags: readonly CommandFlag[]): Values {
  return Object.fromEntries(flags.filter(({ name }) => name in values).map(({ name }) => [name, values[name]]));
}
