import type { Control } from "../control.js";
import type { Objective } from "../numeric/objective.js";

/** How the random effects were integrated out. */
export interface Integration {
  /** One phrase for the user, such as "adaptive quadrature, 7 to 35 nodes". */
  description: string;
  /** An estimate of the error in `logLik`. Absent if that is not known, as it never is for Laplace's method. */
  error?: number;
  /** True if `error` is the standard error of an estimate from random probes, which leaves the parameters accurate. */
  isSampled?: boolean;
  /** What the user must know of why this method was used, or of its error. */
  notes?: string[];
  /** What finer rules add to the maximum found. */
  correction?: number;
}

/** A non-Gaussian log-likelihood, constants included, over the whole of a standardized design's layout. */
export interface IntegratedLikelihood extends Objective {
  /** A better start than the one given. */
  start?(guess: Float64Array, control: Control): Promise<Float64Array>;
  /** A method that suits the point last evaluated better than this one, if there is one. */
  replacement?(): IntegratedLikelihood | undefined;
  integration(): Integration | Promise<Integration>;
}
