import type { Shard } from "../../model/shard.js";
import type { Position } from "../../numeric/objective.js";
import { extent, sum } from "../../numeric/summary.js";
import type { WorkerPool } from "../../threads/pool.js";
import { Sum, Term } from "../../threads/sum.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { shardTask, teamOver } from "../shards.js";
import { peakInCovariance } from "./covariance-step.js";
import { affordableNodes, checkNodes, describeNodes } from "./nodes.js";
import { FixedQuadrature, type NodeReport, type Plan, RefinedQuadrature } from "./one-factor.js";

function planQuadrature({ starts, random }: Shard, asked: "auto" | number): Plan {
  const dimension = random[0].columns;
  const mostNodes = affordableNodes(starts);
  if (asked !== "auto") checkNodes(asked, dimension);
  const fewer = 3 ** dimension <= mostNodes ? 3 : 1;
  const nodes = asked === "auto" && 5 ** dimension > mostNodes ? fewer : asked;
  return { nodes, mostNodes, clusters: starts.length - 1 };
}

export const quadratureTask = shardTask("quadrature", (shard, plan: Plan) => {
  const { nodes } = plan;
  return new Term(nodes === "auto" ? new RefinedQuadrature(shard, plan) : new FixedQuadrature(shard, nodes));
});

/** The likelihood of a non-Gaussian model with one grouping factor. */
export class OneFactorLikelihood extends Sum<NodeReport> implements IntegratedLikelihood {
  constructor(
    private readonly whole: Shard,
    nodes: "auto" | number,
    pool?: WorkerPool,
  ) {
    super(teamOver(quadratureTask, whole, planQuadrature(whole, nodes), pool));
  }

  propose(position: Position, information: Float64Array, step: Float64Array) {
    return this.newton ? peakInCovariance(this.whole.layout, position, information, step) : undefined;
  }

  async integration(): Promise<Integration> {
    const parts = await this.summaries();
    const range = extent(parts.flatMap((part) => part.range));
    if (range[1] === 1) return { description: "Laplace approximation" };
    const description = `adaptive quadrature, ${describeNodes(range, this.whole.random[0].columns)}`;
    if (parts[0].error === undefined) return { description };
    const total = (name: "error" | "correction") => sum(parts.map((part) => part[name] ?? 0));
    return { description, error: total("error"), correction: total("correction") || 0 };
  }
}
