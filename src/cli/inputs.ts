import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { readTable } from "../api/read-table.js";
import { InputError } from "../errors.js";
import { parametersIn } from "../fit/given.js";
import { READ_OPTIONS } from "../options/reading.js";
import { fileError } from "../table/files.node.js";
import type { ReadOptions, Table } from "../table/table.js";
import { type Values, valuesOfFlags } from "./arguments.js";
import { onProgress, printError } from "./console.js";

/** The path of a file of the installed package. The command runs from dist/node. */
export const packageFile = (name: string): string => fileURLToPath(new URL(`../../${name}`, import.meta.url));

const nameOf = (path: string): string => (path === "-" ? "standard input" : path);

/** Runs `read`, and names the file in whatever it refuses. */
export async function naming<Result>(path: string, read: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof InputError) || error.message.includes(`"${path}"`)) throw error;
    throw new InputError(`${nameOf(path)}: ${error.message}`);
  }
}

/** The table in a file, or in standard input for `-`. What the reading left out is said on standard error. */
export async function readData(path: string, options: ReadOptions): Promise<Table> {
  const table = await naming(path, () => readTable(path === "-" ? process.stdin : path, { ...options, onProgress }));
  for (const note of table.notes ?? []) printError(`mixlens: ${nameOf(path)}: ${note}`);
  return table;
}

/** The tables that --events and --episodes name, read as the data are but for their sheets. Neither is wide. */
export async function readEventTables(values: Values): Promise<{ events?: Table; episodes?: Table }> {
  const read = (name: "events" | "episodes") => {
    const options = {
      ...valuesOfFlags(values, READ_OPTIONS),
      sheet: values[`${name}Sheet`] as string | undefined,
      wide: undefined,
    };
    return values[name] === undefined ? undefined : readData(values[name] as string, options);
  };
  return { events: await read("events"), episodes: await read("episodes") };
}

export function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path === "-" ? 0 : path));
  } catch (error) {
    throw fileError("read", path, error);
  }
}

/** Estimates from another program: a table of parameters, or JSON as `--json` prints it, perhaps with `randomEffects`. */
export function readEstimates(path: string): Promise<{ parameters: unknown; randomEffects?: unknown }> {
  return naming(path, async () => {
    if (!/\.json$/i.test(path)) return { parameters: parametersIn(await readData(path, {})) };
    const text = readText(path);
    try {
      const json = JSON.parse(text);
      return Array.isArray(json)
        ? { parameters: json }
        : { parameters: json.parameters, randomEffects: json.randomEffects };
    } catch (error) {
      throw new InputError(`The file is not a JSON list of parameters: ${(error as Error).message}`);
    }
  });
}
