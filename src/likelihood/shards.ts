// A likelihood is a sum over the levels of the coarsest factor if all others lie within it, so threads can share them.

import { chooseFamily } from "../families/index.js";
import { liesWithin, type Partition } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { isLinear } from "../model/effects.js";
import { type Shard, shardOfClusters } from "../model/shard.js";
import { extent } from "../numeric/summary.js";
import {
  alone,
  SHARDS,
  type Team,
  type TeamTask,
  teamTask,
  WORTH_THREADS_SECONDS,
  type WorkerPool,
} from "../threads/pool.js";
import { isFittedByPattern } from "./gaussian/pattern-rows.js";

/** A shard as plain data, with what was decided from all the clusters. */
type PlainShard<Plan> = Omit<Shard, "family"> & { plan: Plan };

export function shardTask<Plan, Member>(
  name: string,
  build: (shard: Shard, plan: Plan) => Member,
): TeamTask<PlainShard<Plan>, Member> {
  return teamTask(name, (shard) => build({ ...shard, family: chooseFamily(shard.options) }, shard.plan));
}

/** About how long a fit takes for each row, on one thread. */
function microsecondsPerRow({ coding, random, variance, serial }: Design): number {
  const { options } = coding;
  const family = chooseFamily(options);
  if (isLinear(coding)) return (random.length > 1 ? 2 : 0.4) + (variance || serial ? 3 : 0);
  const effects = random.reduce((total, { columns }) => total + columns, 0);
  const { nodes = "auto" } = options;
  const usual = (random.length > 1 || nodes !== "auto" ? 4 : 1) * 3.2 ** effects;
  return (family.sweep ? 1 : 6) * (usual + (nodes === "auto" ? 0 : 0.4 * nodes ** effects));
}

function coarsest<Factor extends Partition>(groups: Factor[]): Factor {
  return groups.reduce((fewest, group) => (group.levels.length < fewest.levels.length ? group : fewest));
}

/** About how long the fit takes on one thread; 0 if it cannot be shared. */
export function shareableSeconds(design: Design): number {
  const { groups, y } = design;
  if (isFittedByPattern(design)) return 0;
  const seconds = (y.length * microsecondsPerRow(design)) / 1e6;
  if (seconds < WORTH_THREADS_SECONDS) return seconds;
  const top = coarsest(groups);
  const sizes = new Int32Array(top.levels.length);
  for (let j = 0; j < y.length; j++) sizes[top.index[j]]++;
  const isShareable =
    3 * extent(sizes)[1] < y.length && groups.every((group) => group === top || liesWithin(group, top));
  return isShareable ? seconds : 0;
}

/** The clusters of each shard. Shards hold successive levels of the coarsest factor, and about equal numbers of rows. */
function deal({ starts, groups, y }: Shard): Int32Array[] {
  const count = starts.length - 1;
  const top = groups.length ? coarsest(groups) : undefined;
  const levelOf = (cluster: number): number => (top ? top.index[starts[cluster]] : cluster);
  const shardOf = new Int32Array(top?.levels.length ?? count);
  for (let cluster = 0; cluster < count; cluster++) shardOf[levelOf(cluster)] += starts[cluster + 1] - starts[cluster];
  for (let level = 0, before = 0; level < shardOf.length; level++) {
    const rows = shardOf[level];
    shardOf[level] = Math.floor((SHARDS * (before + rows / 2)) / y.length);
    before += rows;
  }
  const shards = Array.from({ length: SHARDS }, (): number[] => []);
  for (let cluster = 0; cluster < count; cluster++) shards[shardOf[levelOf(cluster)]].push(cluster);
  return shards.filter(({ length }) => length > 0).map((clusters) => new Int32Array(clusters));
}

/** A task's members for all of `whole`: one, or with a pool of workers one for each shard. */
export function teamOver<Plan, Member>(
  task: TeamTask<PlainShard<Plan>, Member>,
  whole: Shard,
  plan: Plan,
  pool?: WorkerPool,
): Team<Member> {
  if (!pool) return alone(task.build({ ...whole, plan }));
  const clusters = deal(whole);
  return pool.team(task, {
    count: clusters.length,
    shard(index, sent) {
      const { family: _, ...plain } = shardOfClusters(whole, clusters[index], sent);
      return { ...plain, plan };
    },
    rows: whole.y.length,
  });
}
