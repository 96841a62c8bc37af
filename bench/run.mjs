// Times workloads through the library, the cold command and the page, beside the R packages that are installed.
// Usage: npm run bench -- [--seed N] [--scale X] [--threads N] [--reuse] [--skip peers,command,page] [GROUP | WORKLOAD ...]
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { FOLDER, fileOf } from "./datasets.mjs";
import { inFormat } from "./formats.mjs";
import { GROUPS, WORKLOADS } from "./workloads.mjs";

const text = (value) => ({ type: "string", default: value });
const { values: settings, positionals } = parseArgs({
  options: { seed: text("1"), scale: text("1"), threads: text(), skip: text(""), reuse: { type: "boolean" } },
  allowPositionals: true,
});
const wanted = (part) => !settings.skip.split(",").includes(part);
const names = (positionals.length ? positionals : Object.keys(GROUPS)).flatMap((name) =>
  Object.keys(GROUPS[name] ?? { [name]: 0 }),
);
const unknown = names.filter((name) => !WORKLOADS[name]);
if (unknown.length)
  throw new Error(
    `No workload ${unknown.join(", ")}. Choose from ${Object.keys({ ...GROUPS, ...WORKLOADS }).join(", ")}.`,
  );

const missing = new Set();
const PEER_TIMES = join(FOLDER, "peers.json");
const peerTimes = existsSync(PEER_TIMES) ? JSON.parse(readFileSync(PEER_TIMES, "utf8")) : {};

/** Seconds, or nothing if the package is missing or fails. With --reuse, the time from an earlier run. */
function timePeer(peer, file, code) {
  const args = ["bench/peer.R", peer, file, ...[code].flat().map((line) => line.replace(/\s+/g, " "))];
  const key = args.join(" ");
  if (settings.reuse && peerTimes[key]) return peerTimes[key];
  if (spawnSync("Rscript", ["-e", `library(${peer})`]).status !== 0) return void missing.add(peer);
  const { status, stdout, stderr } = spawnSync("Rscript", args, { encoding: "utf8", timeout: 150_000 });
  if (status !== 0) return void console.error(`${peer} failed, or took over 150 s: ${stderr.trim().slice(-300)}`);
  peerTimes[key] = +stdout.trim().split("\n").at(-1);
  writeFileSync(PEER_TIMES, JSON.stringify(peerTimes));
  return peerTimes[key];
}

const fastestPeer = ({ peers }, file) =>
  Object.entries(wanted("peers") ? peers : {})
    .map(([peer, code]) => ({ peer, seconds: timePeer(peer, file, code) }))
    .filter(({ seconds }) => seconds)
    .sort((a, b) => a.seconds - b.seconds)[0];

function flagsOf(options) {
  return Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return name === "formula" ? [value].flat().flatMap((formula) => [flag, formula]) : [flag, String(value)];
  });
}

/** The best of up to five runs, from the start of the process to its end. */
function timeCommand({ options, task, flags }, file) {
  if (!wanted("command") || !options || (task && !flags)) return undefined;
  const line = [
    resolve("dist/node/mixlens.cjs"),
    options.event ? "joint" : "fit",
    resolve(file),
    ...flagsOf(options),
    "--json",
    ...(flags ?? []),
  ];
  const times = [];
  for (const began = performance.now(); times.length < 5 && performance.now() - began < 2000; ) {
    const start = performance.now();
    execFileSync(process.execPath, line, { cwd: FOLDER, stdio: "ignore" });
    times.push((performance.now() - start) / 1000);
  }
  return Math.min(...times);
}

const page = wanted("page") ? await (await import("./page.mjs")).openPage() : undefined;
if (wanted("page") && !page) missing.add("Chromium");
const figure = (value, unit = "") =>
  value === undefined ? "" : `${Number(value.toPrecision(value >= 100 ? 3 : 2))}${unit}`;
const ratios = [];
console.log("| Workload | Rows | Library, s | Peak MB | Command, s | Page, s | Peer | Peer, s | Ratio | Target |");
console.log(`|${" --- |".repeat(10)}`);
for (const name of names) {
  const workload = WORKLOADS[name];
  const file = await inFormat(fileOf(workload.data, +settings.seed, +settings.scale), workload.format);
  const ours = JSON.parse(
    execFileSync(process.execPath, ["bench/library.mjs", name, file, settings.threads ?? ""], { encoding: "utf8" }),
  );
  const theirs = fastestPeer(workload, file);
  const ratio = theirs && theirs.seconds / ours.seconds;
  if (ratio && GROUPS.core[name]) ratios.push(ratio);
  const inPage = workload.options && !workload.task ? await page?.time(file, workload.options) : undefined;
  const cells = [
    name,
    ours.rows?.toLocaleString("en"),
    figure(ours.seconds),
    figure(ours.megabytes),
    figure(timeCommand(workload, file)),
    figure(inPage),
  ];
  console.log(
    `| ${[...cells, theirs?.peer, figure(theirs?.seconds), figure(ratio, "×"), theirs && figure(workload.target, "×")].join(" | ")} |`,
  );
}
await page?.close();
if (ratios.length > 1)
  console.log(
    `\nGeometric mean of ${ratios.length} core ratios: ${figure(Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length), "×")}`,
  );
if (missing.size) console.log(`\nNot installed, so not timed: ${[...missing].join(", ")}.`);
