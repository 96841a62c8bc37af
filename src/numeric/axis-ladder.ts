import { Climb } from "./ladder.js";

/** An integral whose grid has `counts`[`at` + a] nodes on axis a. */
export interface AxisIntegral {
  counts: Uint16Array;
  at: number;
  axes: number;
  /** How many times the grid is laid, if that is more than once. */
  copies?: number;
  /** Its logarithm, on the counts as they stand. */
  logIntegral(): number;
  /** Sets what the search along an axis is to reach. */
  prepare(climb: Climb, axis: number): void;
}

/** Raises the nodes of integrals axis by axis, each with the earlier ones settled. The hardest axis must come first. */
export class AxisLadder {
  /** Of the integral last refined: the error left, what the finest counts tried add, and how far the new counts moved it. */
  error = 0.5;
  correction = 0.5;
  moved = 0.5;
  private readonly climb = new Climb();

  constructor(private readonly mostNodes: number) {}

  refine({ counts, at, axes, copies = 1, logIntegral, prepare }: AxisIntegral): void {
    const { climb, mostNodes } = this;
    const first = logIntegral();
    let value = first;
    let settled = copies;
    let waiting = 1;
    for (let a = 0; a < axes; a++) waiting *= counts[at + a];
    this.error = this.correction = 0;
    for (let a = 0; a < axes; a++) {
      const current = counts[at + a];
      waiting /= current;
      prepare(climb, a);
      // An axis may take somewhat more than an even part of the nodes that are left.
      const left = mostNodes / settled;
      climb.most = Math.min(1.5 * left ** (1 / (axes - a)), left / waiting);
      counts[at + a] = climb.from(current, (count) => {
        counts[at + a] = count;
        return count === current ? value : logIntegral();
      });
      value = climb.value;
      settled *= counts[at + a];
      this.correction += climb.correction;
      this.error += climb.error;
    }
    this.moved = Math.abs(value - first);
  }
}
