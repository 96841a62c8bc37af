import { readFileSync } from "node:fs";
import { InputError } from "../errors.js";
import { nearest } from "../table/nearest.js";
import { parseArguments } from "./arguments.js";
import { COMMANDS, type Command } from "./commands.js";
import { EXIT, printError, printOutput } from "./console.js";
import { commandHelp, generalHelp } from "./help.js";
import { packageFile } from "./inputs.js";

const isHelp = (word: string): boolean => word === "--help" || word === "-h";

function findCommand(name: string): Command {
  const command = COMMANDS.get(name);
  if (command) return command;
  const suggestion = nearest(name, COMMANDS.keys());
  const help = suggestion ? `Did you mean ${suggestion}?` : `The commands are: ${[...COMMANDS.keys()].join(", ")}.`;
  throw new InputError(`There is no command "${name}". ${help}`);
}

async function dispatch([name, ...args]: string[]): Promise<number> {
  if (name === undefined) {
    printError(generalHelp().trimEnd());
    return EXIT.badInput;
  }
  if (name === "--version" || name === "-V") {
    printOutput(`${JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version}\n`);
  } else if (name === "help" || isHelp(name)) {
    printOutput(args.length > 0 ? commandHelp(args[0], findCommand(args[0])) : generalHelp());
  } else if (args.some(isHelp)) {
    printOutput(commandHelp(name, findCommand(name)));
  } else {
    const command = findCommand(name);
    const parsed = parseArguments(name, args, Object.values(command.groups).flat());
    const [least, most] = command.operandCount;
    const usage = `Usage: mixlens ${name} ${command.operands} [options]`;
    if (parsed.operands.length < least) throw new InputError(`A file is missing. ${usage}`);
    if (parsed.operands.length > most) {
      throw new InputError(
        `"${parsed.operands[most]}" is not expected here. Put quotes around a formula, or a name with spaces. ${usage}`,
      );
    }
    return command.run(parsed);
  }
  return EXIT.done;
}

/** What the user can mend, if anything. Errors are told by name, because one from a worker has lost its class. */
function causeOf({ name, message }: Error): string | undefined {
  if (name === "InputError") return message;
  const isMemory = name === "RangeError" && message.includes("allocation failed");
  return isMemory ? "There is not enough memory for these data. Keep only the columns that the model uses." : undefined;
}

/** Runs the command, and gives its exit status. */
export async function main(args: string[]): Promise<number> {
  try {
    return await dispatch(args);
  } catch (error) {
    const cause = causeOf(error as Error);
    printError(`mixlens: ${cause ?? `a fault in mixlens itself.\n${(error as Error).stack}`}`);
    return cause === undefined ? EXIT.fault : EXIT.badInput;
  }
}
