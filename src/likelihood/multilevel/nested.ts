import type { Control } from "../../control.js";
import { constantTerm } from "../../families/constant.js";
import { unpack } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import type { Position } from "../../numeric/objective.js";
import { extent, sum } from "../../numeric/summary.js";
import type { WorkerPool } from "../../threads/pool.js";
import { Sum, type Summand, Term } from "../../threads/sum.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { describeNodes } from "../quadrature/nodes.js";
import { shardTask, teamOver } from "../shards.js";
import { Hierarchy, laddersOf } from "./hierarchy.js";
import type { Derivatives } from "./innermost.js";
import { LaplaceLikelihood } from "./laplace.js";
import { laplaceStart } from "./laplace-start.js";
import { type Nesting, nestingOf } from "./nesting.js";
import { fixedCounts, forDerivatives, isSpent } from "./node-counts.js";

const STEP = 1e-6;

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
  private readonly constant: ReturnType<typeof constantTerm>;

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
    this.constant = constantTerm(shard.family, shard.y, shard.weights);
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { hierarchy, derivatives } = this;
    const { layout } = this.shard;
    const { places, size, outer } = hierarchy;
    const parameters = unpack(layout, point);
    hierarchy.set(parameters);
    derivatives.gradient.fill(0);
    derivatives.information.fill(0);
    const total = outer[0].sum(0, outer[0].starts.length - 1, derivatives);
    const constant = this.constant(Math.exp(parameters.dispersion[0] ?? 0));
    if (layout.dispersion.size) {
      const at = places[layout.dispersion.at];
      const moved = this.constant(Math.exp((parameters.dispersion[0] ?? 0) + STEP));
      derivatives.gradient[at] += constant.score;
      derivatives.information[at * size + at] += (constant.score - moved.score) / STEP;
    }
    gradient.set(places.map((at) => derivatives.gradient[at]));
    return total + constant.value;
  }

  information(): Float64Array {
    const { places, size } = this.hierarchy;
    return Float64Array.from(places.flatMap((i) => places.map((k) => this.derivatives.information[i * size + k])));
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

export const nestedTask = shardTask("nested", (shard, plan: NestedPlan) => new Term(new NestedQuadrature(shard, plan)));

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
    return (await laplaceStart(laplace, whole.layout, guess, { ...control, informed: false })).point;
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
