import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fitJoint } from "mixlens";
import { expect, test } from "vitest";
import { RELAPSES, relapses } from "../joint/relapses.js";
import { json, mixlens, scratch } from "./run.js";

const csv = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)].join("\n");

test("the command compares arms, and validates its saved model on another cohort, as the library does", async () => {
  const cwd = scratch();
  const [own, other] = [relapses(), relapses({ seed: 2 })];
  const files = { "v.csv": own.visits, "e.csv": own.episodes, "v2.csv": other.visits, "e2.csv": other.episodes };
  for (const [name, rows] of Object.entries(files)) writeFileSync(join(cwd, name), csv(rows));
  const flags = Object.entries(RELAPSES).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const answers = ["--survival-by", "arm", "--survival-times", "1,3", "--save", "m.json"];
  const { survival } = json(
    ["joint", "v.csv", ...flags, "--episodes", "e.csv", "--association", "value,value:arm", ...answers],
    { cwd },
  );
  const model = await fitJoint(own.visits, {
    ...RELAPSES,
    episodes: own.episodes,
    association: ["value", "value:arm"],
  });
  expect(survival).toEqual(await model.averageSurvival({ by: "arm", times: [1, 3] }));

  const validate = ["validate", "m.json", "v2.csv", "--episodes", "e2.csv", "--landmark", "1", "--horizon", "3"];
  const scores = await model.accuracy({ landmark: 1, horizon: 3, data: other.visits, episodes: other.episodes });
  expect(json(validate, { cwd }).accuracy.causes[0].auc).toEqual(scores.causes[0].auc);
  expect(mixlens(validate, { cwd }).stdout).toContain("Accuracy from 1 to 3 (new data;");
});
