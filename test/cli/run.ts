import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { dataFile } from "../support/data.js";

export const COMMAND = resolve("dist/node/mixlens.cjs");
export const data = dataFile;
export const SLEEP = ["--formula", "Reaction ~ Days + (Days | Subject)"];
/** For a test that reads the findings, which must not depend on how busy the machine is. */
export const PATIENT = ["--time-limit", "1000"];

/** An empty folder that goes when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "mixlens-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs the built command. */
export const mixlens = (args, options = {}) =>
  spawnSync(process.execPath, [COMMAND, ...args], { encoding: "utf8", ...options });

export function json(args, options = {}) {
  const { stdout, stderr, status } = mixlens([...args, "--json"], options);
  if (status !== 0 || stderr !== "") throw new Error(`status ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

/** CSV without quoted cells, as row objects. */
export function records(text) {
  const [names, ...rows] = text
    .trimEnd()
    .split("\n")
    .map((line) => line.split(","));
  return rows.map((cells) => Object.fromEntries(names.map((name, at) => [name, cells[at]])));
}
