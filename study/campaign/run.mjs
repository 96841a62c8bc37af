// Runs the campaign on the source as it stands. See README.md.
//   node study/campaign/run.mjs FROM TO [--all] [--verbose]
import { parseArgs } from "node:util";
import { loadLibrary } from "./load.mjs";
import { runTrial } from "./trial.mjs";

const { values: flags, positionals } = parseArgs({
  options: { all: { type: "boolean" }, verbose: { type: "boolean" } },
  allowPositionals: true,
});
const seeds =
  positionals.length === 2 && !positionals[0].includes(",")
    ? Array.from({ length: positionals[1] - positionals[0] + 1 }, (_, i) => +positionals[0] + i)
    : (positionals[0] ?? "").split(",").filter(Boolean).map(Number);
if (!seeds.length) throw new Error("Give the first and the last seed, or seeds with commas between them.");

const OUTCOMES = ["limit", "unconverged", "refused", "aborted"];
/** CPU seconds after which a step is listed, though it has not failed. */
const SLOW = 1.5;
const library = await loadLibrary();
const byKind = new Map();
const byStep = new Map();

function count(table, key, changes) {
  const row = table.get(key) ?? {};
  for (const [name, change] of Object.entries(changes)) row[name] = (row[name] ?? 0) + change;
  table.set(key, row);
}

function describe({ drawn, model, failures }) {
  console.log(JSON.stringify(drawn.options), JSON.stringify(drawn.truth));
  if (model) {
    const { logLik, integration, integrationError, notes } = model.statistics();
    console.log(logLik, integration, integrationError, notes);
    for (const { component, term, estimate, se } of model.parameters()) console.log(" ", component, term, estimate, se);
  }
  for (const { error } of failures) console.log(error.stack.split("\n").slice(1, 9).join("\n"));
}

for (const seed of seeds) {
  const result = await runTrial(library, seed, { everything: flags.all });
  const { drawn, outcome, reason, failures, seconds } = result;
  const label = `seed ${seed} (${drawn.kinds.join(", ")})`;
  for (const { step, error } of failures)
    console.log(`FAILED ${label} ${step}: ${error.message} [run.mjs ${seed} --verbose${flags.all ? " --all" : ""}]`);
  if (!failures.length && ["unconverged", "refused"].includes(outcome)) console.log(`${outcome} ${label}: ${reason}`);
  for (const [step, spent] of Object.entries(seconds))
    if (spent > SLOW) console.log(`slow ${label} ${step}: ${spent.toFixed(1)} s`);
  if (flags.verbose) describe(result);
  for (const kind of ["all", ...drawn.kinds])
    count(byKind, kind, { seeds: 1, [outcome]: 1, failures: +(failures.length > 0) });
  for (const [step, spent] of Object.entries(seconds))
    count(byStep, step, { runs: 1, seconds: spent, failures: +failures.some((failure) => failure.step === step) });
}

const line = (name, cells) => console.log(name.padEnd(22) + cells.map((cell) => `${cell}`.padStart(12)).join(""));
console.log();
line("kind", ["seeds", ...OUTCOMES, "failures"]);
for (const [kind, row] of [...byKind].sort(([a], [b]) => a.localeCompare(b))) {
  const rates = OUTCOMES.map((outcome) => `${((100 * (row[outcome] ?? 0)) / row.seeds).toFixed(1)}%`);
  line(kind, [row.seeds, ...rates, row.failures]);
}
console.log();
line("step", ["runs", "CPU seconds", "failures"]);
for (const [step, { runs, seconds, failures }] of byStep) line(step, [runs, seconds.toFixed(1), failures]);
process.exitCode = byKind.get("all").failures ? 1 : 0;
