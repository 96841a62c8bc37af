// Times one case through the library, in a process of its own: node library.mjs WORKLOAD SIZE FILE [THREADS]
import { fitJoint, fitMixed, readTable } from "../dist/node/index.js";
import { OWN_FILE } from "./fits.mjs";
import { WORKLOADS } from "./workloads.mjs";

const [name, size, file, threads] = process.argv.slice(2);
const { options, task } = WORKLOADS[name][size];
const control = threads ? { threads: +threads } : {};
const data = options && (await readTable(file));
const episodes = options?.episodes === OWN_FILE && { episodes: data };

async function fitted() {
  const model = await (options.event ? fitJoint : fitMixed)(data, { ...options, ...episodes, ...control });
  model.parameters();
  if (!model.statistics().converged) throw new Error(`${name} did not converge.`);
  return model;
}

const times = [];
const [leastRuns, leastMs] = [threads ? 3 : 1, size === "small" ? 1000 : 2000];
for (const began = performance.now(); times.length < leastRuns || performance.now() - began < leastMs; ) {
  // A task gets a new model each time, since a model remembers what it has computed.
  const model = task && (await fitted());
  const start = performance.now();
  if (task) await task(model, data, control);
  else if (options) await fitted();
  else await readTable(file);
  times.push((performance.now() - start) / 1000);
}
const seconds = times.sort((a, b) => a - b)[(times.length - 1) >> 1];
console.log(JSON.stringify({ seconds, megabytes: process.resourceUsage().maxRSS / 1024 }));
