import { InputError } from "../../errors.js";
import { limits } from "../../limits.js";
import type { Clusters } from "../clusters.js";
import type { Design } from "../design.js";
import { minimumDegree, type Ordering, type Sets } from "./ordering.js";
import { SparseMatrix } from "./sparse.js";

/**
 * Which effects act on which rows. Rows are sorted by the clusters of the primary factor, whose effects are the
 * inner ones; all others are outer. Effects are numbered outer first, in the order of their elimination.
 */
export interface Structure {
  starts: Int32Array;
  /** How many effects there are in all, and how many inner and outer ones act on a row. */
  size: number;
  inner: number;
  outer: number;
  /** For each factor: its first column among a row's effects, inner ones first, and each level's first effect. */
  factors: { column: number; dimension: number; firsts: Int32Array }[];
  /** Each row's `inner` + `outer` effects. */
  effects: Int32Array;
  /** The outer effects that each cluster meets, ascending. */
  slots: Sets;
  /** Where each row's outer effects are in `slots.members`. */
  rowSlots: Int32Array;
  /** The precision of the outer effects once the inner ones are integrated out. */
  matrix: SparseMatrix;
  /** Where each pair of a row's outer effects is in `matrix`: a lower triangle for each row. */
  rowPlaces: Int32Array;
}

export function structureOf(design: Design, clusters: Clusters, primary: number): Structure {
  const dimensions = design.random.map(({ columns }) => columns);
  const { order, starts } = clusters;
  const { groups } = design;
  const others = groups.map((_, group) => group).filter((group) => group !== primary);
  const nodeAt = [0];
  for (const group of others) nodeAt.push(nodeAt[nodeAt.length - 1] + groups[group].levels.length);
  const sizes = new Uint8Array(nodeAt[others.length]);
  const nodes = new Int32Array(order.length * others.length);
  others.forEach((group, k) => {
    const { index } = groups[group];
    sizes.fill(dimensions[group], nodeAt[k], nodeAt[k + 1]);
    for (let j = 0; j < order.length; j++) nodes[j * others.length + k] = nodeAt[k] + index[order[j]];
  });
  const cliques = distinctByCluster(nodes, others.length, starts, sizes.length);
  const ordering = minimumDegree(cliques, sizes);
  const firstOf = new Int32Array(sizes.length);
  let outerSize = 0;
  for (const node of ordering.order) {
    firstOf[node] = outerSize;
    outerSize += sizes[node];
  }
  const denseSize = outerSize - (firstOf[ordering.order[ordering.neighbours.length]] ?? outerSize);
  if (denseSize > limits.denseEffects) throw tooDense(design, denseSize);

  const inner = dimensions[primary];
  const factors: Structure["factors"] = [];
  const innerFirsts = starts.slice(1).map((_, cluster) => outerSize + cluster * inner);
  factors[primary] = { column: 0, dimension: inner, firsts: innerFirsts };
  let width = inner;
  others.forEach((group, k) => {
    factors[group] = {
      column: width,
      dimension: dimensions[group],
      firsts: firstOf.subarray(nodeAt[k], nodeAt[k + 1]),
    };
    width += dimensions[group];
  });
  const effects = new Int32Array(order.length * width);
  factors.forEach(({ column, dimension, firsts }, group) => {
    const { index } = groups[group];
    for (let j = 0; j < order.length; j++)
      for (let a = 0; a < dimension; a++) effects[j * width + column + a] = firsts[index[order[j]]] + a;
  });
  const matrix = new SparseMatrix(outerSize, sparseColumns(ordering, firstOf, sizes));
  const shape = { starts, size: outerSize + innerFirsts.length * inner, inner, outer: width - inner, effects, matrix };
  const slots = effectsOf(cliques, firstOf, sizes);
  return { ...shape, factors, slots, ...locateRows(shape, slots) };
}

function tooDense({ coding }: Design, size: number): InputError {
  const names = coding.groups.map(({ name }) => name).join(", ");
  return new InputError(
    `The factors ${names} cross so widely that ${size} random effects must be solved for together; the limit is ${limits.denseEffects}. Use fewer levels or fewer random slopes.`,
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

function sparseColumns({ order, neighbours }: Ordering, firstOf: Int32Array, sizes: Uint8Array): Sets {
  const starts = [0];
  const members: number[] = [];
  neighbours.forEach((later, turn) => {
    const node = order[turn];
    later.sort((left, right) => firstOf[left] - firstOf[right]);
    for (let own = 0; own < sizes[node]; own++) {
      for (let a = own; a < sizes[node]; a++) members.push(firstOf[node] + a);
      for (const other of later) for (let a = 0; a < sizes[other]; a++) members.push(firstOf[other] + a);
      starts.push(members.length);
    }
  });
  return { starts: Int32Array.from(starts), members: Int32Array.from(members) };
}

function locateRows(
  { starts, inner, outer, effects, matrix }: Pick<Structure, "starts" | "inner" | "outer" | "effects" | "matrix">,
  slots: Sets,
): Pick<Structure, "rowSlots" | "rowPlaces"> {
  const rows = starts[starts.length - 1];
  const rowSlots = new Int32Array(rows * outer);
  const rowPlaces = new Int32Array((rows * outer * (outer + 1)) / 2);
  const slotOf = new Int32Array(matrix.size);
  for (let cluster = 0, pair = 0; cluster < starts.length - 1; cluster++) {
    for (let at = slots.starts[cluster]; at < slots.starts[cluster + 1]; at++) slotOf[slots.members[at]] = at;
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++) {
      for (let a = 0, at = j * (inner + outer) + inner; a < outer; a++) {
        rowSlots[j * outer + a] = slotOf[effects[at + a]];
        for (let b = 0; b <= a; b++) rowPlaces[pair++] = matrix.placeOf(effects[at + a], effects[at + b]);
      }
    }
  }
  return { rowSlots, rowPlaces };
}
