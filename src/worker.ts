// The entry point of a worker thread, with every task that `runJobs` may hand to one.
import { bootstrapTask } from "./inference/bootstrap.js";
import { profileTask } from "./inference/profile.js";
import { jointTask } from "./joint/sum.js";
import { quadratureTask } from "./mixed/quadrature/sharded.js";
import { enableSimd } from "./numeric/simd-product.js";
import { foldTask } from "./prognosis/folds.js";
import { serve } from "./threads/serve.js";

enableSimd();
serve([jointTask, foldTask, quadratureTask, bootstrapTask, profileTask]);
