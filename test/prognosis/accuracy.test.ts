import { expect, test } from "vitest";
import * as built from "../../dist/node/index.js";
import { fitJoint, readTable } from "../../src/index.js";
import { dealFolds } from "../../src/prognosis/accuracy.js";
import { dataFile } from "../support/data.js";
import { modelOf, OPTIONS, pbc } from "./models.js";

const when = { landmark: 2, horizon: 7 };
const atRisk = pbc.filter(({ years, year }) => years > 2 && year <= 2);

test("the risks scored are those of the subjects at risk, from their visits up to the landmark", async () => {
  const model = await modelOf("competing");
  const { id, subjects, causes, validation } = await model.accuracy(when);
  const direct = await model.survival(atRisk, { from: 2, times: 7 });
  expect([subjects, validation]).toEqual([direct.id.length, "in sample"]);
  for (const { cause, risk, overall } of causes) {
    expect([...risk]).toEqual(id.map((each) => direct[`risk_${cause}`][direct.id.indexOf(each)]));
    expect(overall.events).toBe(
      pbc.filter(({ day, years, status }) => !day && years > 2 && years <= 7 && `${status}` === cause).length,
    );
  }
  expect((await model.accuracy({ ...when, data: pbc.toReversed() })).causes).toEqual(causes);
});

test("cross-validation predicts each subject from a fit without its fold", async () => {
  const model = await modelOf("single");
  const { id, causes } = await model.accuracy({ ...when, folds: 3, threads: 1 });
  const folds = dealFolds(model.fit.design, 3);
  const isHeld = (row) => folds.get(`${row.id}`) === 1;
  const without = await fitJoint(
    pbc.filter((row) => !isHeld(row)),
    OPTIONS.single,
  );
  const direct = await without.survival(atRisk.filter(isHeld), { from: 2, times: 7 });
  expect(direct.id.length).toBeGreaterThan(80);
  for (const [i, each] of direct.id.entries()) expect(causes[0].risk[id.indexOf(each)]).toBeCloseTo(direct.risk[i], 3);
});

test("the result does not depend on the number of threads", async () => {
  const model = await built.fitJoint(pbc, OPTIONS.competing);
  let answers = 0;
  process.on("worker", (worker) => worker.on("message", () => answers++));
  const [one, three] = [
    await model.accuracy({ ...when, folds: 8, threads: 1 }),
    await model.accuracy({ ...when, folds: 8, threads: 3 }),
  ];
  expect(three).toEqual(one);
  expect(answers).toBeGreaterThanOrEqual(8);
});

test("with delayed entry, those who enter after the landmark are left out, and a right model is calibrated", async () => {
  const data = await readTable(dataFile("sim-joint-entry"));
  const model = await fitJoint(data, {
    formula: "y ~ year * arm + (year | id)",
    event: "Surv(entry, stop, dead) ~ arm + age",
    time: "year",
    baseline: "weibull",
  });
  const { subjects, causes } = await model.accuracy({ landmark: 2, horizon: 5 });
  const { entry, stop } = model.fit.design;
  expect(subjects).toBe(stop.filter((time, i) => time > 2 && entry[i] <= 2).length);
  const { predicted, lower, upper } = causes[0].overall;
  expect(lower < predicted && predicted < upper).toBe(true);
});

test.each([
  [{ landmark: 5, horizon: 2 }, /must come after the landmark/],
  [{ landmark: 2, horizon: 30 }, /No subject is followed to the horizon/],
  [{ landmark: 20, horizon: 30 }, /No subject .* at risk/],
  [{ ...when, folds: 400 }, /more than the 312 subjects/],
  [{ ...when, folds: 5, data: pbc.slice(0, 2) }, /Choose one/],
])("%j is refused", async (options, message) => {
  await expect((await modelOf("single")).accuracy(options)).rejects.toThrow(message);
});
