import { expect, test } from "vitest";
import { Blocks, PairBlocks } from "../../src/likelihood/gaussian/blocks.js";
import { Reduction } from "../../src/likelihood/gaussian/reduction.js";
import { seededRandom } from "../../src/numeric/random.js";

test("the written-out block for two effects is the general one, also for a cluster of one row", () => {
  const { normal } = seededRandom(2);
  const draw = (length) => Float64Array.from({ length }, normal);
  const reduction = new Reduction(Int32Array.of(0, 1, 6), 2, 4);
  reduction.reduce(draw(12), draw(18), draw(6));
  const [factor, vectors] = [Float64Array.of(0.8, 0, -0.3, 0.5), draw(16)];
  const [general, pair] = [Blocks, PairBlocks].map((Kind) => {
    const blocks = new Kind(reduction);
    const results = [blocks.whiten(factor, 0.4), ...blocks.between.values];
    for (const first of [0, 2]) {
      blocks.differentiate(first, factor, vectors, 1);
      results.push(...blocks.slopes, ...blocks.loadings);
    }
    return results;
  });
  for (const [i, value] of general.entries()) expect(pair[i]).toBeCloseTo(value, 12);
});
