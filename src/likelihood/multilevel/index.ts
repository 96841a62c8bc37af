// Loaded when a model has several grouping factors.
export { severalEffects } from "../../posterior/multilevel.js";
export { severalGaussianTask } from "../gaussian/several-factors.js";
export { severalIntegrated } from "./integrated.js";
