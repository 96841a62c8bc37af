import type { Sets } from "../../numeric/tile.js";

/** The order in which to eliminate the nodes of a graph. */
export interface Ordering {
  order: number[];
  /** The later neighbours of each node when its turn comes. The nodes past these share one dense block. */
  neighbours: Sets;
}

/** The tile is several times as fast as scattered updates, so it wins once a column is this full. */
const DENSE_SHARE = 0.45;
/** How many operations of the tile one scattered update is worth. */
export const SCATTERED_COST = 12;

/**
 * Minimum degree on a union of cliques, whose nodes stand for `sizes` effects each. Eliminating a node merges its
 * cliques into one. A degree is counted again only when its node reaches the head of the queue.
 * Undefined if the factor and its inverse would take more operations than `budget`.
 */
export function minimumDegree({ starts, members }: Sets, sizes: Uint8Array, budget: number): Ordering | undefined {
  const given = starts.length - 1;
  const cliquesOf = Array.from(sizes, (): number[] => []);
  for (let clique = 0; clique < given; clique++) {
    if (starts[clique + 1] - starts[clique] < 2) continue;
    for (let at = starts[clique]; at < starts[clique + 1]; at++) cliquesOf[members[at]].push(clique);
  }
  const merged = new Uint8Array(given + sizes.length);
  const order: number[] = [];
  const neighbours: Int32Array[] = [];
  const around = new Neighbourhood(sizes);

  /** Leaves the node's neighbours in `around`. The count may stop once it is past `enough`. */
  const degreeOf = (node: number, enough: number): number => {
    around.startAt(node);
    for (const clique of cliquesOf[node]) {
      if (around.degree > enough) break;
      if (merged[clique]) continue;
      if (clique < given) around.add(members, starts[clique], starts[clique + 1]);
      else around.add(neighbours[clique - given], 0, neighbours[clique - given].length);
    }
    return around.degree;
  };

  let remaining = sizes.reduce((total, size) => total + size, 0);
  let spent = 0;
  const queue: number[][] = [Array.from(sizes, (_, node) => node)];
  for (let least = 0; least < queue.length; least++) {
    const waiting = queue[least] ?? [];
    for (let k = 0; k < waiting.length; k++) {
      const node = waiting[k];
      const full = DENSE_SHARE * Math.min(remaining, Math.cbrt(budget));
      const degree = degreeOf(node, Math.max(full, least));
      if (degree > least) {
        queue[degree] ??= [];
        queue[degree].push(node);
        continue;
      }
      spent += SCATTERED_COST * sizes[node] * degree ** 2;
      if (degree > full || spent > budget) {
        if (spent + remaining ** 3 > budget) return undefined;
        return { order: order.concat(waiting.slice(k), queue.slice(least + 1).flat()), neighbours: joined(neighbours) };
      }
      for (const clique of cliquesOf[node]) merged[clique] = 1;
      const { found, count } = around;
      for (let at = 0; at < count; at++) cliquesOf[found[at]].push(given + order.length);
      neighbours.push(found.slice(0, count));
      order.push(node);
      remaining -= sizes[node];
    }
  }
  return { order, neighbours: joined(neighbours) };
}

/** The nodes in their own order, each with the later ones that share a clique with it: a pattern with no fill. */
export function withoutFill({ starts, members }: Sets, nodeCount: number): Ordering {
  const cliquesOf = Array.from({ length: nodeCount }, (): number[] => []);
  for (let clique = 0; clique < starts.length - 1; clique++) {
    if (starts[clique + 1] - starts[clique] < 2) continue;
    for (let at = starts[clique]; at < starts[clique + 1]; at++) cliquesOf[members[at]].push(clique);
  }
  const lastSeen = new Int32Array(nodeCount).fill(-1);
  const later: number[] = [];
  const laterStarts = new Int32Array(nodeCount + 1);
  for (const [node, cliques] of cliquesOf.entries()) {
    for (const clique of cliques) {
      for (let at = starts[clique]; at < starts[clique + 1]; at++) {
        const other = members[at];
        if (other > node && lastSeen[other] !== node) later.push(other);
        lastSeen[other] = node;
      }
    }
    laterStarts[node + 1] = later.length;
  }
  return { order: [...cliquesOf.keys()], neighbours: { starts: laterStarts, members: Int32Array.from(later) } };
}

function joined(lists: Int32Array[]): Sets {
  const starts = new Int32Array(lists.length + 1);
  for (const [i, list] of lists.entries()) starts[i + 1] = starts[i] + list.length;
  const members = new Int32Array(starts[lists.length]);
  for (const [i, list] of lists.entries()) members.set(list, starts[i]);
  return { starts, members };
}

/** The different nodes in some cliques of one node, and how many effects they stand for. */
class Neighbourhood {
  readonly found: Int32Array;
  count = 0;
  degree = 0;
  /** The visit on which each node was last seen. */
  private readonly seen: Int32Array;
  private visit = 0;

  constructor(private readonly sizes: Uint8Array) {
    this.found = new Int32Array(sizes.length);
    this.seen = new Int32Array(sizes.length);
  }

  startAt(node: number): void {
    this.seen[node] = ++this.visit;
    this.count = this.degree = 0;
  }

  add(nodes: Int32Array, from: number, end: number): void {
    const { seen, found, sizes, visit } = this;
    let { count, degree } = this;
    for (let at = from; at < end; at++) {
      const other = nodes[at];
      if (seen[other] === visit) continue;
      seen[other] = visit;
      found[count++] = other;
      degree += sizes[other];
    }
    this.count = count;
    this.degree = degree;
  }
}
