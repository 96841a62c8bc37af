import { chooseFamily } from "../families/index.js";
import { subsetClusters } from "../mixed/subset.js";
import { SHARDS, type Sum, type Summand, sumOverThreads, sumTask } from "../threads/sum.js";
import { featureColumns } from "./hazard-rows.js";
import { type MarkerRows, markerRowsOf } from "./integral/histories.js";
import type { Report } from "./integration.js";
import { JointLikelihood, jacobianOf, type Measured, type Portion } from "./likelihood.js";
import type { JointStandard } from "./standard.js";

/** The likelihood of all subjects, whether on one thread or several. */
export interface JointSum extends Sum<Report> {
  /** Says that the information will probably be asked for at the next point, so that one pass can give both. */
  expectInformation?(): void;
}

function summandOf(likelihood: JointLikelihood): Summand<Report> & Pick<JointSum, "expectInformation"> {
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

export function onThisThread(likelihood: JointLikelihood): JointSum {
  const summand = summandOf(likelihood);
  return { ...summand, summaries: async () => [summand.summary()], stop() {} };
}

/** A portion as plain data. */
type Shard = Omit<Portion, "rows"> & { rows: Omit<MarkerRows, "family">[] };

export const jointTask = sumTask("joint", (shards: Shard[]) =>
  shards.map((shard) => {
    const { markers, options } = shard.design.coding;
    const rows = shard.rows.map((own, m) => ({ ...own, family: chooseFamily(markers[m].options) }));
    return summandOf(new JointLikelihood({ ...shard, rows }, options.nodes ?? "auto"));
  }),
);

/** Rows times nodes from which a fit takes a second or so. */
const WORTH_THREADS = 3e6;

export function isWorthSharding({ design: { coding, ids }, layout, markers }: JointStandard): boolean {
  const sizes = layout.markers.map(({ effects }) => effects.size);
  const others = markers.flatMap(({ family, y }, m) =>
    family.name === "gaussian" ? [] : [{ rows: y.length, effects: sizes[m] }],
  );
  const axes = others.reduce((total, { effects }) => total + effects, coding.causes.length * Math.max(...sizes));
  const rows = others.reduce(
    (total, marker) => total + marker.rows,
    ids.length * coding.causes.length * featureColumns(coding).width,
  );
  return ids.length >= 4 * SHARDS && rows * 4 ** Math.min(axes, layout.factor.effects) > WORTH_THREADS;
}

/** The likelihood as a sum over runs of subjects, on as many threads as there are cores. */
export function overThreads(standard: JointStandard, threads?: number): Promise<JointSum> {
  const { layout, level, covariates, links, markers } = standard;
  const { coding, subjects, strata, states, entry, stop, cause } = standard.design;
  const design = { coding, subjects, strata, states, entry, stop, cause };
  const shardOf = (shard: number): Shard => {
    const [first, end] = [shard, shard + 1].map((bound) => Math.floor((bound * stop.length) / SHARDS));
    const own = markers.map((marker) =>
      subsetClusters(
        marker,
        new Int32Array(end - first).map((_, i) => first + i),
      ),
    );
    return {
      ...{ design, layout, level, covariates, links },
      markers: own.map(({ starts, scaling }) => ({ starts, scaling })),
      rows: own.map(markerRowsOf).map(({ features, y, errors }) => ({ features, y, errors })),
      among: { first, jacobian: jacobianOf(standard) },
    };
  };
  return sumOverThreads(jointTask, {
    partOf: (shards) => shards.map(shardOf),
    has: { newton: false, information: true, refine: true },
    threads,
  });
}
