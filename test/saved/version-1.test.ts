import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadModel } from "../../src/index.js";

// These files were written by the first release. Every later one must read them: never write them again.
const read = (name) => readFileSync(`test/fixtures/saved/${name}.json`, "utf8");

test.each(Object.entries(JSON.parse(read("expected"))))("%s still predicts as it did", async (name, calls) => {
  const model = loadModel(read(name));
  for (const { method, args, expected } of calls) {
    const result = await model[method](...args);
    for (const [column, values] of Object.entries(expected)) {
      const found = Array.isArray(result) ? result.map((row) => row[column]) : [...result[column]];
      expect(found).toHaveLength(values.length);
      // A later release may integrate differently, but not by more than this.
      for (const [i, value] of values.entries())
        expect(Math.abs(found[i] - value)).toBeLessThan(1e-5 * (1 + Math.abs(value)));
    }
  }
});
