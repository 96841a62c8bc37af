import { type Batch, type BatchMemory, type IndexRange, LANES } from "./batch.js";

/** Enough for a condition number of about 10⁴. Matrices that are worse have small separators, and are factored. */
const MOST_STEPS = 2000;

/**
 * What one run of conjugate gradients learns about A from a right side b: the tridiagonal matrix T of the Lanczos
 * process, for which bᵀf(A)b ≈ ‖b‖² f(T)₁₁ is a Gauss quadrature rule (Golub and Meurant 2010).
 */
export interface LanczosMatrix {
  /** ‖b‖². */
  squaredNorm: number;
  diagonal: number[];
  /** The square of the entry below each diagonal one. */
  squaredBelow: number[];
}

/** Solves AX = B for eight right sides at once, each by its own steps. */
export class ConjugateGradients {
  /** The batches that one of these allocates. */
  static readonly BATCHES = 3;
  private readonly residual: Batch;
  private readonly direction: Batch;
  private readonly product: Batch;

  constructor(
    private readonly memory: BatchMemory,
    range: IndexRange,
    private readonly multiply: (x: Batch, out: Batch) => void,
  ) {
    [this.residual, this.direction, this.product] = [memory.batch(range), memory.batch(range), memory.batch(range)];
  }

  /**
   * Overwrites B with X, until each residual is `tolerance` times as long as its right side.
   * Undefined if A turns out not to be positive definite, or the steps run out.
   */
  solve(vectors: Batch, tolerance: number): LanczosMatrix[] | undefined {
    const { memory, residual, direction, product } = this;
    residual.values.set(vectors.values);
    direction.values.set(vectors.values);
    vectors.values.fill(0);
    let squares = memory.innerProducts(residual, residual);
    const lanczos = Array.from(
      squares,
      (squaredNorm): LanczosMatrix => ({ squaredNorm, diagonal: [], squaredBelow: [] }),
    );
    const carried = new Float64Array(LANES);
    for (let step = 0; step < MOST_STEPS; step++) {
      const isOpen = lanczos.map(({ squaredNorm }, c) => !(squares[c] <= tolerance ** 2 * squaredNorm));
      if (!isOpen.includes(true)) return lanczos;
      this.multiply(direction, product);
      const curvatures = memory.innerProducts(direction, product);
      if (isOpen.some((open, c) => open && !(curvatures[c] > 0))) return undefined;
      const lengths = squares.map((square, c) => (isOpen[c] ? square / curvatures[c] : 0));
      memory.addScaled(vectors, direction, lengths, vectors);
      memory.addScaled(
        residual,
        product,
        lengths.map((length) => -length),
        residual,
      );
      const before = squares;
      squares = memory.innerProducts(residual, residual);
      const ratios = squares.map((square, c) => (isOpen[c] ? square / before[c] : 0));
      memory.addScaled(residual, direction, ratios, direction);
      for (let c = 0; c < LANES; c++) {
        if (!isOpen[c]) continue;
        lanczos[c].diagonal.push(1 / lengths[c] + carried[c]);
        lanczos[c].squaredBelow.push(ratios[c] / lengths[c] ** 2);
        carried[c] = ratios[c] / lengths[c];
      }
    }
    return undefined;
  }
}

/** The trapezoid rule over log t, with this step and reach, gives a logarithm to about 10⁻¹². */
const LOG_STEP = 0.6;
const LOG_REACH = 30;

/** bᵀ log(A) b, from log x = ∫ [1/(1 + t) − 1/(x + t)] dt over t > 0, where (T + t)⁻¹₁₁ is a continued fraction. */
export function logQuadraticForm({ squaredNorm, diagonal, squaredBelow }: LanczosMatrix): number {
  let total = 0;
  for (let logT = -LOG_REACH; diagonal.length && logT < LOG_REACH; logT += LOG_STEP) {
    const t = Math.exp(logT);
    let inverse = 0;
    for (let k = diagonal.length - 1; k >= 0; k--) inverse = 1 / (diagonal[k] + t - squaredBelow[k] * inverse);
    total += t * (1 / (1 + t) - inverse);
  }
  return squaredNorm * LOG_STEP * total;
}
