import type { FactorLayout } from "../../model/parameters.js";
import { cholesky, invertLower, solve } from "../../numeric/cholesky.js";
import { type Grid, hermiteGrid } from "../../numeric/grid.js";
import type { Derivatives } from "./innermost.js";
import type { NodeCounts } from "./node-counts.js";

/** A tier's clusters, given the effects of the tiers above. */
export interface TierIntegrals {
  locate(cluster: number): boolean;
  integrate(cluster: number, count: number): number;
  /** Over clusters `from` to `to`. `out` comes zeroed. */
  sum(from: number, to: number, out?: Derivatives): number;
}

/** Where a tier stands among the variables that derivatives are taken in. */
export interface Places {
  size: number;
  /** Its first effect b, and the entries of its Λ. */
  effects: number;
  factor: FactorLayout;
}

/** A Newton decrement after which one more step centres a grid well enough. */
const NEAR = 0.1;
/** A node with a smaller share of its integral changes neither that nor its derivatives. */
const NEGLIGIBLE = 1e-20;

/**
 * A tier with others below it: each cluster's integrand is exp(Σ log integrals of its children − ‖u‖²/2), on nodes
 * placed by its own mode and curvature. With G and J the children's gradient and information at a node, the cluster's
 * are E G and E J − Var G (Louis 1982).
 */
export class OuterTier implements TierIntegrals {
  /** Λ. */
  factor: Float64Array = new Float64Array(0);
  readonly dimension: number;
  private readonly modes: Float64Array;
  /** L⁻¹ of the cluster last located, and its log integrand near the mode. */
  private readonly root: Float64Array;
  private peak = 0;
  private readonly node: Float64Array;
  private readonly hessian: Float64Array;
  private readonly slope: Float64Array;
  private readonly step: Float64Array;
  private readonly children: Derivatives;
  private readonly average: Derivatives;

  /** `effects` is this tier's part of the effects that the innermost one reads. */
  constructor(
    readonly starts: Int32Array,
    private readonly below: TierIntegrals,
    private readonly effects: Float64Array,
    private readonly places: Places,
    private readonly counts: NodeCounts,
  ) {
    const q = effects.length;
    const { size } = places;
    this.dimension = q;
    this.modes = new Float64Array((starts.length - 1) * q);
    [this.root, this.hessian] = [new Float64Array(q * q), new Float64Array(q * q)];
    [this.node, this.slope, this.step] = [new Float64Array(q), new Float64Array(q), new Float64Array(q)];
    this.children = { gradient: new Float64Array(size), information: new Float64Array(size * size) };
    this.average = structuredClone(this.children);
  }

  /** Sets b = Λu for the tiers below, and returns the log prior. */
  private descend(): number {
    const { dimension: q, node, factor, effects } = this;
    let prior = 0;
    for (let a = 0; a < q; a++) {
      effects[a] = 0;
      for (let b = 0; b < q; b++) effects[a] += factor[a * q + b] * node[b];
      prior -= 0.5 * node[a] * node[a];
    }
    return prior;
  }

  private sumChildren(cluster: number, derivatives: boolean): number {
    const { below, starts, children } = this;
    if (!derivatives) return below.sum(starts[cluster], starts[cluster + 1]);
    children.gradient.fill(0);
    children.information.fill(0);
    return below.sum(starts[cluster], starts[cluster + 1], children);
  }

  /** Newton's method from the cluster's last mode. The tiers below are left given the new one. */
  locate(cluster: number): boolean {
    const { dimension: q, modes, node, slope, step, hessian } = this;
    for (let a = 0; a < q; a++) node[a] = modes[cluster * q + a];
    for (let iteration = 0, decrement = 0, length = 1; iteration < 100; iteration++) {
      const value = this.descend() + this.sumChildren(cluster, true);
      this.differentiate(1);
      let along = 0;
      for (let a = 0; a < q; a++) along += step[a] * slope[a];
      if (iteration > 0 && !(Number.isFinite(value) && along > -0.5 * decrement)) {
        length /= 2;
        for (let a = 0; a < q; a++) node[a] -= length * step[a];
        continue;
      }
      // Where a mixture is not concave, the prior's curvature stands in.
      if (!cholesky(hessian, q)) this.differentiate(0);
      step.set(slope);
      solve(hessian, q, step);
      [decrement, length] = [0, 1];
      for (let a = 0; a < q; a++) {
        decrement += step[a] * slope[a];
        node[a] += step[a];
      }
      if (!Number.isFinite(value + decrement)) break;
      if (decrement > NEAR) continue;
      modes.set(node, cluster * q);
      invertLower(hessian, q, this.root);
      this.peak = value;
      this.descend();
      return true;
    }
    modes.fill(0, cluster * q, (cluster + 1) * q);
    return false;
  }

  /** The log integrand's slope and curvature in u, with the children's curvature counted `share` times. */
  private differentiate(share: 0 | 1): void {
    const { dimension: q, factor, slope, hessian } = this;
    const { gradient, information } = this.children;
    const { size, effects: first } = this.places;
    for (let a = 0; a < q; a++) {
      slope[a] = -this.node[a];
      for (let r = 0; r < q; r++) slope[a] += factor[r * q + a] * gradient[first + r];
      for (let b = 0; b <= a; b++) {
        let total = a === b ? 1 : 0;
        for (let r = 0; share && r < q; r++)
          for (let s = 0; s < q; s++)
            total += factor[r * q + a] * information[(first + r) * size + first + s] * factor[s * q + b];
        hessian[a * q + b] = total;
      }
    }
  }

  /** Moves to node k of the cluster last located. Returns the logarithm of its weight times the prior. */
  visit(cluster: number, { count, coordinates, logWeights }: Grid, k: number): number {
    const { dimension: q, node, root } = this;
    for (let a = 0; a < q; a++) {
      node[a] = this.modes[cluster * q + a];
      for (let b = a; b < q; b++) node[a] += root[b * q + a] * coordinates[b * count + k];
    }
    return logWeights[k] + this.descend();
  }

  /** The log integral of the cluster last located. With `derivatives`, they are left in `average`. */
  integrate(cluster: number, count: number, derivatives = false): number {
    const { dimension: q, average } = this;
    const grid = hermiteGrid(q, count);
    average.gradient.fill(0);
    average.information.fill(0);
    let total = 0;
    // Each line of the grid is walked from its middle outwards, until the integrand has died away. Further out the
    // children's modes are slow to find, or their densities overflow.
    for (let first = 0; first < grid.count; first += count) {
      const middle = first + (count >> 1);
      for (let way = 1; way >= -1; way -= 2) {
        for (let k = way > 0 ? middle : middle - 1, before = 0; k >= first && k < first + count; k += way) {
          const weight = Math.exp(this.visit(cluster, grid, k) + this.sumChildren(cluster, derivatives) - this.peak);
          total += weight;
          if (derivatives && weight > 0) this.addNode(weight / total);
          if (weight < before && weight < NEGLIGIBLE * total) break;
          before = weight;
        }
      }
    }
    for (let a = 0; a < q; a++) total *= this.root[a * q + a];
    return this.peak + Math.log(total);
  }

  /** Takes the children's derivatives at a node into the running E G and E J − Var G, of which it is now `share`. */
  private addNode(share: number): void {
    const { node, average } = this;
    const { gradient, information } = this.children;
    const { size, effects: first, factor } = this.places;
    for (let e = 0; e < factor.size; e++) {
      const [to, from, scale] = [factor.at + e, first + factor.rows[e], node[factor.columns[e]]];
      gradient[to] = scale * gradient[from];
      for (let i = 0; i < size; i++)
        information[to * size + i] = information[i * size + to] = scale * information[from * size + i];
      information[to * size + to] = scale * scale * information[from * size + from];
    }
    for (let i = 0; i < size; i++) gradient[i] -= average.gradient[i];
    for (let i = 0, at = 0; i < size; i++) {
      average.gradient[i] += share * gradient[i];
      for (let k = 0; k < size; k++, at++)
        average.information[at] +=
          share * (information[at] - average.information[at] - (1 - share) * gradient[i] * gradient[k]);
    }
  }

  sum(from: number, to: number, out?: Derivatives): number {
    const { gradient, information } = this.average;
    let total = 0;
    for (let cluster = from; cluster < to && Number.isFinite(total); cluster++) {
      if (!this.locate(cluster)) return Number.NaN;
      total += this.integrate(cluster, this.counts.count(cluster), out !== undefined);
      for (let i = 0; out && i < gradient.length; i++) out.gradient[i] += gradient[i];
      for (let at = 0; out && at < information.length; at++) out.information[at] += information[at];
    }
    return total;
  }
}
