// The entry point of a worker thread, with every task that may be handed to one.

import { bootstrapTask } from "./inference/bootstrap.js";
import { profileTask } from "./inference/profile.js";
import { jointTask } from "./likelihood/clustered/joint.js";
import { quadratureTask } from "./likelihood/clustered/mixed.js";
import { gaussianTask } from "./likelihood/gaussian/one-factor.js";
import { severalGaussianTask } from "./likelihood/gaussian/several-factors.js";
import { laplaceTask } from "./likelihood/multilevel/laplace.js";
import { nestedTask } from "./likelihood/multilevel/nested.js";
import { enableSimd } from "./numeric/simd-product.js";
import { foldTask } from "./prognosis/accuracy.js";
import { serve } from "./threads/serve.js";

enableSimd();
serve([
  gaussianTask,
  severalGaussianTask,
  quadratureTask,
  laplaceTask,
  nestedTask,
  jointTask,
  foldTask,
  bootstrapTask,
  profileTask,
]);
