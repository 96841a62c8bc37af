import { type Random, seededRandom } from "../numeric/random.js";
import { checkAgainst, type OptionSpec, SEED } from "../options/spec.js";

export interface SimulateOptions {
  seed?: number;
  /** `marginal`, the default, draws new random effects; `conditional` keeps the estimated ones. */
  target?: "marginal" | "conditional";
}

const TARGET: OptionSpec = {
  name: "target",
  type: "choice",
  choices: ["marginal", "conditional"],
  help: "whether new random effects are drawn",
};

/** What `simulate` is asked for. The seed of the fit serves if it is given none. */
export function planSimulation(options: SimulateOptions, fitSeed?: number): { random: Random; keepsEffects: boolean } {
  checkAgainst([SEED, TARGET], options);
  return { random: seededRandom(options.seed ?? fitSeed), keepsEffects: options.target === "conditional" };
}
