import { InputError } from "../../errors.js";
import type { GroupingFactor } from "../../model/clusters.js";
import type { Shard } from "../../model/shard.js";
import { fitsKernel, type Sets, TiledMatrix } from "../../numeric/tile.js";
import { IterativeMatrix } from "./iterative.js";
import { minimumDegree, withoutFill } from "./ordering.js";
import {
  countEffects,
  countEntries,
  countOperations,
  effectsOf,
  filledOut,
  listEntries,
  type Operations,
} from "./pattern.js";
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
  /** Absent if the matrix is solved iteratively. */
  operations?: Operations;
}

/** The most operations of any factorization: those of a dense block of 1.2 GB. */
const MOST_OPERATIONS = 12_000 ** 3;

/** `isIterative` overrides the choice of solver, so that the two can be compared. */
export function structureOf(
  {
    groups,
    random,
    starts,
    primary,
    isIterative,
  }: Pick<Shard, "groups" | "random" | "starts" | "primary"> & { isIterative?: boolean },
  use: MatrixUse,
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
  for (const [k, group] of others.entries()) {
    sizes.fill(dimensions[group], nodeAt[k], nodeAt[k + 1]);
    const nodeOf = Int32Array.from({ length: nodeAt[k + 1] - nodeAt[k] }, (_, level) => nodeAt[k] + level);
    fillColumn(nodes, others.length, k, groups[group].index, nodeOf, 0);
  }
  const cliques = distinctByCluster(nodes, others.length, starts, sizes.length);
  const entries = inner * countEffects(cliques.members, sizes) + sizes.length;
  const budget = isIterative === false ? Infinity : factorizationBudget(use, entries);
  const isWide = isIterative ?? isWidelyCrossed(groups, dimensions.with(primary, 0), starts, { use, entries });
  const factored = isWide ? undefined : minimumDegree(cliques, sizes, Math.min(budget, MOST_OPERATIONS));
  // Quadrature joins all the outer effects of a cluster. Otherwise only those of one row meet.
  const byRow = () => ({
    starts: new Int32Array(others.length > 1 ? rows + 1 : 1).map((_, j) => j * others.length),
    members: nodes,
  });
  const ordering = factored ?? withoutFill(use === "quadrature" ? cliques : byRow(), sizes.length);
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
  for (const [group, { column, dimension, firsts }] of factors.entries())
    for (let a = 0; a < dimension; a++) fillColumn(effects, width, column + a, groups[group].index, firsts, a);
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

/** Sets a column of a row-major table to `shift` plus the number that each row's level has. */
function fillColumn(
  table: Int32Array,
  width: number,
  column: number,
  index: Int32Array,
  numbers: Int32Array,
  shift: number,
): void {
  for (let j = 0, at = column; j < index.length; j++, at += width) table[at] = numbers[index[j]] + shift;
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

function tooLarge(groups: GroupingFactor[]): InputError {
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

function placeRows(effects: Int32Array, width: number, matrix: PrecisionMatrix): Int32Array {
  const places = new Int32Array((effects.length * (width + 1)) / 2);
  for (let row = 0, pair = 0; row < effects.length; row += width)
    for (let a = row; a < row + width; a++)
      for (let b = row; b <= a; b++) places[pair++] = matrix.placeOf(effects[a], effects[b]);
  return places;
}
