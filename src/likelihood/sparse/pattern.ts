// From the levels that each level is joined to, to the entries that the matrix keeps in each of its sparse columns.
import type { Sets } from "../../numeric/tile.js";
import { SCATTERED_COST } from "./ordering.js";

/** About how many operations a factorization takes with its inverse, and a solve for one vector. */
export interface Operations {
  factor: number;
  solve: number;
}

export function countEffects(nodes: Int32Array, sizes: Uint8Array): number {
  let total = 0;
  for (let at = 0; at < nodes.length; at++) total += sizes[nodes[at]];
  return total;
}

/** Sets of nodes as ascending sets of their effects. */
export function effectsOf(sets: Sets, firstOf: Int32Array, sizes: Uint8Array): Sets {
  const starts = new Int32Array(sets.starts.length);
  const effects = { starts, members: new Int32Array(countEffects(sets.members, sizes)) };
  const { members } = effects;
  for (let set = 0, count = 0; set < starts.length - 1; set++) {
    for (let at = sets.starts[set]; at < sets.starts[set + 1]; at++) {
      const node = sets.members[at];
      for (let a = 0; a < sizes[node]; a++) members[count++] = firstOf[node] + a;
    }
    starts[set + 1] = count;
    sortRange(members, starts[set], count);
  }
  return effects;
}

/** Up to this many numbers are sorted by insertion sooner than a view of them can be made. */
const FEW = 32;

function sortRange(values: Int32Array, from: number, end: number): void {
  if (end - from > FEW) {
    values.subarray(from, end).sort();
    return;
  }
  for (let next = from + 1; next < end; next++) {
    const value = values[next];
    let at = next;
    for (; at > from && values[at - 1] > value; at--) values[at] = values[at - 1];
    values[at] = value;
  }
}

/** The kernel works on a column that has all the rows of the dense block without their indexes, at four times the speed. */
const FULL_SPEED = 4;
/** On fewer rows than this it gains nothing. */
const SHORTEST_RUN = 16;

/** Gives all the effects of the dense block, `from` … `size` − 1, to each set that has enough of them to gain by it. */
export function filledOut(sets: Sets, from: number, size: number): Sets {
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

export function countOperations({ starts, members }: Sets, size: number): Operations {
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

export function countEntries(blocks: Blocks[]): number[] {
  const starts = [0];
  for (const { later, sizeOf } of blocks) {
    for (let level = 0; level < later.starts.length - 1; level++)
      for (let own = sizeOf(level); own > 0; own--)
        starts.push(starts[starts.length - 1] + own + later.starts[level + 1] - later.starts[level]);
  }
  return starts;
}

export function listEntries(blocks: Blocks[], starts: Int32Array): Sets {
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
