// Fits joint models to studies simulated from known parameters, and prints a table of bias and coverage.
// After `npm run build`: node study/joint-coverage/run.mjs SCENARIO [REPLICATES] [SEED]
import { randomLcg } from "d3-random";
import { fitJoint } from "mixlens";
import { threeMarkers } from "./three-markers.mjs";
import * as trials from "./trials.mjs";

/** `std_sequential` is pooled over this many of the studies, which is some 40,000 visits. */
const WITH_RESIDUALS = 20;

const scenarios = { markers: threeMarkers, ...trials };
const scenario = scenarios[process.argv[2]];
if (!scenario) throw new Error(`Name a scenario: ${Object.keys(scenarios).join(", ")}.`);
const [replicates = scenario.replicates, seed = scenario.seed] = process.argv.slice(3).map(Number);

const parameterRows = (model) =>
  model.parameters().map((row) => {
    const { component, marker, term, cause } = row;
    return { ...row, name: `${component} ${marker ? `${marker}:` : ""}${term}${cause ? `, ${cause}` : ""}` };
  });
const { truth, subjects, options, table, rowsOf = parameterRows } = scenario;

const uniform = randomLcg(seed);
const [fits, residuals] = [[], []];
for (let replicate = 0; replicate < replicates; replicate++) {
  const { visits, rows } = scenario.simulate(uniform, subjects);
  const model = await fitJoint(visits, { ...options, ...(table && { [table]: rows }), threads: 1 });
  fits.push({ ...model.statistics(), rows: await rowsOf(model) });
  if (replicate < WITH_RESIDUALS) residuals.push(...(await model.observations()).std_sequential);
}

const average = (values) => values.reduce((total, value) => total + value) / values.length;
const sdOf = (values, mean = average(values)) => Math.sqrt(average(values.map((value) => (value - mean) ** 2)));
const summaries = fits[0].rows.map(({ name }) => {
  const rows = fits.map((fit) => fit.rows.find((row) => row.name === name) ?? {});
  const value = truth.get(name);
  const estimates = rows.flatMap(({ estimate }) => estimate ?? []);
  // A study that gives no interval counts as a miss.
  const coverage = average(rows.map(({ lower, upper }) => +(lower <= value && value <= upper)));
  return {
    name,
    numbers: [value, average(estimates), sdOf(estimates), average(rows.flatMap(({ se }) => se ?? []))],
    coverage,
  };
});

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const count = (flag) => fits.filter((fit) => fit[flag]).length;
console.log(
  "| parameter | truth | mean estimate | SD of estimates | mean `se` | coverage |\n| --- | --: | --: | --: | --: | --: |",
);
for (const { name, numbers, coverage } of summaries) {
  console.log(`| ${name} | ${numbers.map((number) => number.toFixed(4)).join(" | ")} | ${percent(coverage)} |`);
}
const beyond = (limit) => percent(average(residuals.map((value) => +(Math.abs(value) > limit))));
console.log(`
${replicates} studies of ${subjects} subjects, with ${average(fits.map(({ events }) => events)).toFixed(0)} events on average.
${count("converged")} converged and ${count("singular")} were singular. Mean coverage: ${percent(average(summaries.map(({ coverage }) => coverage)))}.
Largest estimated integration error: ${Math.max(...fits.map(({ integrationError }) => integrationError)).toPrecision(2)}.
std_sequential at ${residuals.length} visits: mean ${average(residuals).toFixed(3)}, SD ${sdOf(residuals).toFixed(3)}, ${beyond(1.96)} beyond 1.96 and ${beyond(2.576)} beyond 2.576.`);
