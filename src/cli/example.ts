import { relative } from "node:path";
import { EXAMPLES } from "../api/examples.js";
import { InputError } from "../errors.js";
import { commandLine } from "../options/command-line.js";
import { joinSections, wrap } from "../report/terminal/text.js";
import type { Arguments } from "./arguments.js";
import { printOutput } from "./console.js";
import { runFit } from "./fit.js";
import { packageFile } from "./inputs.js";

export function runExample({ operands: [kind = "mixed"], values }: Arguments): Promise<number> {
  if (kind !== "mixed" && kind !== "joint") throw new InputError(`There is no example "${kind}". Use mixed or joint.`);
  const { file, title, credit, options } = EXAMPLES[kind];
  const whole = packageFile(`data/${file}`);
  const path = relative(".", whole).startsWith("..") ? whole : relative(".", whole);
  if (!values.json)
    printOutput(`${joinSections([[title, ...wrap(`Data: ${credit}`)], [`$ ${commandLine(kind, path, options)}`]])}\n`);
  const report = kind === "mixed" ? "mixlens-example.html" : "mixlens-example-joint.html";
  return runFit(kind, path, { report, ...values, ...options, title, credit });
}
