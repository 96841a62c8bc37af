import { InputError } from "../../errors.js";
import type { Design } from "../design.js";
import type { Effects } from "../effects.js";
import type { GaussianLikelihood, IntegratedLikelihood } from "../likelihood.js";
import type { Parameters } from "../parameters.js";
import type { Standard } from "../standard.js";

const refuse = (): never => {
  throw new InputError("A model can have only one grouping factor.");
};

export const severalGaussian: (standard: Standard, restricted: boolean) => GaussianLikelihood = refuse;
export const severalIntegrated: (standard: Standard, nodes: "auto" | number) => IntegratedLikelihood = refuse;
export const severalEffects: (design: Design, parameters: Parameters, kind: "mode" | "mean") => Effects = refuse;
