import type { Control } from "../../control.js";
import type { Shard } from "../../model/shard.js";
import { columnRange } from "../../numeric/columns.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import type { Position } from "../../numeric/objective.js";
import { extent, sum } from "../../numeric/summary.js";
import type { WorkerPool } from "../../threads/pool.js";
import { Sum, SumMember, type Summand } from "../../threads/sum.js";
import { describeNodes } from "../clustered/node-limits.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { shardTask, teamOver } from "../shards.js";
import { Hierarchy, laddersOf } from "./hierarchy.js";
import type { Derivatives } from "./innermost.js";
import { LaplaceLikelihood } from "./laplace.js";
import { laplaceStart } from "./laplace-start.js";
import { type Nesting, nestingOf } from "./nesting.js";
import { fixedCounts, forDerivatives, isSpent } from "./node-counts.js";

/** What is decided from all the clusters, and holds for any part of them. */
export interface NestedPlan {
  /** The factors, outermost first. */
  ranked: number[];
  /** One count for all, or the most nodes for each tier. */
  nodes: number | number[];
  rows: number;
  clusters: number;
}

/** Each tier's nodes. */
type Report = { range: [number, number]; error: number; correction: number }[];

/** Some outermost clusters, by quadrature within quadrature. Each pass gives the information too. */
class NestedQuadrature implements Summand<Report> {
  readonly newton = true;
  noise: number;
  private readonly hierarchy: Hierarchy;
  private readonly derivatives: Derivatives;

  constructor(
    private readonly shard: Shard,
    private readonly plan: NestedPlan,
  ) {
    const { nodes, ranked } = plan;
    const nesting = nestingOf(shard.groups, ranked) as Nesting;
    const dimensions = shard.random.map(({ columns }) => columns);
    const counts = Array.isArray(nodes) ? laddersOf(nesting, dimensions, nodes) : ranked.map(() => fixedCounts(nodes));
    this.hierarchy = new Hierarchy(shard, shard.layout, nesting, counts);
    // Until the counts are refined, and for good if they are fixed, the value follows the gradient only roughly.
    this.noise = 1e-3 * plan.rows;
    const { size } = this.hierarchy;
    this.derivatives = { gradient: new Float64Array(size), information: new Float64Array(size * size) };
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { hierarchy, derivatives } = this;
    const [top] = hierarchy.outer;
    const constant = hierarchy.set(point);
    derivatives.gradient.fill(0);
    derivatives.information.fill(0);
    const total = top.sum(0, top.starts.length - 1, derivatives);
    gradient.set(derivatives.gradient.subarray(0, point.length));
    return total + constant;
  }

  information(): Float64Array {
    const { size } = this.shard.layout;
    const all = { rows: size, columns: this.hierarchy.size, values: this.derivatives.information };
    return columnRange(all, { at: 0, size }).values;
  }

  refine({ value }: Position): boolean {
    const { clusters } = this.plan;
    const share = (this.shard.starts.length - 1) / clusters;
    const tolerance = integrationTolerance(value);
    const raised = this.hierarchy.refine(share * forDerivatives(tolerance, clusters));
    const error = total([this.summary()], "error");
    if (Number.isFinite(error)) this.noise = Math.max(tolerance, error / share) / 10;
    return raised;
  }

  summary(): Report {
    return this.hierarchy.counts.map((tier) => ({
      range: tier.range(),
      error: tier.error,
      correction: tier.correction,
    }));
  }
}

const total = (reports: Report[], name: "error" | "correction"): number =>
  sum(reports.flat().map((tier) => tier[name]));

export const nestedTask = shardTask(
  "nested",
  (shard, plan: NestedPlan) => new SumMember(new NestedQuadrature(shard, plan)),
);

/** The likelihood of factors of which each lies within the one before. */
export class NestedLikelihood extends Sum<Report> implements IntegratedLikelihood {
  private last: Float64Array = new Float64Array(0);
  private error = Number.NaN;

  constructor(
    private readonly whole: Shard,
    private readonly plan: NestedPlan,
    private readonly pool?: WorkerPool,
  ) {
    super(teamOver(nestedTask, whole, plan, pool));
  }

  async start(guess: Float64Array, control: Control): Promise<Float64Array> {
    const { whole, pool } = this;
    const laplace = new LaplaceLikelihood(whole, pool);
    return (await laplaceStart(laplace, whole.layout, guess, { ...control, decrement: 0.1, informed: false })).point;
  }

  override evaluate(point: Float64Array, gradient: Float64Array): Promise<number> {
    this.last = point;
    return super.evaluate(point, gradient);
  }

  override async refine(position: Position): Promise<boolean> {
    const raised = await super.refine(position);
    this.error = total(await this.summaries(), "error");
    return raised;
  }

  arrived(decrement: number): true | undefined {
    return isSpent(this.whole.layout, this.last, decrement, this.error) || undefined;
  }

  async integration(): Promise<Integration> {
    const { groups, random } = this.whole;
    const reports = await this.summaries();
    const parts = this.plan.ranked.map((group, depth) => {
      const range = extent(reports.flatMap((tiers) => tiers[depth].range));
      return `${describeNodes(range, random[group].columns)} for ${groups[group].name}`;
    });
    return {
      description: `nested adaptive quadrature, ${parts.join(", ")}`,
      error: this.error || undefined,
      correction: total(reports, "correction"),
    };
  }
}
