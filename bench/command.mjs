// Times the cold command, from the start of its process to the end.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { FOLDER } from "./datasets.mjs";
import { OWN_FILE } from "./fits.mjs";

/** The command has no way only to read a file, so it fits the least of models. */
const LEAST_MODEL = { formula: "y ~ 1 + (1 | site)" };

/** Where the command's files go. */
const cwd = mkdtempSync(join(FOLDER, "output-"));
process.on("exit", () => rmSync(cwd, { recursive: true }));

/** The best of up to five runs, started within a second. */
export function timeCommand(words) {
  const line = ["--require", resolve("bench/peak.cjs"), resolve("dist/node/mixlens.cjs"), ...words];
  // Node would spend a third of a small run on reading these certificates, which the command never uses.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const runs = [];
  for (const began = performance.now(); runs.length < 5 && performance.now() - began < 1000; ) {
    const start = performance.now();
    const { status, signal, output } = spawnSync(process.execPath, line, {
      cwd,
      env,
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      encoding: "utf8",
      maxBuffer: 2 ** 30,
      timeout: 900_000,
    });
    const seconds = (performance.now() - start) / 1000;
    const [, printed, errors, peaks] = output;
    if (status !== 0) throw new Error(`The command ended with ${signal ?? status}: ${errors.slice(-300)}`);
    runs.push({ seconds, megabytes: Math.max(...peaks.split("\n").map(Number)) / 1024, printed });
  }
  return runs.sort((a, b) => a.seconds - b.seconds)[0];
}

/** The words of the command that fits a case's model. */
export function fitWords({ options = LEAST_MODEL }, file) {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (value === OWN_FILE) return [flag, resolve(file)];
    return name === "formula" ? [value].flat().flatMap((formula) => [flag, formula]) : [flag, String(value)];
  });
  return [options.event ? "joint" : "fit", resolve(file), ...flags];
}

/** A case with `--json`, which runs no checks unless they are asked for. `predict` is timed without the fit. */
export function timeCase(each, file, threads) {
  const { flags = [], predict } = each.command ?? {};
  const words = [...fitWords(each, file), "--json", ...(threads ? ["--threads", String(threads)] : [])];
  if (!predict) return timeCommand([...words, ...flags]);
  timeCommand([...words, "--save", "model.json", ...(predict.includes("conditional") ? ["--save-effects"] : [])]);
  return timeCommand(["predict", "model.json", resolve(file), ...predict, "--out", "predicted.csv"]);
}
