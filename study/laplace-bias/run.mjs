// The bias of Laplace's approximation on crossed binary data, with and without the default correction.
// Usage, after `npm run build`: node study/laplace-bias/run.mjs [REPLICATES]
import { randomLcg, randomNormal } from "d3-random";
import { fitMixed } from "../../dist/node/index.js";
import { crossedBinary, MODEL } from "./simulate.mjs";

const replicates = Number(process.argv[2] ?? 40);
const uniform = randomLcg(1);
const random = { uniform, normal: randomNormal.source(uniform)() };
const designs = [
  ...[1, 4].flatMap((personVariance) => [2, 3, 5].map((rows) => ({ items: 50, rows, personVariance }))),
  { items: 300, rows: 3, personVariance: 4 },
  { items: 1000, rows: 3, personVariance: 4 },
];

/** The mean of estimate/realized − 1, in percent, with its Monte Carlo standard error. */
function bias(ratios) {
  const mean = ratios.reduce((total, ratio) => total + ratio) / ratios.length;
  const variance = ratios.reduce((total, ratio) => total + (ratio - mean) ** 2, 0) / (ratios.length - 1);
  const percent = Math.round(100 * (mean - 1));
  return `${percent < 0 ? "−" : "+"}${Math.abs(percent)}% ± ${Math.round(100 * Math.sqrt(variance / ratios.length))}`;
}

console.log("| rows per person | rows per item | person variance | Laplace: person | item | default: person | item |");
console.log(`|${" --- |".repeat(7)}`);
for (const design of designs) {
  const ratios = [[], [], [], []];
  for (let replicate = 0; replicate < replicates; replicate++) {
    const { data, realized } = crossedBinary(random, { persons: 1000, itemVariance: 1, ...design });
    for (const [k, nodes] of [1, "auto"].entries()) {
      const model = await fitMixed(data, { ...MODEL, nodes });
      if (!model.statistics().converged) console.error(`Not converged: ${JSON.stringify({ ...design, nodes })}`);
      const variances = model.parameters().filter(({ component }) => component === "random");
      for (const [group, { estimate }] of variances.entries()) ratios[2 * k + group].push(estimate / realized[group]);
    }
  }
  const { rows, items, personVariance } = design;
  console.log(`| ${[rows, (1000 * rows) / items, personVariance, ...ratios.map(bias)].join(" | ")} |`);
}
