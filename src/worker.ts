// The entry point of a worker thread, with every task that `runJobs` may hand to one.
import { bootstrapTask } from "./inference/bootstrap.js";
import { profileTask } from "./inference/profile.js";
import { serve } from "./threads/serve.js";

serve([bootstrapTask, profileTask]);
