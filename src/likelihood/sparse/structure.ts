import { InputError } from "../../errors.js";
import type { Factor } from "../../model/clusters.js";
import type { Shard } from "../../model/shard.js";
import { fitsKernel, type Sets, TiledMatrix } from "../../numeric/tile.js";
import { IterativeMatrix } from "./iterative.js";
import { minimumDegree, SCATTERED_COST, withoutFill } from "./ordering.js";
import type { PrecisionMatrix } from "./precision.js";
import { factorizationBudget, isWidelyCrossed, type MatrixUse } from "./solver-choice.js";

/**
 * Which effects act on which rows. Rows are sorted by the clusters of the primary factor, whose effects are the inner
 * ones; all others are outer. Effects are numbered in the order of their elimination, inner ones first.
 */
export interface Structure {
  starts: Int32Array;
  /** How many effects act on a row, and how many of those are inner. */
  width: number;
  inner: number;
  /** For each factor: its first column among a row's effects, and each level's first effect. */
  factors: { column: number; dimension: number; firsts: Int32Array }[];
  /** Each row's effects. */
  effects: Int32Array;
  /** The outer effects that each cluster meets, ascending. */
  slots: Sets;
  /** The precision of all the effects, and where each pair of a row's effects is in it: a triangle for each row. */
  matrix: PrecisionMatrix;
  rowPlaces: Int32Array;
  /** If the matrix is factored: about how many operations that takes with the inverse, and a solve for one vector. */
  operations?: { factor: number; solve: number };
}

/** The most operations of any factorization: those of a dense block of 1.2 GB. */
const MOST_OPERATIONS = 12_000 ** 3;

/** `isIterative` overrides the choice of solver, so that the two can be compared. */
export function structureOf(
  { groups, random, starts, primary }: Pick<Shard, "groups" | "random" | "starts" | "primary">,
  use: MatrixUse,
  isIterative?: boolean,
): Structure {
  const dimensions = random.map(({ columns }) => columns);
  const rows = starts[starts.length - 1];
  const inner = dimensions[primary];
  const clusterCount = starts.length - 1;
  // The graph to be ordered has a node for each level of the other factors, and a clique for each cluster.
  const others = [...groups.keys()].filter((group) => group !== primary);
  const nodeAt = [0];
  for (const group of others) nodeAt.push(nodeAt[nodeAt.length - 1] + groups[group].levels.length);
  const sizes = new Uint8Array(nodeAt[others.length]);
  const nodes = new Int32Array(rows * others.length);
  others.forEach((group, k) => {
    const { index } = groups[group];
    sizes.fill(dimensions[group], nodeAt[k], nodeAt[k + 1]);
    for (let j = 0; j < rows; j++) nodes[j * others.length + k] = nodeAt[k] + index[j];
  });
  const cliques = distinctByCluster(nodes, others.length, starts, sizes.length);
  const entries = inner * cliques.members.reduce((total, node) => total + sizes[node], 0) + sizes.length;
  const budget = isIterative === false ? Infinity : factorizationBudget(use, entries);
  const isWide = isIterative ?? isWidelyCrossed(groups, dimensions.with(primary, 0), starts, { use, entries });
  const factored = isWide ? undefined : minimumDegree(cliques, sizes, Math.min(budget, MOST_OPERATIONS));
  // Quadrature joins all the outer effects of a cluster. Otherwise only those of one row meet.
  const byRow = {
    starts: new Int32Array(others.length > 1 ? rows + 1 : 1).map((_, j) => j * others.length),
    members: nodes,
  };
  const ordering = factored ?? withoutFill(use === "quadrature" ? cliques : byRow, sizes.length);
  const firstOf = new Int32Array(sizes.length);
  let size = clusterCount * inner;
  for (const node of ordering.order) {
    firstOf[node] = size;
    size += sizes[node];
  }

  const slots = effectsOf(cliques, firstOf, sizes);
  const denseFrom = firstOf[ordering.order[ordering.neighbours.starts.length - 1]] ?? size;
  const blocks = [
    { later: filledOut(slots, denseFrom, size), sizeOf: () => inner },
    {
      later: filledOut(effectsOf(ordering.neighbours, firstOf, sizes), denseFrom, size),
      sizeOf: (turn: number) => sizes[ordering.order[turn]],
    },
  ];
  const columnStarts = countEntries(blocks);
  const sparse = columnStarts.length - 1;
  if (!fitsKernel(size, sparse, columnStarts[sparse])) throw tooLarge(groups);
  const pattern = listEntries(blocks, Int32Array.from(columnStarts));

  const factors: Structure["factors"] = [];
  factors[primary] = { column: 0, dimension: inner, firsts: starts.slice(1).map((_, cluster) => cluster * inner) };
  let width = inner;
  others.forEach((group, k) => {
    factors[group] = {
      column: width,
      dimension: dimensions[group],
      firsts: firstOf.subarray(nodeAt[k], nodeAt[k + 1]),
    };
    width += dimensions[group];
  });
  const effects = new Int32Array(rows * width);
  factors.forEach(({ column, dimension, firsts }, group) => {
    const { index } = groups[group];
    for (let a = 0; a < dimension; a++)
      for (let j = 0, at = column + a, step = width; j < rows; j++, at += step) effects[at] = firsts[index[j]] + a;
  });
  const matrix = factored
    ? new TiledMatrix(size, pattern)
    : iterativeMatrix(pattern, factors, clusterCount * inner, use);
  if (!matrix) throw tooLarge(groups);
  const operations = factored && countOperations(pattern, size);
  return {
    starts,
    width,
    inner,
    factors,
    effects,
    slots,
    matrix,
    rowPlaces: placeRows(effects, width, matrix),
    operations,
  };
}

/** Undefined if it would not fit in the kernel's memory. */
function iterativeMatrix(
  pattern: Sets,
  factors: Structure["factors"],
  innerCount: number,
  use: MatrixUse,
): IterativeMatrix | undefined {
  const size = pattern.starts.length - 1;
  const columns = new Int32Array(size);
  const starts = new Int32Array(size + 1);
  for (const { column, dimension, firsts } of factors) {
    for (const first of firsts) {
      for (let a = 0; a < dimension; a++) [columns[first + a], starts[first + a + 1]] = [column + a, dimension - a];
    }
  }
  for (let j = 0; j < size; j++) starts[j + 1] += starts[j];
  const members = new Int32Array(starts[size]);
  for (let j = 0; j < size; j++) for (let at = starts[j]; at < starts[j + 1]; at++) members[at] = j + at - starts[j];
  const layout = { innerCount, columns, blocks: { starts, members } };
  if (IterativeMatrix.bytesFor(pattern, layout) >= 2 ** 32) return undefined;
  return new IterativeMatrix(pattern, layout, use);
}

function tooLarge(groups: Factor[]): InputError {
  const names = groups.map(({ name }) => name).join(", ");
  return new InputError(
    `The equations for the effects of ${names} need more than 4 GB. Use fewer rows or fewer random slopes.`,
  );
}

/** The different nodes among each cluster's rows, which have `width` each. */
function distinctByCluster(nodes: Int32Array, width: number, rowStarts: Int32Array, nodeCount: number): Sets {
  const starts = new Int32Array(rowStarts.length);
  const members = new Int32Array(nodes.length);
  const lastSeen = new Int32Array(nodeCount).fill(-1);
  for (let cluster = 0, count = 0; cluster < starts.length - 1; cluster++) {
    for (let at = rowStarts[cluster] * width; at < rowStarts[cluster + 1] * width; at++) {
      if (lastSeen[nodes[at]] !== cluster) members[count++] = nodes[at];
      lastSeen[nodes[at]] = cluster;
    }
    starts[cluster + 1] = count;
  }
  return { starts, members: members.subarray(0, starts[starts.length - 1]) };
}

/** Sets of nodes as ascending sets of their effects. */
function effectsOf(sets: Sets, firstOf: Int32Array, sizes: Uint8Array): Sets {
  const starts = new Int32Array(sets.starts.length);
  const members = new Int32Array(sets.members.reduce((total, node) => total + sizes[node], 0));
  for (let set = 0, count = 0; set < starts.length - 1; set++) {
    for (let at = sets.starts[set]; at < sets.starts[set + 1]; at++) {
      const node = sets.members[at];
      for (let a = 0; a < sizes[node]; a++) members[count++] = firstOf[node] + a;
    }
    starts[set + 1] = count;
    if (sets.starts[set + 1] - sets.starts[set] > 1) members.subarray(starts[set], count).sort();
  }
  return { starts, members };
}

/** The kernel works on a column that has all the rows of the dense block without their indexes, at four times the speed. */
const FULL_SPEED = 4;
/** On fewer rows than this it gains nothing. */
const SHORTEST_RUN = 16;

/** Gives all the effects of the dense block, `from` … `size` − 1, to each set that has enough of them to gain by it. */
function filledOut(sets: Sets, from: number, size: number): Sets {
  const enough = Math.max(Math.ceil((size - from) / Math.sqrt(FULL_SPEED)), SHORTEST_RUN);
  const isFilled = (set: number) =>
    sets.starts[set + 1] - sets.starts[set] >= enough && sets.members[sets.starts[set + 1] - enough] >= from;
  if (!sets.starts.subarray(1).some((_, set) => isFilled(set))) return sets;
  const starts = new Int32Array(sets.starts.length);
  const members: number[] = [];
  for (let set = 0; set < starts.length - 1; set++) {
    const end = isFilled(set) ? from : size;
    for (let at = sets.starts[set]; at < sets.starts[set + 1] && sets.members[at] < end; at++)
      members.push(sets.members[at]);
    for (let effect = end; effect < size; effect++) members.push(effect);
    starts[set + 1] = members.length;
  }
  return { starts, members: Int32Array.from(members) };
}

function countOperations({ starts, members }: Sets, size: number): Structure["operations"] {
  const dense = size - (starts.length - 1);
  let factor = dense ** 3;
  for (let j = 0; j < starts.length - 1; j++) {
    const length = starts[j + 1] - starts[j];
    factor += (length ** 2 * SCATTERED_COST) / (length > dense ? FULL_SPEED : 1);
  }
  return { factor, solve: 4 * members.length + 2 * dense ** 2 };
}

/** Successive levels whose columns are sparse: the later effects that each is joined to, and its own number of them. */
interface Blocks {
  later: Sets;
  sizeOf(level: number): number;
}

function countEntries(blocks: Blocks[]): number[] {
  const starts = [0];
  for (const { later, sizeOf } of blocks) {
    for (let level = 0; level < later.starts.length - 1; level++)
      for (let own = sizeOf(level); own > 0; own--)
        starts.push(starts[starts.length - 1] + own + later.starts[level + 1] - later.starts[level]);
  }
  return starts;
}

function listEntries(blocks: Blocks[], starts: Int32Array): Sets {
  const members = new Int32Array(starts[starts.length - 1]);
  let column = 0;
  for (const { later, sizeOf } of blocks) {
    for (let level = 0; level < later.starts.length - 1; level++) {
      for (let own = sizeOf(level); own > 0; own--, column++) {
        let to = starts[column];
        for (let a = 0; a < own; a++) members[to++] = column + a;
        for (let at = later.starts[level]; at < later.starts[level + 1]; at++) members[to++] = later.members[at];
      }
    }
  }
  return { starts, members };
}

function placeRows(effects: Int32Array, width: number, matrix: PrecisionMatrix): Int32Array {
  const places = new Int32Array((effects.length * (width + 1)) / 2);
  for (let row = 0, pair = 0; row < effects.length; row += width)
    for (let a = row; a < row + width; a++)
      for (let b = row; b <= a; b++) places[pair++] = matrix.placeOf(effects[a], effects[b]);
  return places;
}
