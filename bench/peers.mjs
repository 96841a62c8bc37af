// Times the R packages and GPBoost, and remembers their times between runs.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FOLDER } from "./datasets.mjs";

const NOT_INSTALLED = 3;
const TIMES_FILE = join(FOLDER, "peers.json");
const times = existsSync(TIMES_FILE) ? JSON.parse(readFileSync(TIMES_FILE, "utf8")) : {};

/** The packages that were wanted and not found. */
export const missingPeers = new Set();

function timePeer(peer, file, code, reuse) {
  const [program, script] = peer === "gpboost" ? [process.env.PYTHON ?? "python3", "peer.py"] : ["Rscript", "peer.R"];
  const args = [`bench/${script}`, peer, file, ...[code].flat().map((line) => line.replace(/\s+/g, " "))];
  const key = args.join(" ");
  if (reuse && times[key]) return times[key];
  if (missingPeers.has(peer)) return undefined;
  const { status, error, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", timeout: 150_000 });
  if (status === NOT_INSTALLED || error?.code === "ENOENT") return void missingPeers.add(peer);
  if (status !== 0) return void console.error(`${peer} failed, or took over 150 s: ${stderr.trim().slice(-300)}`);
  times[key] = +stdout.trim().split("\n").at(-1);
  writeFileSync(TIMES_FILE, JSON.stringify(times));
  return times[key];
}

/** The fastest of a case's peers, if any ran. With `reuse`, times from an earlier run stand. */
export const fastestPeer = ({ peers }, file, reuse) =>
  Object.entries(peers)
    .map(([peer, code]) => ({ peer, seconds: timePeer(peer, file, code, reuse) }))
    .filter(({ seconds }) => seconds)
    .sort((a, b) => a.seconds - b.seconds)[0];
