import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { scratch } from "../cli/run.js";
import { dataFile } from "../support/data.js";

const PROGRAM = `readTable(process.argv[2]).then(async (data) => {
  const model = await fitMixed(data, { formula: "Reaction ~ Days + (1 | Subject)" });
  await model.intervals({ method: "bootstrap", replicates: 40, threads: 2 });
  console.log(model.statistics().n, (await model.report()).includes("<svg"));
});`;

test.each([
  ["import", "cjs", 'import { fitMixed, readTable } from "mixlens";'],
  ["import", "esm", 'import { fitMixed, readTable } from "mixlens";'],
  ["require", "cjs", 'const { fitMixed, readTable } = require("mixlens");'],
])("a program that uses %s runs once it is bundled as %s", { timeout: 60_000 }, async (_, format, head) => {
  const outfile = join(scratch(), format === "esm" ? "program.mjs" : "program.cjs");
  const stdin = { contents: head + PROGRAM, resolveDir: "." };
  await build({ stdin, bundle: true, platform: "node", format, outfile, logLevel: "error" });
  expect(execFileSync(process.execPath, [outfile, dataFile("sleepstudy")], { encoding: "utf8" })).toBe("180 true\n");
});
