import { describe, expect, test } from "vitest";
import { fitJoint, fitMixed, loadModel } from "../../src/index.js";
import { buildDesign } from "../../src/model/coding/build.js";
import { buildJointDesign } from "../../src/model/joint/coding/build.js";
import { modelMatrix } from "../../src/saved/model-matrix.js";
import { toTable } from "../../src/table/convert.js";

const noise = (i) => Math.sin(i * i);
const rows = Array.from({ length: 160 }, (_, i) => {
  const id = 1 + (i >> 3);
  const x = noise(i + 1000) + noise(id);
  return {
    id,
    x,
    y: 1 + x + noise(id + 50) + noise(i),
    a: "pqr"[Math.floor(1.5 * (1 + noise(i + 300)))],
    b: "uv"[Number(noise(i + 600) > 0.2)],
    week: `Week ${4 * (1 + (i % 4))}`,
    gappy: i % 5 === 0 ? null : noise(i + 70),
    flag: i % 3 === 0 ? "" : "Y",
  };
});
const table = toTable(rows);
const namesOf = (formula, options = {}) => buildDesign(table, { formula, ...options }).coding.fixed.names.slice(1);
const expectSame = (actual, expected, digits = 6) =>
  expect([...actual]).toEqual(Array.from(expected, (value) => expect.closeTo(value, digits)));
const meansOf = async (model, data) => (await model.predict(data, { target: "marginal" })).estimate;

describe("contrasts", () => {
  test.each([
    ["a + b", "sum", ["a1", "a2", "b1"]],
    ["a + b", { A: "poly" }, ["a.L", "a.Q", "bv"]],
    ["ordered(a) + C(b, treatment)", "helmert", ["ordered(a).L", "ordered(a).Q", "C(b, treatment)v"]],
    ["ordered(a)", { a: "treatment" }, ["ordered(a)q", "ordered(a)r"]],
  ])("%s with %j", (terms, contrasts, names) =>
    expect(namesOf(`y ~ ${terms} + (1 | id)`, { contrasts })).toEqual(names),
  );

  test.each([
    ["a", { contrasts: { x: "sum" } }, "not a factor"],
    ["a", { contrasts: { a: "deviation" } }, "The kinds are"],
    ["C(a, sum)", { contrasts: { a: "poly" } }, "asks for sum"],
    ["C(a, SAS)", {}, "relevel"],
    ["ordered(a)", { reference: { a: "q" } }, "no reference level"],
    ["ordered(week)", {}, 'levels = c("Week 4", "Week 8", "Week 12", "Week 16")'],
  ])("%s with %j is refused", (terms, options, words) =>
    expect(() => namesOf(`y ~ ${terms} + (1 | id)`, options)).toThrow(words),
  );

  test.each(["sum", "helmert", "poly", { a: "sum" }])("%j changes no mean or test, and is saved", async (contrasts) => {
    const formula = "y ~ a * b * x + (1 | id)";
    const [plain, coded] = [await fitMixed(rows, { formula }), await fitMixed(rows, { formula, contrasts })];
    for (const type of [2, 3]) {
      const statistics = async (model) => (await model.termTests({ type })).map(({ statistic }) => statistic);
      expectSame(await statistics(coded), await statistics(plain), 3);
    }
    const few = rows.slice(0, 2);
    expectSame(await meansOf(await loadModel(await coded.save()), few), await meansOf(plain, few));
  });
});

describe("functions", () => {
  test("a number in relevel() is a position, and a text is a level", () => {
    expect(
      buildDesign(table, { formula: "y ~ relevel(factor(id + 1), 2) + (1 | b)" }).coding.fixed.inputs[0].levels[0],
    ).toBe("3");
    expect(
      buildDesign(table, { formula: "y ~ relevel(factor(id + 1), '2') + (1 | b)" }).coding.fixed.inputs[0].levels[0],
    ).toBe("2");
    expect(() => namesOf("y ~ relevel(a, 4) + (1 | id)")).toThrow("put it in quotes");
  });

  test.each([
    ["ifelse", (inner) => `ifelse(${inner}, x > 0, x > 1)`],
    ["%in%", (inner) => `(${inner} %in% c(1, 2))`],
  ])("%s nested 22 deep is saved in linear space", (_, wrap) => {
    const size = (depth) => {
      const term = Array.from({ length: depth }).reduce(wrap, "(x > 0)");
      const { fixed } = buildDesign(table, { formula: `y ~ I(${term}) + (1 | id)` }).coding;
      return JSON.stringify(modelMatrix().write(fixed)).length;
    };
    expect(size(22)).toBeLessThan(2 * size(11));
  });

  test("the comparison that a refused response suggests is accepted", () => {
    const build = (response) => buildDesign(table, { formula: `${response} ~ x + (1 | id)`, family: "binomial" });
    expect(() => build("factor(a)")).toThrow('I(factor(a) == "r")');
    expect([...build('I(factor(a) == "r")').y]).toEqual(rows.map(({ a }) => Number(a === "r")));
  });

  test("ave() keeps a known cluster's mean, and takes a new cluster's from its rows", async () => {
    const model = await fitMixed(rows, { formula: "y ~ 0 + ave(x, id) + (1 | id)" });
    const slope = model.parameters()[0].estimate;
    const first = rows.slice(0, 8).reduce((total, { x }) => total + x / 8, 0);
    const later = { id: [1, 99, 99], x: [50, 1, 2] };
    const saved = await loadModel(await model.save({ effects: true }));
    for (const each of [model, saved])
      expectSame(await meansOf(each, later), [first * slope, 1.5 * slope, 1.5 * slope]);
    await expect(model.save()).rejects.toThrow("holds ids");
  });

  test("a term that provides for a missing value keeps its rows", async () => {
    const model = await fitMixed(rows, { formula: "y ~ is.na(gappy) + ifelse(is.na(gappy), 0, gappy) + (1 | id)" });
    const filled = rows.map((row) => ({ ...row, lacks: row.gappy === null, gappy: row.gappy ?? 0 }));
    const byHand = await fitMixed(filled, { formula: "y ~ lacks + gappy + (1 | id)" });
    expectSame(await meansOf(model, rows), await meansOf(byHand, filled));
    expect(buildDesign(table, { formula: "y ~ is.na(gappy) + gappy + (1 | id)" }).rows.length).toBe(128);
  });

  test("value labels keep their order, and count as their codes", () => {
    const codes = Int32Array.from(rows, (_, i) => i % 3);
    const dose = {
      kind: "text",
      name: "dose",
      codes,
      levels: ["none", "low", "high"],
      declared: true,
      numbers: [0, 5, 20],
    };
    const labelled = { ...table, columns: new Map([...table.columns, ["dose", dose]]) };
    const build = (terms) => buildDesign(labelled, { formula: `y ~ 0 + ${terms} + (1 | id)` });
    expect(build("dose").coding.fixed.names).toEqual(["dosenone", "doselow", "dosehigh"]);
    const { values } = build('I(dose + 100 * (dose == 5) + 1000 * (dose == "high"))').fixed;
    expect([...values.subarray(0, 3)]).toEqual([0, 105, 1020]);
  });

  test.each([
    ["logit(x)", "Write qlogis(x)"],
    ["rond(x)", "Did you mean round?"],
    ["rms::rcs(x, 3)", "no function rms::rcs"],
    ["max(x, 0)", "pmax"],
    ["cut(x, c(0, 1, 9))", "has no interval for the value in row"],
    ["ave(x, id, FUN = mode)", "FUN is one of"],
    ["ifelse(x > 0, x, NA)", "is.na"],
    ["I(2 * factor(a))", "gives categories"],
  ])("%s is refused", (term, words) => expect(() => namesOf(`y ~ ${term} + (1 | id)`)).toThrow(words));
});

describe("subset", () => {
  const formula = "y ~ a + gappy + (1 | id)";

  test.each([
    ['a != "p" & flag == "Y"', ({ a, flag }) => a !== "p" && flag === "Y"],
    ['flag == ""', ({ flag }) => flag === ""],
    ['!(flag %in% "Y") | x > 1', ({ flag, x }) => flag !== "Y" || x > 1],
    ["gappy > 0 || id <= 3", ({ gappy, id }) => gappy > 0 || id <= 3],
    [
      "!is.na(gappy) && gappy < max(gappy)",
      ({ gappy }) => gappy !== null && gappy < Math.max(...rows.map((row) => row.gappy)),
    ],
  ])("%s gives the fit of the filtered rows, with their own numbers", async (subset, keeps) => {
    const model = await fitMixed(rows, { formula, subset });
    const kept = rows.filter(keeps);
    const filtered = await fitMixed(kept, { formula });
    expect(model.parameters()).toEqual(filtered.parameters());
    expect(model.statistics()).toEqual({ ...filtered.statistics(), excluded: rows.length - kept.length });
    const numbers = rows.flatMap((row, i) => (keeps(row) && row.gappy !== null ? [i + 1] : []));
    expect([...(await model.observations()).row]).toEqual(numbers);
  });

  test("the report and the saved model tell of it", async () => {
    const model = await fitMixed(rows, { formula, subset: "id > 2" });
    expect(await model.report()).toContain("which left out 16 rows");
    expect((await loadModel(await model.save())).statistics()).toMatchObject({ excluded: 16, dropped: 28 });
  });

  test.each([
    ["id", "TRUE or FALSE"],
    ["id > 99", "No row meets"],
    ['a = "p"', "Write =="],
    ['a == "P"', 'In the option subset: Column a never holds "P"'],
  ])("%s is refused", (subset, words) => expect(() => buildDesign(table, { formula, subset })).toThrow(words));

  describe("in a joint model", () => {
    const visits = rows.map((row, i) => ({ ...row, t: (i % 8) / 8 }));
    const events = Array.from({ length: 24 }, (_, i) => ({
      id: i + 1,
      stop: 2 + noise(i),
      status: Number(i % 5 > 0),
      site: "ew"[i % 2],
    }));
    const options = { formula: "y ~ t + (1 | id)", event: "Surv(stop, status) ~ 1", time: "t", baseline: "weibull" };
    const build = (subset, listed = events) =>
      buildJointDesign(toTable(visits), { ...options, subset }, { events: toTable(listed) });

    test("a column of the events table chooses subjects, also those without visits", () => {
      const { ids, excluded, markers } = build('site == "e"');
      expect(ids).toEqual(events.filter(({ site }) => site === "e").map(({ id }) => String(id)));
      expect(excluded).toEqual({ rows: 80, subjects: 12 });
      expect(markers[0].dropped.missing).toBe(0);
    });

    test("a subject that is left out needs no event", () => {
      expect(build("id > 1", events.slice(1)).excluded).toEqual({ rows: 8, subjects: 1 });
    });

    test("the fit and its subjects are those of the filtered tables", async () => {
      const model = await fitJoint(visits, { ...options, events, subset: 'flag == "Y" & id != 3' });
      const filtered = await fitJoint(
        visits.filter(({ flag, id }) => flag === "Y" && id !== 3),
        { ...options, events: events.filter(({ id }) => id !== 3 && id <= 20) },
      );
      expect(model.statistics()).toEqual({ ...filtered.statistics(), excluded: 60, excludedSubjects: 5 });
      const risks = (each, data) => each.survival(data, { from: 1, times: [2] });
      const first = visits.slice(0, 8);
      await expect(model.save()).rejects.toThrow("subset holds ids");
      expect(await risks(await loadModel(await model.save({ effects: true })), first)).toEqual(
        await risks(model, first),
      );
      expect(await risks(model, first)).toEqual(
        await risks(
          filtered,
          first.filter(({ flag }) => flag === "Y"),
        ),
      );
    });
  });
});
