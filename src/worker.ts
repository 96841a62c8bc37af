// The entry point of a worker thread, with every task that may be handed to one.
import { bootstrapTask } from "./inference/bootstrap.js";
import { profileTask } from "./inference/profile.js";
import { jointTask } from "./joint/sum.js";
import { gaussianTask } from "./mixed/gaussian/one-factor.js";
import { quadratureTask } from "./mixed/quadrature/likelihood.js";
import { severalGaussianTask } from "./mixed/several/gaussian.js";
import { laplaceTask } from "./mixed/several/laplace.js";
import { nestedTask } from "./mixed/several/nested.js";
import { enableSimd } from "./numeric/simd-product.js";
import { foldTask } from "./prognosis/folds.js";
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
