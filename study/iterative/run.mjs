// How far the iterative solver is from the Cholesky factorization, on designs small enough for both.
// Usage, after `npm run build`: node study/iterative/run.mjs [REPLICATES] [FIRST_SEED]
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";

const folder = mkdtempSync(join(tmpdir(), "iterative-"));
const outfile = join(folder, "solvers.cjs");
const entryPoints = ["study/iterative/solvers.mjs"];
await build({
  entryPoints,
  outfile,
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  logLevel: "error",
});
const { compareSolvers, ratings } = createRequire(import.meta.url)(outfile);
rmSync(folder, { recursive: true });

const [replicates = 10, firstSeed = 1] = process.argv.slice(2).map(Number);
const INTERCEPTS = "y ~ x + (1 | user) + (1 | item)";
const designs = {
  "10 rows a level": { rowsEach: 10 },
  "3 rows a level": { rowsEach: 3 },
  "3 rows, SDs ten times the error's": { rowsEach: 3, sds: [7, 7] },
  "a few items get most rows": { rowsEach: 10, skew: 4 },
  "20 towns, 90% of rows within one": { rowsEach: 10, towns: 20 },
  "slopes for both": { rowsEach: 10, levels: 300, formula: "y ~ x + (x | user) + (x | item)" },
  "a third factor of 12 levels": { rowsEach: 10, formula: `${INTERCEPTS} + (1 | day)` },
  "binary, 10 rows a level": { rowsEach: 10, family: "binomial" },
  "binary, 4 rows, SDs of 2": { rowsEach: 4, sds: [2, 2], family: "binomial" },
  "binary, a few items get most rows": { rowsEach: 10, skew: 4, family: "binomial" },
  "binary, `nodes: 1`": { rowsEach: 10, family: "binomial", nodes: 1 },
};

console.log("| design | estimate, in SEs | SE | `logLik`: RMS error | reported |");
console.log(`|${" --- |".repeat(5)}`);
for (const [name, { formula = INTERCEPTS, nodes, ...design }] of Object.entries(designs)) {
  const results = [];
  for (let seed = firstSeed; seed < firstSeed + replicates; seed++) {
    const result = await compareSolvers(ratings({ levels: 600, ...design }, seed), {
      formula,
      family: design.family,
      nodes,
    });
    if (!result.converged) console.error(`Not converged: ${name}, seed ${seed}`);
    const { error, notes } = result.integration;
    results.push({ ...result, reported: error ?? Number(notes.at(-1).match(/of ([\d.]+) in/)[1]) });
  }
  const worst = (key) => Math.max(...results.map((result) => result[key]));
  const rms = (key) => (Math.hypot(...results.map((result) => result[key])) / Math.sqrt(replicates)).toFixed(3);
  const cells = [
    name,
    worst("estimate").toFixed(3),
    `${(100 * worst("se")).toFixed(2)}%`,
    rms("logLik"),
    rms("reported"),
  ];
  console.log(`| ${cells.join(" | ")} |`);
}
