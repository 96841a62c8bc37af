import type { StandardizedDesign } from "../../model/standardized.js";
import type { Team, WorkerPool } from "../../threads/pool.js";
import type { Integration } from "../integration.js";
import { teamOver } from "../shards.js";
import { describeSolver, ESTIMATED } from "../sparse/precision.js";
import { GaussianLikelihood } from "./likelihood.js";
import { type SeveralGaussian, severalGaussianTask } from "./several-factors.js";

/** The Gaussian likelihood with several grouping factors. */
export class SeveralFactorLikelihood extends GaussianLikelihood {
  noise = 0;
  private readonly parts: Team<SeveralGaussian>;
  private determinantErrors: (number | undefined)[] = [];

  constructor(standard: StandardizedDesign, restricted: boolean, pool?: WorkerPool) {
    const parts = teamOver(severalGaussianTask, standard, restricted, pool);
    super(standard, restricted, parts);
    this.parts = parts;
  }

  override async evaluate(point: Float64Array, gradient: Float64Array): Promise<number> {
    const value = await super.evaluate(point, gradient);
    if (Number.isFinite(value)) this.determinantErrors = await this.parts.ask("determinantError");
    if (this.determinantErrors.some((error) => error !== undefined)) this.noise = ESTIMATED.noise;
    return value;
  }

  override arrived(decrement: number): true | undefined {
    return (this.noise > 0 && decrement < ESTIMATED.decrement) || super.arrived(decrement);
  }

  override integration(): Integration {
    return describeSolver(super.integration(), this.determinantErrors);
  }
}
