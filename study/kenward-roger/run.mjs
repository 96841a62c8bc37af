// Simulates small trials with dropout, and prints how often intervals for the difference at the last visit cover the truth.
// After `npm run build`: node study/kenward-roger/run.mjs [REPLICATES] [SEED] [RSCRIPT]
// Given the path of Rscript, it fits the same trials with the R package mmrm too.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { randomLcg, randomNormal } from "d3-random";
import { fitMixed, InputError } from "mixlens";

const [replicates = 1000, seed = 2027] = process.argv.slice(2, 4).map(Number);
const rscript = process.argv[4];

const IN_ARM = 12;
const SDS = [1, 1.3, 1.6, 2];
/** The effect of treatment at each visit. */
const EFFECTS = [0, 0.4, 0.8, 1.2];
/** An error has a part that lasts, with this share of the variance, and a part that is autoregressive. */
const LASTING = 0.3;
const PHI = 0.6;
const FORMULA = "y ~ baseline + visit + visit:treated";
const CORRELATION = "us(visit | id)";
const TERM = "visitV4:treated";

const uniform = randomLcg(seed);
const normal = randomNormal.source(uniform)();

/** A subject who did badly at a visit is more likely to leave after it, so values are missing at random. */
function simulateTrial() {
  const rows = [];
  for (let id = 0; id < 2 * IN_ARM; id++) {
    const [treated, baseline, lasting] = [id % 2, normal(), normal()];
    for (let visit = 0, passing = normal(); visit < SDS.length; visit++) {
      const error = Math.sqrt(LASTING) * lasting + Math.sqrt(1 - LASTING) * passing;
      const y = 0.5 * baseline + 0.3 * visit + treated * EFFECTS[visit] + SDS[visit] * error;
      rows.push({ id, treated, baseline, visit: `V${visit + 1}`, y });
      if (uniform() < 1 / (1 + Math.exp(2.3 + error))) break;
      passing = PHI * passing + Math.sqrt(1 - PHI ** 2) * normal();
    }
  }
  return rows;
}

async function interval(rows, options) {
  try {
    const model = await fitMixed(rows, { formula: FORMULA, correlation: CORRELATION, ...options });
    return model.statistics().converged ? model.parameters().find(({ term }) => term === TERM) : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function mmrmIntervals(trials) {
  const lines = trials.flatMap((rows, trial) => rows.map((row) => [trial, ...Object.values(row)].join()));
  const input = ["trial,id,treated,baseline,visit,y", ...lines, ""].join("\n");
  const script = fileURLToPath(new URL("mmrm.R", import.meta.url));
  const output = execFileSync(rscript, [script, `${FORMULA} + ${CORRELATION}`, TERM], { input, encoding: "utf8" });
  return JSON.parse(output).map(([lower, upper]) => (lower === null ? undefined : { lower, upper }));
}

const trials = Array.from({ length: replicates }, simulateTrial);
const results = new Map();
for (const [name, options] of [
  ["Kenward–Roger", { df: "kenward-roger" }],
  ["Satterthwaite", {}],
  ["robust (CR2)", { se: "robust" }],
]) {
  results.set(name, []);
  for (const rows of trials) results.get(name).push(await interval(rows, options));
}
if (rscript) results.set("mmrm, Kenward–Roger", mmrmIntervals(trials));

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const completers = trials.flat().filter(({ visit }) => visit === "V4").length / (2 * IN_ARM * replicates);
console.log(`${replicates} trials; ${percent(completers)} of subjects reach the last visit.\n`);
console.log("| Method | Fits | Coverage | Simulation SE | Mean width |\n| --- | --- | --- | --- | --- |");
for (const [name, intervals] of results) {
  const fitted = intervals.filter(Boolean);
  const coverage = fitted.filter(({ lower, upper }) => lower < EFFECTS[3] && EFFECTS[3] < upper).length / fitted.length;
  const width = fitted.reduce((total, { lower, upper }) => total + upper - lower, 0) / fitted.length;
  const error = Math.sqrt((coverage * (1 - coverage)) / fitted.length);
  console.log(`| ${name} | ${fitted.length} | ${percent(coverage)} | ${percent(error)} | ${width.toFixed(3)} |`);
}
