// What is timed. A workload has a `small` case, a `large` one, or both. A case has:
//   data, options  a file of data/ or a generator, and the model
//   peers, target  R expressions by package, or peer.py's arguments for gpboost, and the ratio to reach
//   task           what the library times after the fit, in place of the fit. A peer then has two expressions, likewise
//   command        the task's flags; those of `predict` are for a saved model. Absent if the command lacks the task
//   page           the button that ends the task, or "" if the report does. Absent if the page lacks the task
import { longitudinal } from "./datasets.mjs";
import { bothSizes, caseOf, core, LOGISTIC, models, SLOPE } from "./fits.mjs";
import { shapes } from "./shapes.mjs";
import { tasks } from "./tasks.mjs";

const table = (format, clusters, peers = {}) =>
  bothSizes({ data: longitudinal("gaussian", clusters, [1]), format, peers, target: 1 });

const reading = {
  "read-csv": table("csv", 100_000, { utils: "read.csv(file)" }),
  "read-parquet": table("parquet", 100_000),
  "read-arrow": table("arrow", 100_000),
  "read-json": table("json", 10_000, { jsonlite: "fromJSON(file)" }),
  "read-xlsx": table("xlsx", 5000),
};

/** Ten million rows in a million clusters, which are also run at a tenth and a hundredth of that. */
const scale = {
  "scale-gaussian": { large: caseOf(longitudinal("gaussian", 1_000_000, [1, 0.4]), { formula: SLOPE }) },
  "scale-binary": { large: caseOf(longitudinal("binary", 1_000_000, [1.5]), LOGISTIC) },
};

const larger = (name, data) => caseOf(data, models[name].large.options);
const NESTING = { visits: 4, siteSd: 0.5 };

/** Work that takes seconds, which is run on one thread and on two. */
const threads = {
  "threads-binary": { large: caseOf(longitudinal("binary", 100_000, [1.5]), LOGISTIC) },
  "threads-four-effects": { large: larger("binary-four-effects", longitudinal("binary", 2000, [1.2, 0.6, 0.5, 0.5])) },
  "threads-nested-binary": { large: larger("nested-binary", longitudinal("binary", 20_000, [1.2], NESTING)) },
  "threads-competing-risks": { large: models["competing-risks"].large },
  "threads-ar1": { large: larger("ar1", longitudinal("gaussian", 100_000, [1, 0.4], { phi: 0.5 })) },
  "threads-nested-lmm": { large: larger("nested-lmm", longitudinal("gaussian", 250_000, [1], NESTING)) },
  "threads-tiny-clusters-lmm": { large: models["tiny-clusters-lmm"].large },
  "threads-bootstrap": { large: tasks.bootstrap.large },
};

export const GROUPS = { core, models, shapes, tasks, reading, scale, threads };
export const WORKLOADS = Object.assign({}, ...Object.values(GROUPS));
