import { hasNormalErrors } from "../../model/effects.js";
import type { AtRisk, JointDesign } from "../../model/joint/design.js";
import { exposuresOf } from "../../model/joint/exposure.js";
import type { HazardScaling } from "../../model/joint/hazard-scaling.js";
import { featureStandardizer } from "../../model/joint/hazard-scaling.js";
import { featureColumns } from "../../model/joint/links.js";
import type { JointLayout } from "../../model/joint/parameters.js";
import { jointLayout } from "../../model/joint/parameters.js";
import { atRiskOf, hazardsOf } from "../../model/joint/processes.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import type { Shard } from "../../model/shard.js";
import { shardOfClusters } from "../../model/shard.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { take } from "../../numeric/matrix.js";
import { SHARDS } from "../../threads/pool.js";
import type { Histories } from "./histories.js";

/** What the likelihood reads of a standardized joint design: all of it, or a run of its subjects from `first`. */
export interface JointShard extends HazardScaling {
  /** Of all subjects, while `markers` has only the shard's. */
  design: AtRisk & Pick<JointDesign, "entry" | "stop" | "cause">;
  layout: JointLayout;
  markers: (Shard & Pick<StandardizedDesign, "scaling">)[];
  first?: number;
}

/** The subjects' whole histories; then, with delayed entry, their being event-free at entry. */
export function historiesOf(shard: JointShard, own: Int32Array, fineness: number): Histories {
  const { design, markers, first = 0 } = shard;
  const { entry, stop, cause } = design;
  const length = own.length * (entry ? 2 : 1);
  const subjects = new Int32Array(length);
  const to = new Float64Array(length);
  const causes = new Int32Array(length).fill(-1);
  subjects.set(own);
  to.set(take(stop, own));
  causes.set(own.map((subject) => cause[subject]));
  if (entry) {
    subjects.set(own, own.length);
    to.set(take(entry, own), own.length);
  }
  return {
    visits: markers.map(({ starts }) => ({
      from: subjects.map((subject) => starts[subject - first]),
      to: subjects.map((subject, i) => starts[subject - first + (i < own.length ? 1 : 0)]),
    })),
    exposures: exposuresOf(design, { subjects, to }, causes, fineness, featureStandardizer(shard)),
  };
}

/** A shard as plain data, which a worker can be sent. */
export type PlainJointShard = Omit<JointShard, "markers"> & {
  markers: Omit<JointShard["markers"][number], "family">[];
};

/** One of `SHARDS` runs of successive subjects. If it is to be `sent`, it shares no memory with the whole. */
export function runOfSubjects(standard: StandardizedJointDesign, index: number, sent: boolean): PlainJointShard {
  const { layout, processes } = standard;
  const { stop, cause } = standard.design;
  const [first, end] = [index, index + 1].map((bound) => Math.floor((bound * stop.length) / SHARDS));
  const run = new Int32Array(end - first).map((_, i) => first + i);
  const markers = standard.markers.map((marker) => {
    const { family: _, ...plain } = shardOfClusters(marker, run, sent);
    return { ...plain, scaling: marker.scaling };
  });
  return { design: { ...atRiskOf(standard.design), stop, cause }, layout, processes, markers, first };
}

const ROW_NODES_A_SECOND = 3e6;

/** About how long a joint fit takes on one thread; 0 if its subjects are too few to share. */
export function shareableJointSeconds({ coding, ids, markers }: JointDesign): number {
  const layout = jointLayout(coding);
  const sizes = layout.markers.map(({ effects }) => effects.size);
  const others = markers.flatMap((marker, m) =>
    hasNormalErrors(marker.coding) ? [] : [{ rows: marker.y.length, effects: sizes[m] }],
  );
  const axes = others.reduce((total, { effects }) => total + effects, hazardsOf(coding).length * Math.max(...sizes));
  const rows = others.reduce(
    (total, marker) => total + marker.rows,
    ids.length * hazardsOf(coding).length * featureColumns(coding).width,
  );
  return ids.length < 4 * SHARDS ? 0 : (rows * 4 ** Math.min(axes, layout.factor.effects)) / ROW_NODES_A_SECOND;
}
