import type { JointIntegrand } from "./integrand.js";

const COUNTS = [3, 5, 7, 9, 11, 13, 17, 21, 27, 35, 45, 59, 77, 101, 133];

/** The most nodes that an axis is left with: the last rung only checks it. */
export const TOP_RUNG = COUNTS[COUNTS.length - 2];

/** The first count of nodes on the ladder that is at least `count`, or else the last. */
export const rungFor = (count: number): number => COUNTS.find((rung) => rung >= count) ?? COUNTS[COUNTS.length - 1];

/** Raises a history's nodes, axis by axis, until more would change its log integral by less than a tolerance. */
export class AxisLadder {
  /** What one more rung on each axis changes. */
  private readonly changes: Float64Array;
  /** The sum of those changes after the last `climb`, by size and with their signs. */
  error = 0;
  correction = 0;
  /** How far it moved the log integral. */
  moved = 0;

  constructor(
    private readonly integrand: JointIntegrand,
    private readonly mostNodes: number,
  ) {
    this.changes = new Float64Array(integrand.grid.dimension);
  }

  /** For the history last placed, whose counts start at `at`. The axis with the largest change goes first. */
  climb(counts: Uint16Array, at: number, tolerance: number): void {
    const { integrand, changes } = this;
    const { active } = integrand.grid;
    let value = integrand.integrate(counts, at);
    const first = value;
    let nodes = integrand.grid.count;
    for (let a = 0; a < active; a++) changes[a] = this.oneRungUp(counts, at, a) - value;
    let previous = -1;
    for (;;) {
      let axis = -1;
      this.error = this.correction = 0;
      for (let a = 0; a < active; a++) {
        this.error += Math.abs(changes[a]);
        this.correction += changes[a];
        if (axis < 0 || Math.abs(changes[a]) > Math.abs(changes[axis])) axis = a;
      }
      if (!(this.error > tolerance)) break;
      const count = counts[at + axis];
      const higher = rungFor(count + 1);
      nodes = (nodes / count) * higher;
      if (nodes > this.mostNodes || higher > TOP_RUNG) break;
      counts[at + axis] = higher;
      // A change measured before another axis rose is only nearly that of now.
      value = previous < 0 || previous === axis ? value + changes[axis] : integrand.integrate(counts, at);
      changes[axis] = this.oneRungUp(counts, at, axis) - value;
      previous = axis;
    }
    this.moved = Math.abs(value - first);
  }

  private oneRungUp(counts: Uint16Array, at: number, axis: number): number {
    const count = counts[at + axis];
    counts[at + axis] = rungFor(count + 1);
    const value = this.integrand.integrate(counts, at);
    counts[at + axis] = count;
    return value;
  }
}
