import type { GaussianLikelihood } from "../likelihood.js";
import type { Standard } from "../standard.js";
import { SeveralGaussian } from "./gaussian.js";

export { severalEffects } from "./effects.js";
export { severalIntegrated } from "./integrated.js";

export const severalGaussian = (standard: Standard, restricted: boolean): GaussianLikelihood =>
  new SeveralGaussian(standard, restricted);
