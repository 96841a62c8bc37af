import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadModel } from "../../src/api/saved.js";
import { saveMixed } from "../../src/api/saved-write.js";
import { fitMixed, fromParameters, readTable } from "../../src/index.js";
import { MODEL_OPTIONS } from "../../src/options/model-specs.js";
import { seal, unseal } from "../../src/saved/envelope.js";
import { real } from "../../src/saved/field.js";
import { mixedFile } from "../../src/saved/mixed.js";
import { mixedOptions } from "../../src/saved/options.js";
import { dataFile } from "../support/data.js";
import { expectSafe, mutations } from "./damage.js";

const CASES = [
  [
    "sleepstudy",
    {
      formula: "Reaction ~ ns(Days, 3) + (Days | Subject)",
      variance: "~ Days",
      correlation: "ar1(Days)",
      time: "Days",
    },
  ],
  ["sleepstudy", { formula: "Reaction ~ poly(Days, 2) + I(2 * Days) + bs(Days, 4) + (scale(Days) || Subject)" }],
  ["dyestuff2", { formula: "Yield ~ 1 + (1 | Batch)" }],
  [
    "cbpp",
    {
      formula: "cbind(incidence, size - incidence) ~ factor(period) + (1 | herd)",
      family: "binomial",
      link: "cloglog",
      reference: { period: "2" },
    },
  ],
  ["toenail", { formula: "outcome ~ treatment * ifelse(time > 3, 3, time) + (1 | patientID)", family: "binomial" }],
  [
    "salamanders",
    {
      formula: 'count ~ I(spp == "GP") + mined + offset(cover / 10) + (1 | site)',
      family: "negbin",
      zero: "~ mined",
      zeroModel: "hurdle",
    },
  ],
];

const fitOf = async (file, options) => {
  const data = await readTable(dataFile(file));
  return { data, model: await fitMixed(data, options) };
};

describe.each(CASES)("%s, %j", (file, options) => {
  const fitted = fitOf(file, options);

  test("a loaded model is the original, bit for bit", async () => {
    const { data, model } = await fitted;
    const text = await saveMixed(model.fit, { effects: true });
    expect(mixedFile().read(unseal(text), "").model.coding).toEqual(model.fit.design.coding);
    for (const loaded of [loadModel(text), loadModel(JSON.parse(text))]) {
      expect(loaded.kind).toBe("mixed");
      expect(loaded.options).toEqual(options);
      expect(loaded.statistics()).toEqual(model.statistics());
      expect(loaded.parameters({ level: 0.9 })).toEqual(model.parameters({ level: 0.9 }));
      for (const target of ["conditional", "marginal", "zero"])
        expect(await loaded.predict(data, { target })).toEqual(await model.predict(data, { target }));
    }
  });

  test("damage behind a valid checksum gives a result or an InputError", async () => {
    const { model } = await fitted;
    const rows = await readTable(new Blob([readFileSync(dataFile(file), "utf8").split("\n", 4).join("\n")]));
    const text = await saveMixed(model.fit, { effects: true });
    let loads = 0;
    for (const [change, damaged] of mutations(text, 150)) {
      await expectSafe(change, async () => {
        const loaded = loadModel(damaged);
        loads++;
        loaded.parameters();
        for (const target of ["marginal", "conditional"]) await loaded.predict(rows, { target });
      });
    }
    expect(loads).toBeGreaterThan(10);
  });
});

const patients = Array.from({ length: 60 }, (_, i) => ({
  id: `secret-${i % 12}`,
  x: 7.654321 + (i % 7),
  y: 1234.56789 + Math.sin(i) + (i % 12),
}));

test("ids and effects are left out unless asked for", async () => {
  const { fit } = await fitMixed(patients, { formula: "y ~ x + (1 | id)" });
  const text = await saveMixed(fit);
  expect(text).not.toMatch(/secret/);
  for (const { x, y } of patients) for (const value of [x, y]) expect(text).not.toContain(String(value));
  await expect(loadModel(text).predict(patients, { target: "conditional" })).rejects.toThrow(/option effects/);
  expect(await saveMixed(fit, { effects: true })).toMatch(/secret-11/);
  for (const options of ["model.json", { effects: "no" }, { effect: true }])
    await expect(saveMixed(fit, options)).rejects.toThrow(/one option/);
});

test.each([
  { formula: "y ~ id + (0 + x | id)" },
  { formula: 'y ~ I(id == "secret-3") + (1 | id)' },
  { formula: "exp(y / 10) ~ x + (1 | id)", family: "gamma", dispersion: '~ I(id == "secret-3")' },
])("ids in the terms of %j", async (options) => {
  const { fit } = await fitMixed(patients, options);
  await expect(saveMixed(fit)).rejects.toThrow(/holds ids from the grouping column id/);
  expect(loadModel(await saveMixed(fit, { effects: true })).kind).toBe("mixed");
});

test("a model from given parameters keeps its lack of standard errors", async () => {
  const options = { formula: "y ~ x + (1 | id)" };
  const parameters = (await fitMixed(patients, options)).parameters();
  const model = await fromParameters(patients.slice(0, 1), { ...options, parameters });
  const [loaded, target] = [loadModel(await saveMixed(model.fit)), "marginal"];
  expect(await loaded.predict(patients, { target })).toEqual(await model.predict(patients, { target }));
});

test("every number survives JSON", () => {
  for (const value of [Number.NaN, Infinity, -Infinity, -0, 0, 5e-324, 0.1 + 0.2, Number.MAX_VALUE])
    expect(real().read(JSON.parse(JSON.stringify(real().write(value))), "")).toBe(value);
});

test("the format has a place for every option", () => {
  const all = Object.fromEntries(MODEL_OPTIONS.mixed.map(({ name }) => [name, ""]));
  expect(Object.keys(mixedOptions().write(all)).sort()).toEqual(Object.keys(all).sort());
});

test("a file that is foreign, newer, cut short or edited is refused by name", async () => {
  const text = await saveMixed((await fitMixed(patients, { formula: "y ~ x + (1 | id)" })).fit);
  const json = JSON.parse(text);
  const { checksum: _, ...contents } = json;
  const deep = `{"format":"mixlens model","version":1,"x":${"[".repeat(1e5)}${"]".repeat(1e5)}}`;
  for (const [saved, message] of [
    ["", /empty/],
    ["model.json", /contents, not its name/],
    [Promise.resolve(text), /await/],
    [null, /takes the text/],
    ['{"statistics": {}}', /not a saved mixlens model/],
    [{ ...json, version: 3 }, /version 3, from a newer mixlens/],
    [text.slice(0, 500), /cut short/],
    [text.replace(/"fixed":\[1/, '"fixed":[2'), /changed after it was saved/],
    [deep, /nested too deeply/],
    [seal({ ...contents, estimates: { ...json.estimates, fixed: [1] } }), /estimates.fixed must have 2 entries, not 1/],
  ]) {
    expect(() => loadModel(saved)).toThrow(
      expect.objectContaining({ name: "InputError", message: expect.stringMatching(message) }),
    );
  }
  const reordered = JSON.stringify(Object.fromEntries(Object.entries(json).reverse()), null, 4);
  expect(loadModel(`\uFEFF${reordered.replaceAll("\n", "\r\n")}`).statistics()).toEqual(loadModel(text).statistics());
});
