import type { Control } from "../control.js";
import type { Objective, Position } from "../numeric/optimizer.js";

/** How the random effects were integrated out. */
export interface Integration {
  /** One phrase for the user, such as "adaptive quadrature, 7 to 35 nodes". */
  description: string;
  /** An estimate of the error in `logLik`, where there is one. */
  error?: number;
  /** What finer rules add to the maximum found. */
  correction?: number;
}

/** A non-Gaussian log-likelihood, constants included, over the whole of a standardized design's layout. */
export interface IntegratedLikelihood extends Objective {
  /** A better start than the one given. */
  start?(guess: Float64Array, control: Control): Promise<Float64Array>;
  integration(): Integration | Promise<Integration>;
  /** Ends the threads that it holds. */
  stop?(): void;
}

/** β̂ and its covariance (XᵀV⁻¹X)⁻¹, both triangles. */
export interface FixedSolution {
  estimates: Float64Array;
  covariance: Float64Array;
}

/** The observed information at a point, with β̂ there and its derivative in each variance parameter. */
export interface Sensitivity {
  information: Float64Array;
  solution: FixedSolution;
  slopes: FixedSolution[];
}

/** A Gaussian log-likelihood, restricted or not, over the variance parameters; β is solved for at each point. */
export interface GaussianLikelihood extends Objective {
  /** Where the parameters are Λ and then log σ² alone: the rows, less the coefficients under REML. */
  readonly scaleFreedom?: number;
  /** A guess at the share of the standardized response's variance that is error. */
  errorShare(): number;
  /** A better start than the general one. */
  start?(guess: Float64Array): Float64Array;
  /** At the point last evaluated. */
  solution(): FixedSolution;
  /** At the point last evaluated. By default, from differences. */
  sensitivity?(position: Position): Sensitivity | Promise<Sensitivity>;
}
