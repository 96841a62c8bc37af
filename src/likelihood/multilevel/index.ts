// Loaded when a model has several grouping factors.
export { severalEffects } from "../../posterior/multilevel.js";
export { SeveralFactorLikelihood } from "../gaussian/several-likelihood.js";
export { multilevelLikelihood } from "./integrated.js";
