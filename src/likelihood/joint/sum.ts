import { chooseFamily } from "../../families/index.js";
import type { JointDesign } from "../../model/joint/design.js";
import { featureColumns } from "../../model/joint/links.js";
import { jointLayout } from "../../model/joint/parameters.js";
import { atRiskOf, hazardsOf } from "../../model/joint/processes.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import { shardOfClusters } from "../../model/shard.js";
import { alone, SHARDS, teamTask, type WorkerPool } from "../../threads/pool.js";
import { Sum, type Summand, Term } from "../../threads/sum.js";
import { type MarkerRows, markerRowsOf } from "../clustered/histories.js";
import type { Report } from "./integration.js";
import { JointLikelihood, type Measured } from "./likelihood.js";
import { type JointShard, jacobianOf } from "./shard.js";

/** The likelihood of all subjects, whether on one thread or several. */
export type JointSum = Sum<Report>;

function summandOf(likelihood: JointLikelihood): Summand<Report> {
  let isExpected = false;
  let measured: Measured | undefined;
  return {
    expectInformation() {
      isExpected = true;
    },
    evaluate(point, gradient) {
      measured = isExpected ? likelihood.measure(point) : undefined;
      isExpected = false;
      if (!measured) return likelihood.evaluate(point, gradient);
      gradient.set(measured.gradient);
      return measured.value;
    },
    approximateInformation: () => likelihood.scores.information(),
    information({ point }) {
      const taken = measured?.point === point ? measured : likelihood.measure(point);
      measured = undefined;
      return likelihood.information(taken);
    },
    refine({ point, value }) {
      measured = undefined;
      return likelihood.refine(point, value) > 0;
    },
    summary: () => likelihood.report(),
  };
}

export const onThisThread = (likelihood: JointLikelihood): JointSum => new Sum(alone(new Term(summandOf(likelihood))));

/** A shard as plain data. */
type PlainShard = Omit<JointShard, "rows"> & { rows: Omit<MarkerRows, "family">[] };

export const jointTask = teamTask("joint", (shard: PlainShard) => {
  const { markers, options } = shard.design.coding;
  const rows = shard.rows.map((own, m) => ({ ...own, family: chooseFamily(markers[m].options) }));
  return new Term(summandOf(new JointLikelihood({ ...shard, rows }, options.nodes ?? "auto")));
});

const ROW_NODES_A_SECOND = 3e6;

/** About how long the fit takes on one thread; 0 if its subjects are too few to share. */
export function shareableSeconds({ coding, ids, markers }: JointDesign): number {
  const layout = jointLayout(coding);
  const sizes = layout.markers.map(({ effects }) => effects.size);
  const others = markers.flatMap(({ coding: { options }, y }, m) =>
    chooseFamily(options).name === "gaussian" ? [] : [{ rows: y.length, effects: sizes[m] }],
  );
  const axes = others.reduce((total, { effects }) => total + effects, hazardsOf(coding).length * Math.max(...sizes));
  const rows = others.reduce(
    (total, marker) => total + marker.rows,
    ids.length * hazardsOf(coding).length * featureColumns(coding).width,
  );
  return ids.length < 4 * SHARDS ? 0 : (rows * 4 ** Math.min(axes, layout.factor.effects)) / ROW_NODES_A_SECOND;
}

/** The likelihood as a sum over runs of subjects. */
export function overThreads(standard: StandardizedJointDesign, pool: WorkerPool): JointSum {
  const { layout, processes, markers } = standard;
  const { stop, cause } = standard.design;
  const design = { ...atRiskOf(standard.design), stop, cause };
  const shardOf = (shard: number, sent: boolean): PlainShard => {
    const [first, end] = [shard, shard + 1].map((bound) => Math.floor((bound * stop.length) / SHARDS));
    const run = new Int32Array(end - first).map((_, i) => first + i);
    const own = markers.map((marker) => shardOfClusters(marker, run, sent));
    return {
      ...{ design, layout, processes },
      markers: own.map(({ starts }, m) => ({ starts, scaling: markers[m].scaling })),
      rows: own.map(markerRowsOf).map(({ features, y, errors }) => ({ features, y, errors })),
      among: { first, jacobian: jacobianOf(standard) },
    };
  };
  return new Sum(
    pool.team(jointTask, {
      count: SHARDS,
      shard: shardOf,
      rows: markers[0].y.length,
    }),
  );
}
