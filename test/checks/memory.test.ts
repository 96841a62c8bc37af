import { queryObjects } from "node:v8";
import { expect, test } from "vitest";
import { WorkingModel } from "../../src/checks/score-tests/working-model.js";
import { CORRECT } from "../../study/correct.mjs";
import { drawsFor } from "../../study/draws.mjs";
import { diagnose } from "./support.js";

// A working model is as large as the data, and a closure in the result would keep it unnoticed.
test.each(["Gaussian", "binary", "crossed", "joint"])("a diagnosis keeps no working model alive: %s", async (name) => {
  const { options, make } = CORRECT.find((cell) => cell.name === name);
  const { clusters } = await diagnose(make(drawsFor("memory", 1), 60), options);
  // V8 itself may hold one for a moment, while it compiles a method in the background.
  await expect.poll(() => queryObjects(WorkingModel), { timeout: 60_000 }).toBe(0);
  expect(clusters[0].influence.every(Number.isFinite)).toBe(true);
});
