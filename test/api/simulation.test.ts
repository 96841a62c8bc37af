import { expect, test } from "vitest";
import { fitMixed } from "../../src/index.js";
import { clustered } from "../support/clustered.js";

test("simulate refuses a target or an option that it does not have, and would otherwise pass over", async () => {
  const model = await fitMixed(clustered({}), { formula: "y ~ t + (1 | id)" });
  await expect(model.simulate({ target: "conditonal" })).rejects.toThrow(/Did you mean "conditional"/);
  await expect(model.simulate({ target: "zero" })).rejects.toThrow(/"marginal" or "conditional"/);
  await expect(model.simulate({ count: 100 })).rejects.toThrow(/no option "count"/);
});
