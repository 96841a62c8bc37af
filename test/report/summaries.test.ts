import { describe, expect, it } from "vitest";
import { binCounts, binEdges, binsOf, gapEdges } from "../../src/numeric/bins.js";
import { orderStatistics } from "../../src/numeric/order-statistics.js";
import { seededRandom } from "../../src/numeric/random.js";
import { smootherOf } from "../../src/numeric/smoother.js";
import { largest, thin } from "../../src/numeric/thinning.js";
import { aalenJohansen } from "../../src/prognosis/aalen-johansen.js";
import { choosePlaces } from "../../src/residuals/replicates/sample.js";

const random = seededRandom(7);
const normals = (length) => Float64Array.from({ length }, () => random.normal());
const counts = (edges, values) => [...binCounts(binsOf(edges, values))];

describe("bins", () => {
  it("have equal counts, and keep ties together", () => {
    const values = normals(1000);
    expect(counts(binEdges(values, 10), values)).toEqual(Array(10).fill(100));
    const tied = [3, 1, 1, 1, 2, 3, 1 + 1e-15];
    expect(counts(binEdges(tied, 10), tied)).toEqual([4, 1, 2]);
  });

  it("keep visits that were planned for one time together", () => {
    const times = [0, 1, 2, 3, 6, 9, 12].flatMap((planned, visit) => [
      ...normals(120 - 6 * visit).map((z) => planned + 0.05 * z),
    ]);
    expect(counts(gapEdges(times, 7), times)).toEqual([120, 114, 108, 102, 96, 90, 84]);
  });
});

describe("the smoother", () => {
  it("returns a line unchanged, far from zero too", () => {
    const x = normals(500).map((z) => 1e9 + z);
    const { grid, apply } = smootherOf(x);
    const smooth = apply(x.map((at) => 3 - 2 * (at - 1e9)));
    for (const [k, at] of grid.entries()) expect(smooth[k]).toBeCloseTo(3 - 2 * (at - 1e9), 4);
  });

  it("gives the mean at each of a few values", () => {
    expect([...smootherOf([0, 0, 1, 1, 5]).apply([1, 3, 10, 20, 7])]).toEqual([2, 15, 7]);
  });
});

describe("thinning and sampling", () => {
  const values = normals(50_000);
  const ranked = [...values.keys()].sort((a, b) => values[b] - values[a]);

  it("find what a sort finds", () => {
    expect(largest(values.length, 8, (place) => values[place])).toEqual(ranked.slice(0, 8));
  });

  it("keep the extremes, and every visit of a regular schedule", () => {
    const kept = thin(values, 1000);
    expect(kept.length).toBeLessThanOrEqual(1000);
    expect(kept).toEqual(expect.arrayContaining([...ranked.slice(0, 20), ...ranked.slice(-20)]));
    for (let visit = 0; visit < 5; visit++)
      expect(kept.filter((place) => place % 5 === visit).length).toBeGreaterThan(160);
  });

  it("give each place the same chance", () => {
    const totals = new Float64Array(10);
    for (let draw = 0; draw < 4000; draw++)
      for (const [k, chosen] of choosePlaces(10, 3, random).entries()) totals[k] += chosen;
    expect(totals.reduce((sum, total) => sum + total)).toBe(12_000);
    for (const total of totals) expect(Math.abs(total - 1200)).toBeLessThan(100);
  });
});

describe("observed incidence agrees with survfit in R's survival package", () => {
  const entry = Float64Array.of(0, 0, 1, 0, 2, 0, 3, 1, 0, 2, 0, 4);
  const stop = Float64Array.of(2, 3, 3, 4, 5, 5, 6, 7, 7, 8, 9, 10);
  const cause = Int32Array.of(0, -1, 1, 0, 0, 1, -1, 0, -1, 1, 0, -1);
  const all = [...stop.keys()];
  const close = (values, wanted) => expect(values).toEqual(wanted.map((value) => expect.closeTo(value, 5)));
  /** The interval is symmetric in log(−log(1 − risk)). */
  const errors = ({ risks, upper }) =>
    risks.map(
      (risk, k) =>
        risk && (Math.log(Math.log1p(-upper[k]) / Math.log1p(-risk)) * (risk - 1) * Math.log1p(-risk)) / 1.959964,
    );

  it("for Kaplan–Meier with delayed entry", () => {
    const curve = aalenJohansen({ entry, stop, cause: cause.map((own) => Math.min(own, 0)) }, all, 0);
    expect(curve.times).toEqual([0, 2, 3, 4, 5, 7, 8, 9, 10]);
    close(curve.risks, [0, 0.125, 0.222222, 0.319444, 0.489583, 0.591667, 0.727778, 0.863889, 0.863889]);
    close(errors(curve), [0, 0.116927, 0.13858, 0.151572, 0.154201, 0.153476, 0.151062, 0.122344, 0.122344]);
  });

  it("for competing risks", () => {
    close(
      aalenJohansen({ entry, stop, cause }, all, 0).risks,
      [0, 0.125, 0.222222, 0.307292, 0.409375, 0.545486, 0.545486],
    );
    close(
      errors(aalenJohansen({ stop, cause }, all, 0)),
      [0, 0.079786, 0.113329, 0.133048, 0.151789, 0.170024, 0.170024],
    );
  });
});

it("order statistics are those of a sort, whatever the values", () => {
  const random = seededRandom(3);
  const draws = [random.normal, () => Math.exp(9 * random.normal()), () => random.poisson(1), () => 2];
  const odd = [Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const count of [1, 2, 7, 500]) {
    const ranks = [...Array(count).keys()].filter((rank) => rank % 37 < 2 || rank === count - 1);
    const select = orderStatistics(count, ranks);
    for (const draw of [...draws, ...odd.map((value) => () => (random.uniform() < 0.1 ? value : random.normal()))]) {
      const values = new Float64Array(count).map(() => draw());
      const sorted = values.toSorted();
      expect([...select(values)]).toEqual(ranks.map((rank) => sorted[rank]));
    }
  }
});
