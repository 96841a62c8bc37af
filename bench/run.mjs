// Times workloads through the library, the cold command and the page, beside the peers that are installed, and
// prints a Markdown table for each group.
// Usage: npm run bench -- [--seed N] [--scale X] [--reuse] [--skip PARTS] [GROUP | WORKLOAD ...]
// --scale multiplies the large generated data. PARTS are some of small,large,library,command,page,peers.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { fitWords, timeCase, timeCommand } from "./command.mjs";
import { fileOf } from "./datasets.mjs";
import { inFormat } from "./formats.mjs";
import { openBrowser } from "./page.mjs";
import { fastestPeer, missingPeers } from "./peers.mjs";
import { GROUPS, WORKLOADS } from "./workloads.mjs";

const text = (value) => ({ type: "string", default: value });
const { values: settings, positionals } = parseArgs({
  options: { seed: text("1"), scale: text("1"), skip: text(""), reuse: { type: "boolean" } },
  allowPositionals: true,
});
const [seed, scale] = [+settings.seed, +settings.scale];
const isWanted = (part) => !settings.skip.split(",").includes(part);
const known = Object.keys({ ...GROUPS, ...WORKLOADS });
const unknown = positionals.filter((name) => !known.includes(name));
if (unknown.length) throw new Error(`No workload ${unknown.join(", ")}. Choose from ${known.join(", ")}.`);

const FAILED = {};
const measured = new Map();

/** One measurement by one route. It is made once for each `key`, and a failure spoils only its own cell. */
async function measure(route, key, time) {
  if (!isWanted(route)) return undefined;
  const name = JSON.stringify([route, ...key]);
  try {
    if (!measured.has(name)) measured.set(name, await time());
    return measured.get(name);
  } catch (error) {
    console.error(`Failed: ${name}: ${error.message}`);
    process.exitCode = 1;
    return FAILED;
  }
}

const inLibrary = (...args) =>
  measure("library", args, () =>
    JSON.parse(execFileSync(process.execPath, ["bench/library.mjs", ...args], { stdio: "pipe", timeout: 900_000 })),
  );
const inCommand = (each, file, threads) =>
  measure("command", [file, each.options, each.command, threads], () => timeCase(each, file, threads));

const browser = isWanted("page") ? await openBrowser() : undefined;
const inPage = (each, file) => measure("page", [file, each.options, each.page], () => browser?.time(each, file));

const figure = (value, unit, digits = value >= 100 ? 3 : 2) =>
  Number.isFinite(value)
    ? `${Number(value.toPrecision(digits)).toLocaleString("en", { maximumFractionDigits: 9 })}${unit}`
    : "";
const cost = (run) =>
  run === FAILED ? "failed" : [figure(run?.seconds, " s"), figure(run?.megabytes, " MB")].filter(Boolean).join(", ");
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);

function countRows(csv) {
  const bytes = readFileSync(csv);
  let count = -1;
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) count++;
  return count.toLocaleString("en");
}

const headlineRatios = [];

async function byEveryRoute(name) {
  for (const [size, each] of Object.entries(WORKLOADS[name])) {
    if (!isWanted(size)) continue;
    const csv = fileOf(each.data, seed, size === "large" ? scale : 1);
    const file = await inFormat(csv, each.format);
    const library = await inLibrary(name, size, file);
    const command = (!each.task || each.command) && (await inCommand(each, file));
    // The driver of the page attaches no second table.
    const page = (!each.task || each.page !== undefined) && !each.options?.episodes && (await inPage(each, file));
    const peer = isWanted("peers") ? fastestPeer(each, file, settings.reuse) : undefined;
    const ratio = peer?.seconds / library?.seconds;
    if (each.isHeadline && ratio) headlineRatios.push(ratio);
    const beside = peer ? [`${peer.peer}, ${cost(peer)}`, figure(ratio, "×"), `${each.target}×`] : ["", "", ""];
    printRow([
      each.isHeadline ? `**${name}**` : name,
      countRows(csv),
      ...[library, command, page].map(cost),
      ...beside,
    ]);
  }
}

/** The whole command, with its findings, rows and report, on ten times the rows at each step. */
async function bySize(name) {
  const each = WORKLOADS[name].large;
  let last;
  for (const fewer of [100, 10, 1]) {
    const file = fileOf(each.data, seed, scale / fewer);
    const words = [...fitWords(each, file), "--rows", "rows.csv", "--report", "report.html"];
    const run = await measure("command", words, () => timeCommand(words));
    const growth = ["seconds", "megabytes"].map((what) => figure(run?.[what] / last?.[what], "×", 3));
    printRow([name, countRows(file), cost(run), ...growth]);
    last = run;
  }
}

async function byThreads(name) {
  const each = WORKLOADS[name].large;
  const file = fileOf(each.data, seed, scale);
  const library = [await inLibrary(name, "large", file, "1"), await inLibrary(name, "large", file, "2")];
  const command = [await inCommand(each, file, 1), await inCommand(each, file, 2)];
  const compared = ([one, two]) => [cost(one), cost(two), figure(one?.seconds / two?.seconds, "×")];
  const [first, second] = command.map((run) => run?.printed);
  if (first !== second) process.exitCode = 1;
  const verdict = first && second && (first === second ? "identical" : "**different**");
  printRow([name, countRows(file), ...compared(library), ...compared(command), verdict]);
}

const TABLES = {
  usual: [byEveryRoute, "Library", "Command", "Page", "Peer", "Ratio", "Target"],
  scale: [bySize, "Command", "Growth in time", "Growth in memory"],
  threads: [byThreads, "Library, one thread", "Two", "Gain", "Command, one thread", "Two", "Gain", "Output"],
};

for (const [group, workloads] of Object.entries(GROUPS)) {
  const isAsked = (name) => !positionals.length || positionals.includes(group) || positionals.includes(name);
  const names = Object.keys(workloads).filter(isAsked);
  if (!names.length) continue;
  const [printRows, ...titles] = TABLES[group] ?? TABLES.usual;
  console.log(`\n## ${group}\n`);
  printRow(["Workload", "Rows", ...titles]);
  printRow(["Workload", "Rows", ...titles].fill("---"));
  for (const name of names) await printRows(name);
}
await browser?.close();

if (headlineRatios.length > 1) {
  const mean = Math.exp(headlineRatios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / headlineRatios.length);
  console.log(`\nThe geometric mean of the ${headlineRatios.length} ratios in bold rows is ${figure(mean, "×")}.`);
}
const missing = [...missingPeers, ...(isWanted("page") && !browser ? ["Chromium"] : [])];
if (missing.length) console.log(`\nNot installed, so not timed: ${missing.join(", ")}.`);
