import { chooseFamily } from "../../families/index.js";
import type { Matrix } from "../../numeric/matrix.js";
import { SHARDS, sumOverThreads, sumTask } from "../../threads/sum.js";
import { largestCluster } from "../clusters.js";
import { peakInCovariance } from "../covariance-step.js";
import type { MixedCoding } from "../design.js";
import type { IntegratedLikelihood } from "../likelihood.js";
import type { Standard } from "../standard.js";
import { integrationOf, oneFactorQuadrature, type Plan, type QuadratureRows, REFINE_WITHIN } from "./one-factor.js";

interface Part {
  options: MixedCoding["options"];
  plan: Plan;
  shards: Omit<QuadratureRows, "family">[];
}

export const quadratureTask = sumTask("quadrature", ({ options, plan, shards }: Part) =>
  shards.map((rows) => oneFactorQuadrature({ ...rows, family: chooseFamily(options) }, plan)),
);

/** Rows times nodes from which a fit takes a second or so. A family with no sweep costs several times as much. */
const WORTH_THREADS = 4e6;

export function isWorthSharding({ starts, y, random, family }: Standard, { nodes }: Plan): boolean {
  const work = y.length * Math.max(7, (nodes === "auto" ? 7 : nodes) ** random[0].columns) * (family.sweep ? 1 : 4);
  return work > WORTH_THREADS && 2 * SHARDS * largestCluster(starts) < y.length;
}

/** The one-factor likelihood as a sum over runs of clusters, on as many threads as there are cores. */
export async function shardedQuadrature(
  standard: Standard,
  plan: Plan,
  threads?: number,
): Promise<IntegratedLikelihood> {
  const { starts, layout, y, design } = standard;
  const bounds = Array.from({ length: SHARDS + 1 }, (_, shard) =>
    starts.findIndex((start) => start >= (shard * y.length) / SHARDS),
  );
  const rowsOf = (shard: number, sent: boolean): Part["shards"][number] => {
    const own = starts.subarray(bounds[shard], bounds[shard + 1] + 1);
    const [from, to] = [own[0], own[own.length - 1]];
    const cut = (values: Float64Array, width = 1) => values[sent ? "slice" : "subarray"](from * width, to * width);
    const matrix = ({ columns, values }: Matrix): Matrix => ({
      rows: to - from,
      columns,
      values: cut(values, columns),
    });
    return {
      layout,
      starts: own.map((start) => start - from),
      y: cut(y),
      weights: standard.weights && cut(standard.weights),
      offset: standard.offset && cut(standard.offset),
      fixed: matrix(standard.fixed),
      random: standard.random.map(matrix),
      zero: standard.zero && matrix(standard.zero),
    };
  };
  const refined = plan.nodes === "auto";
  const sum = await sumOverThreads(quadratureTask, {
    partOf: (shards, sent) => ({
      options: design.coding.options,
      plan,
      shards: shards.map((shard) => rowsOf(shard, sent)),
    }),
    has: { newton: refined, information: refined, refine: refined },
    refineWithin: REFINE_WITHIN,
    threads,
  });
  return Object.assign(sum, {
    propose: refined ? peakInCovariance.bind(undefined, layout) : undefined,
    integration: async () => integrationOf(await sum.summaries()),
  });
}
