import { expect, test } from "vitest";
import { chooseFamily } from "../../src/families/index.js";
import { affordableNodes } from "../../src/likelihood/clustered/node-limits.js";

// A pass cannot be aborted, so its length must be bounded in work and not only in nodes.
test.each([{ family: "compois" }, { family: "truncated_compois" }, { family: "compois", zero: "~ 1" }] as const)(
  "a density that is a series gets a tenth of the nodes, or fewer: %j",
  (options) => {
    const starts = Int32Array.from({ length: 41 }, (_, cluster) => 4 * cluster);
    expect(affordableNodes(starts, chooseFamily(options).cost)).toBeLessThan(affordableNodes(starts) / 10);
  },
);
