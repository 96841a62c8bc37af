import type { ReadOptions } from "../../src/workbench.js";
import { commandLine } from "../../src/workbench.js";
import type { Request } from "../work/reader.js";

const literal = (value: unknown): string => JSON.stringify(value);

export function commandOf({ kind, options }: Request, file: string, readOptions: ReadOptions): string {
  const events = (options.events as File | undefined)?.name;
  return `${commandLine(kind, file, { ...options, ...readOptions, events })} --report report.html`;
}

/** A complete module that fits the same model. */
export function scriptOf({ kind, options }: Request, file: string, readOptions: ReadOptions): string {
  const fit = kind === "mixed" ? "fitMixed" : "fitJoint";
  const read = (name: string, how: ReadOptions) =>
    `await readTable(${[name, how]
      .map(literal)
      .filter((text) => text !== "{}")
      .join(", ")})`;
  const spell = (value: unknown) =>
    value instanceof File ? read(value.name, { ...readOptions, sheet: undefined }) : literal(value);
  return [
    'import { writeFile } from "node:fs/promises";',
    `import { ${fit}, readTable } from "mixlens";`,
    "",
    `const data = ${read(file, readOptions)};`,
    `const model = await ${fit}(data, {`,
    ...Object.entries(options).map(([name, value]) => `  ${name}: ${spell(value)},`),
    "});",
    'await writeFile("report.html", await model.report());',
  ].join("\n");
}
