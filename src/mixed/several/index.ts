// Loaded when a model has several grouping factors.
export { severalEffects } from "./effects.js";
export { severalGaussianTask } from "./gaussian.js";
export { severalIntegrated } from "./integrated.js";
