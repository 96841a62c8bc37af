import { userShell } from "../options/shell.js";
import { flagOf } from "../options/spec.js";
import { joinSections, wrap } from "../report/terminal/text.js";
import { type CommandFlag, takesValue } from "./arguments.js";
import { COMMANDS, type Command } from "./commands.js";

const HELP_COLUMN = 30;

function entry(name: string, text: string): string[] {
  const lead = `  ${name}  `;
  return lead.length <= HELP_COLUMN
    ? wrap(text, lead.padEnd(HELP_COLUMN))
    : [lead.trimEnd(), ...wrap(text, " ".repeat(HELP_COLUMN))];
}

function flagEntry(flag: CommandFlag): string[] {
  const { name, type, help, placeholder, choices, list } = flag;
  const value = !takesValue(flag) ? "" : ` ${(placeholder ?? (type === "choice" ? "name" : type)).toUpperCase()}`;
  const notes = [
    flag.required && "required",
    flag.default && `default ${flag.default}`,
    type === "pairs" || (list && type === "text") ? "repeat for more" : list && "separate several by commas",
  ].filter(Boolean);
  const values = type === "choice" ? `: ${choices?.join(choices.length > 2 ? ", " : " or ")}` : "";
  return entry(flagOf(name) + value, help + values + (notes.length > 0 ? ` (${notes.join("; ")})` : ""));
}

/** The shells of Windows take double quotes, and do not continue a line after a backslash. */
const forShell = (example: string): string =>
  userShell() === "posix" ? example : example.replaceAll("'", '"').replace(/\\\n */g, "");

const exampleLines = (examples: string[]): string[] => [
  "Examples",
  ...examples.map((example) => `  ${forShell(example)}`),
];
const EXIT_STATUS = ["Exit status: 0 done, 1 the fit did not converge, 2 bad input or usage, 3 a fault in mixlens."];

export function commandHelp(name: string, { operands, summary, details, groups, examples }: Command): string {
  return joinSections([
    [`Usage: mixlens ${name} ${operands} [options]`.replace("  ", " ")],
    wrap(`${summary} ${details ?? ""}`.trim()),
    ...Object.entries(groups).map(([title, flags]) => [title, ...flags.flatMap(flagEntry)]),
    exampleLines(examples),
    EXIT_STATUS,
  ]);
}

export function generalHelp(): string {
  return joinSections([
    ["Usage: mixlens COMMAND [options]"],
    ["Fits mixed models and joint longitudinal–survival models, and says how well they fit."],
    ["Commands", ...[...COMMANDS].flatMap(([name, { operands, summary }]) => entry(`${name} ${operands}`, summary))],
    exampleLines([...COMMANDS.values()].map(({ examples }) => examples[0])),
    ["Run mixlens COMMAND --help for a command's options, and mixlens --version for the version.", ...EXIT_STATUS],
  ]);
}
