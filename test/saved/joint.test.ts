import { describe, expect, test } from "vitest";
import { fitJoint, loadModel } from "../../src/index.js";
import { MODEL_OPTIONS } from "../../src/options/model-specs.js";
import { unseal } from "../../src/saved/envelope.js";
import { jointFile } from "../../src/saved/joint.js";
import { jointOptions } from "../../src/saved/options.js";
import { modelOf, OPTIONS, patient, pbc } from "../prognosis/models.js";
import { expectSafe, mutations } from "./damage.js";

const ahead = { from: 3.5, times: [4, 6, 20] };
const rows = pbc.slice(0, 12);

describe.each(Object.keys(OPTIONS))("%s", (name) => {
  const saved = modelOf(name).then((model) => model.save({ effects: true }));
  const marker = [OPTIONS[name].formula].flat().length;

  test("a loaded model is the original, bit for bit", async () => {
    const [model, text] = [await modelOf(name), await saved];
    const loaded = loadModel(text);
    expect(jointFile().read(unseal(text), "").model.coding).toEqual(model.fit.design.coding);
    expect([loaded.kind, loaded.options]).toEqual(["joint", OPTIONS[name]]);
    for (const [method, ...args] of [
      ["statistics"],
      ["parameters"],
      ["survival", patient, ahead],
      ["markerPath", patient, ahead],
      ["riskHistory", patient, { window: 2 }],
      ...["conditional", "marginal", "zero"].map((target) => ["predict", rows, { target, marker }]),
    ]) {
      expect(await loaded[method](...args)).toEqual(await model[method](...args));
    }
  });

  test("damage behind a valid checksum gives a result or an InputError", async () => {
    const plain = await (await modelOf(name)).save();
    let loads = 0;
    for (const [change, damaged] of [...mutations(plain, 100), ...mutations(await saved, 10)]) {
      await expectSafe(change, async () => {
        const loaded = loadModel(damaged);
        loads++;
        loaded.parameters();
        await expectSafe(change, () => loaded.survival(patient, ahead));
        await expectSafe(change, () => loaded.markerPath(patient, ahead));
        for (const target of ["marginal", "conditional"]) await loaded.predict(rows, { target, marker });
      });
    }
    expect(loads).toBeGreaterThan(10);
  });
});

test("neither ids nor the events table reach the file", async () => {
  const visits = pbc.map(({ id, year, bili }) => ({ id: `secret-${id}`, year, bili }));
  const events = pbc.filter(({ day }) => !day).map((row) => ({ ...row, id: `secret-${row.id}` }));
  const text = await (await fitJoint(visits, { ...OPTIONS.single, events })).save();
  expect(text).not.toMatch(/secret/);
  expect(events.filter(({ age }) => text.includes(String(age)))).toEqual([]);
});

test("the format has a place for every option but the tables", () => {
  const all = Object.fromEntries(MODEL_OPTIONS.joint.map(({ name }) => [name, name === "knots" ? [] : ""]));
  expect([...Object.keys(jointOptions().write(all)), "events", "episodes"].sort()).toEqual(Object.keys(all).sort());
});
