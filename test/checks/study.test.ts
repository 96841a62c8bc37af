import { expect, test } from "vitest";
import * as library from "../../src/index.js";
import { CORRECT } from "../../study/correct.mjs";
import { FAULTS } from "../../study/faults.mjs";
import { tally } from "../../study/tally.mjs";

async function pooled(cells, clustersOf, replicatesOf) {
  const total = {};
  for (const cell of cells) {
    const counts = await tally(library, cell, clustersOf(cell), { replicates: replicatesOf(cell) });
    for (const [name, count] of Object.entries(counts)) total[name] = (total[name] ?? 0) + count;
  }
  return total;
}

test("a slice of the study: at most 5% of correct models get a flag", async () => {
  const { any, fitted } = await pooled(
    CORRECT.filter(({ large }) => !large),
    () => 20,
    ({ main, options }) => (main && !options.event ? 50 : 8),
  );
  expect(fitted).toBeGreaterThan(400);
  expect(any / fitted).toBeLessThanOrEqual(0.05);
});

test("a slice of the study: planted faults are flagged, named first, and cleared by their fixes", async () => {
  const mendable = FAULTS.filter(({ truth }) => truth);
  const counts = await pooled(
    mendable,
    ({ clusters }) => clusters,
    () => 1,
  );
  expect(counts.flagged / counts.fitted).toBeGreaterThanOrEqual(0.8);
  expect(counts.first / counts.fitted).toBeGreaterThanOrEqual(0.75);
  expect(counts.cleared).toBe(counts.fixes);
});
