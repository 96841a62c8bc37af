// The command and the TypeScript that repeat a fit.

import { commandLine } from "../../src/workbench.js";
import { type ChosenFile, DATA, type FormState, modelSlots, readOptionsOf, requestOf } from "../state/form-state.js";

const literal = (value: unknown): string => JSON.stringify(value);

/** The files that the model reads, the data first. */
const filesOf = (state: FormState) =>
  modelSlots(state.kind).flatMap((slot) => {
    const file = state.files[slot];
    return file ? { slot, name: file.source.file.name, options: readOptionsOf(state, slot, file.reading) } : [];
  });

/** What a command needs beside the model: how the data are read, and each attached file with its sheet. */
export function commandOptionsOf(state: FormState): object {
  const [data, ...attached] = filesOf(state);
  const named = attached.flatMap(({ slot, name, options }) => [
    [slot, name],
    [`${slot}Sheet`, options.sheet],
  ]);
  return { ...data.options, ...Object.fromEntries(named.filter(([, value]) => value !== undefined)) };
}

export function commandOf(state: FormState): string {
  const { kind, options } = requestOf(state);
  const { name } = (state.files[DATA] as ChosenFile).source.file;
  return `npx ${commandLine(kind, name, { ...options, ...commandOptionsOf(state) })} --report report.html`;
}

/** A complete module that fits the same model. */
export function scriptOf(state: FormState): string {
  const { kind, options } = requestOf(state);
  const fit = kind === "joint" ? "fitJoint" : state.files.parameters ? "fromParameters" : "fitMixed";
  const tables = filesOf(state).map(({ slot, name, options: how }) => {
    const given = Object.keys(how).length > 0 ? [name, how] : [name];
    return { slot, line: `const ${slot} = await readTable(${given.map(literal).join(", ")});` };
  });
  return [
    'import { writeFile } from "node:fs/promises";',
    `import { ${fit}, readTable } from "mixlens";`,
    "",
    ...tables.map(({ line }) => line),
    `const model = await ${fit}(data, {`,
    ...Object.entries(options).map(([name, value]) => `  ${name}: ${literal(value)},`),
    ...tables.slice(1).map(({ slot }) => `  ${slot},`),
    "});",
    'await writeFile("report.html", await model.report());',
  ].join("\n");
}
