// Times one workload through the library, in a process of its own: node library.mjs NAME FILE [THREADS]
import { fitJoint, fitMixed, readTable } from "../dist/node/index.js";
import { WORKLOADS } from "./workloads.mjs";

const [name, file, threads] = process.argv.slice(2);
const { options, task } = WORKLOADS[name];
const data = options && (await readTable(file));

async function fitted() {
  const model = await (options.event ? fitJoint : fitMixed)(
    data,
    threads ? { ...options, threads: +threads } : options,
  );
  model.parameters();
  if (!model.statistics().converged) throw new Error(`${name} did not converge.`);
  return model;
}

const times = [];
for (const began = performance.now(); !times.length || performance.now() - began < 2000; ) {
  // A task gets a new model each time, since a model remembers what it has computed.
  const model = task && (await fitted());
  const start = performance.now();
  await (task ? task(model, data) : options ? fitted() : readTable(file));
  times.push((performance.now() - start) / 1000);
}
const seconds = times.sort((a, b) => a - b)[(times.length - 1) >> 1];
console.log(JSON.stringify({ seconds, rows: data?.rowCount, megabytes: process.resourceUsage().maxRSS / 1024 }));
