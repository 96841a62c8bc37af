// The entry point of a worker thread, with every task that `runJobs` may hand to one.
import { bootstrapTask } from "./inference/bootstrap.js";
import { profileTask } from "./inference/profile.js";
import { quadratureTask } from "./mixed/quadrature/sharded.js";
import { foldTask } from "./prognosis/folds.js";
import { serve } from "./threads/serve.js";

serve([foldTask, quadratureTask, bootstrapTask, profileTask]);
