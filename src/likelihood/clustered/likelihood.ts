import { heedSignal } from "../../numeric/abort.js";
import { hermiteGrid } from "../../numeric/grid.js";
import { differenceInformation } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import type { Position } from "../../numeric/objective.js";
import type { Summand } from "../../threads/sum.js";
import type { Integration } from "../integration.js";
import { LouisInformation } from "./information.js";
import { EXACT, type Integrand, ROUGH } from "./integrand.js";
import type { Refinement, RuleChoice } from "./node-choice.js";
import { allowanceOf, NodeChoice } from "./node-choice.js";
import { describeNodes } from "./node-limits.js";
import { SampledChoice } from "./sampled-choice.js";

/** What is decided from all the clusters, and holds for any shard of them. */
export interface QuadraturePlan {
  /** A count for every axis, or `auto` to raise each axis of each cluster as far as it needs. */
  nodes: "auto" | number;
  /** The most nodes that one cluster may have. */
  mostNodes: number;
  clusters: number;
  /** The fewest nodes on each cluster's first axis, once they are refined. */
  fewestNodes?: number;
  /** Quasi-Monte Carlo rules replace the grids. */
  isSampled?: boolean;
}

/** How some clusters were integrated, in a form that sums over shards. */
export type NodeReport = ReturnType<RuleChoice["range"]> & Refinement & Pick<QuadraturePlan, "isSampled">;

/** The errors of grids may all have one sign. Those of sampled rules are independent. */
const addErrors = (a: number, b: number, isSampled?: boolean): number => (isSampled ? Math.hypot(a, b) : a + b);

export const combineReports = (reports: NodeReport[]): NodeReport =>
  reports.reduce((a, b) => ({
    isSampled: a.isSampled,
    error: addErrors(a.error, b.error, a.isSampled),
    correction: a.correction + b.correction,
    moved: a.moved + b.moved,
    axes: Math.max(a.axes, b.axes),
    fewest: Math.min(a.fewest, b.fewest),
    most: Math.max(a.most, b.most),
  }));

export function describeIntegration(reports: NodeReport[], effects: number, nodes: "auto" | number): Integration {
  const { error, correction, axes, fewest, most, isSampled } = combineReports(reports);
  if (axes === 0) return { description: "exact" };
  if (nodes === 1) return { description: "Laplace approximation" };
  const rest = axes < effects ? `, and exact in the other ${effects - axes}` : "";
  if (isSampled) {
    const points = fewest === most ? most : `${fewest} to ${most}`;
    return {
      description: `quasi-Monte Carlo, ${points} points in ${axes} dimensions${rest}`,
      error,
      correction,
      isSampled,
    };
  }
  const description = `adaptive quadrature, ${describeNodes(nodes === "auto" ? [fewest, most] : [nodes, nodes], axes)}${rest}`;
  return nodes === "auto" ? { description, error, correction } : { description };
}

/** A likelihood by quadrature, whether the effects are normal or a mixture of normals. */
export type Quadrature = Omit<Summand<NodeReport>, "evaluate" | "information" | "refine"> &
  Pick<
    ClusteredLikelihood,
    "clusters" | "noise" | "onScore" | "expectInformation" | "evaluate" | "information" | "valueOn" | "refine"
  >;

/**
 * ℓ = Σᵢ log ∫ exp hᵢ(u) du over some clusters, by adaptive quadrature. Its gradient is the posterior mean of the score,
 * which is exact once the quadrature is. If the integrand has twice as many histories as there are clusters, the
 * second half are what each cluster is conditioned on, such as surviving to its entry, and their logarithms are subtracted.
 */
export class ClusteredLikelihood implements Summand<NodeReport> {
  /** Until the nodes are refined, the value follows the gradient only roughly. */
  noise: number;
  /** If true, every pass finds the information too. */
  readonly newton: boolean = false;
  /** Called with each cluster's score during a pass. */
  onScore: ((cluster: number, score: Float64Array) => void) | undefined;
  /** Called with each history's log integral, and with its score if the pass finds that. */
  onHistory: ((history: number, value: number, score?: Float64Array) => void) | undefined;
  /** What each history counts for in the derivatives: 1, or −1 if it is conditioned on. A mixture scales these. */
  readonly weights: Float64Array;
  /** See `Objective`. */
  readonly refineWithin: number | undefined;

  protected readonly choice: RuleChoice;
  protected progress = { error: Number.NaN, correction: 0, moved: 0 };
  private louis: LouisInformation;
  private readonly score: Float64Array;
  private readonly conditionScore: Float64Array;
  private isInformationExpected = false;
  /** The pass whose information `louis` holds, with the modes that it started from. */
  private measured: { point: Float64Array; gradient: Float64Array; modes?: Float64Array } | undefined;

  /** `firstCount` is the number of nodes on each cluster's first axis until they are refined. */
  constructor(
    protected integrand: Integrand,
    readonly clusters: number,
    protected readonly plan: QuadraturePlan,
    firstCount = 5,
  ) {
    const { nodes, mostNodes } = plan;
    this.noise = 0.01 + 1e-3 * plan.clusters;
    if (nodes !== "auto") this.choice = new NodeChoice(integrand, nodes, nodes, 0);
    else
      this.choice = plan.isSampled ? new SampledChoice(integrand) : new NodeChoice(integrand, firstCount, 3, mostNodes);
    this.louis = new LouisInformation(integrand, this.plan.isSampled);
    this.weights = new Float64Array(integrand.histories).fill(1).fill(-1, clusters);
    this.score = new Float64Array(integrand.theta.length);
    this.conditionScore = this.score.slice();
  }

  /** Takes another integrand of the same histories, which keeps the modes and the numbers of nodes. */
  protected replace(integrand: Integrand): void {
    integrand.modes.set(this.integrand.modes);
    this.integrand = integrand;
    this.measured = undefined;
    this.louis = new LouisInformation(integrand, this.plan.isSampled);
  }

  expectInformation(): void {
    this.isInformationExpected = true;
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const withInformation = this.newton || this.isInformationExpected;
    this.isInformationExpected = false;
    return this.pass(point, gradient, withInformation);
  }

  /** The value, with the gradient written out. */
  pass(point: Float64Array, gradient: Float64Array, withInformation: boolean): number {
    const { integrand, clusters, score, conditionScore, onScore } = this;
    const needsDifferences = integrand.terms.some(({ uncovered }) => uncovered.length > 0);
    const visit = (history: number, out: Float64Array): number => {
      if (!integrand.place(history, ROUGH)) return Number.NaN;
      const value = integrand.integrate(this.choice.rule(integrand, history), withInformation ? 2 : 1);
      if (withInformation) this.louis.add(this.weights[history], out);
      if (!withInformation || needsDifferences) integrand.writeScore(out);
      this.onHistory?.(history, value, out);
      for (let i = 0; i < gradient.length; i++) gradient[i] += this.weights[history] * out[i];
      return value;
    };
    const modes = withInformation && needsDifferences ? integrand.modes.slice() : undefined;
    let total = integrand.set(point);
    gradient.fill(0);
    if (withInformation) this.louis.clear();
    for (let cluster = 0; cluster < clusters && Number.isFinite(total); cluster++) {
      total += visit(cluster, score);
      if (integrand.histories > clusters) {
        total -= visit(clusters + cluster, conditionScore);
        for (let i = 0; i < score.length; i++) score[i] -= conditionScore[i];
      }
      onScore?.(cluster, score);
    }
    this.measured = withInformation ? { point, gradient: gradient.slice(), modes } : undefined;
    return total;
  }

  /** The observed information. Differences spare each model of Gaussian errors its second derivatives. */
  information({ point }: Pick<Position, "point">): Promise<Float64Array> {
    if (this.measured?.point !== point) this.pass(point, new Float64Array(point.length), true);
    const { gradient, modes } = this.measured as NonNullable<typeof this.measured>;
    const evaluate = (nearby: Float64Array, moved: Float64Array): number => {
      // From the same modes, every pass places its grids in the same way, and the gradient is smooth.
      if (modes) this.integrand.modes.set(modes);
      return this.pass(nearby, moved, false);
    };
    const others = this.integrand.terms.flatMap(({ uncovered }) => uncovered);
    return differenceInformation(evaluate, { point, gradient }, others, this.louis.total());
  }

  /** The value alone, on `count` nodes for each axis, centred on the exact modes. */
  valueOn(point: Float64Array, count: number): number {
    const { integrand, clusters } = this;
    let total = integrand.set(point);
    for (let history = 0; history < integrand.histories && Number.isFinite(total); history++) {
      if (!integrand.place(history, EXACT)) return Number.NaN;
      const value = integrand.integrate(hermiteGrid(integrand.grid.active, count));
      this.onHistory?.(history, value);
      total += history < clusters ? value : -value;
    }
    return total;
  }

  /**
   * Raises the nodes until they are accurate at a point. `value` is that of all shards. True if that moved the value.
   * `strictness` divides the error allowed.
   */
  async refine({ point, value }: Pick<Position, "point" | "value">, strictness = 1): Promise<boolean> {
    const { integrand, choice, clusters, plan } = this;
    const progress = { error: 0, correction: 0, moved: 0 };
    const allowance = allowanceOf(value, (plan.clusters * integrand.histories) / clusters, integrand.grid.dimension);
    allowance.fewest = plan.fewestNodes;
    allowance.tolerance /= strictness;
    allowance.slack /= strictness;
    integrand.set(point);
    for (let history = 0; plan.nodes === "auto" && history < integrand.histories; history++) {
      const pause = heedSignal(point);
      if (pause) await pause;
      // The correction holds for one placing of the grid, so that is first brought to where later passes will find it.
      if (!integrand.place(history, ROUGH)) {
        progress.error = Number.NaN;
        continue;
      }
      const { error, correction, moved } = choice.refine(integrand, history, allowance);
      progress.error = addErrors(progress.error, Math.abs(this.weights[history]) * error, plan.isSampled);
      progress.correction += this.weights[history] * correction;
      progress.moved += moved;
    }
    this.progress = progress;
    this.measured = progress.moved > 0 ? undefined : this.measured;
    this.noise = Math.max(integrationTolerance(value), progress.error || 0) / 2;
    // The points of a sampled rule turn with its grid, so its error is partly drawn anew in each pass.
    if (plan.isSampled) this.noise *= 10 * Math.sqrt(plan.clusters / clusters);
    return progress.moved > 0;
  }

  summary(): NodeReport {
    return { ...this.progress, ...this.choice.range(), isSampled: this.plan.isSampled };
  }
}
