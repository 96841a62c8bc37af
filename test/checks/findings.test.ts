import { describe, expect, test } from "vitest";
import { fitJoint, fitMixed, fromParameters, readTable } from "../../src/index.js";
import { cohort, crossed, panel } from "../../study/data.mjs";
import { drawsFor, logistic } from "../../study/draws.mjs";

const formula = "y ~ time + x + arm + (1 | id)";
const joint = { formula: "y ~ time + (time | id)", event: "Surv(stop, status) ~ arm + age", time: "time" };
const normal = ({ eta, b0, noise }) => eta + b0 + noise;
const rate = ({ eta, b0 }) => Math.exp(1 + eta + 0.5 * b0);
const rowsOf = (respond, settings = () => ({}), clusters = 100) => {
  const draw = drawsFor("findings", 1);
  return panel(draw, clusters, (row) => respond(row, draw), settings(draw));
};
const subjects = (settings, count = 200) => cohort(drawsFor("findings", 1), count, settings);
const diagnose = async (data, options, settings?) =>
  (await (options.event ? fitJoint : fitMixed)(data, options)).diagnose({ timeLimit: 1000, ...settings });
const flagsOf = ({ findings }) => findings.filter(({ flagged }) => flagged);

describe("a clear fault is named first, and its fix clears it", () => {
  const poisson = { formula, family: "poisson" };
  const trials = { formula: "cbind(y, 20 - y) ~ time + x + arm + (1 | id)", family: "binomial" };
  test.each([
    ["nonlinearity", "x", { formula }, () => rowsOf((row) => normal(row) + 2 * Math.sin(2 * row.x))],
    ["nonlinearity", "x", poisson, () => rowsOf((row, draw) => draw.poisson(rate(row) * Math.exp(-0.3 * row.x ** 2)))],
    [
      "link",
      undefined,
      trials,
      () => rowsOf(({ eta, b0 }, draw) => draw.binomial(20, -Math.expm1(-Math.exp(1.5 * eta + 0.5 * b0)))),
    ],
    ["variance", "arm", { formula }, () => rowsOf((row) => normal(row) + row.noise * row.arm)],
    [
      "variance",
      "fitted",
      { formula },
      () => rowsOf(({ eta, b0, noise }) => (10 + 2 * eta + 2 * b0) * (1 + 0.1 * noise)),
    ],
    ["dispersion", undefined, poisson, () => rowsOf((row, draw) => draw.negbin(rate(row), 2))],
    ["dispersion", undefined, trials, () => rowsOf((row, draw) => draw.binomial(20, logistic(0.7 * normal(row))))],
    ["zeros", undefined, poisson, () => rowsOf((row, draw) => (draw.uniform() < 0.3 ? 0 : draw.poisson(rate(row))))],
    ["random-slope", "time", { formula }, () => rowsOf((row) => normal(row) + 0.5 * row.b1 * row.time)],
    [
      "random-slope",
      "x",
      { formula: "y ~ time + x + arm + w + (1 | id) + (1 | item)" },
      () => crossed(drawsFor("findings", 1), 100, (row) => normal(row) + 0.6 * row.b1 * row.x),
    ],
    ["cluster-confounding", "x", { formula }, () => rowsOf(normal, () => ({ tie: 0.8 }))],
    ["interaction", "x:arm", { formula }, () => rowsOf((row) => normal(row) + 0.7 * row.x * row.arm)],
    ["serial-correlation", "time", { formula }, () => rowsOf(normal, () => ({ phi: 0.6 }))],
    ["nonlinearity", "time", joint, () => subjects({ bend: (time) => 0.04 * time * time })],
    ["nonlinearity", "age", joint, () => subjects({ extra: ({ age }) => 0.5 * age * age - 0.5 })],
    [
      "baseline",
      undefined,
      { ...joint, baseline: "piecewise", knots: [4] },
      () => subjects({ extra: ({ time }) => 0.5 * (time - 3) }),
    ],
    [
      "proportional-hazards",
      "arm",
      joint,
      () => subjects({ extra: ({ time, arm }) => 0.6 * (arm - 0.5) * (time - 3) }),
    ],
    ["association", "slope", joint, () => subjects({ extra: ({ slope }) => 7 * (slope - 0.15) - 0.5 }, 400)],
  ])("%s in %s", async (check, term, options, make) => {
    const data = make();
    const [first] = (await diagnose(data, options)).findings;
    expect([first.check, first.term, first.flagged]).toEqual([check, term, true]);
    expect(first.effect.negligible).toBe(false);
    expect(first.command).toMatch(/^mixlens (fit|joint) DATA.csv --formula /);
    for (const mended of [first.fix, { ...options, ...first.fix }]) {
      const left = flagsOf(await diagnose(data, mended));
      expect(left.filter((finding) => finding.check === check && finding.term === term)).toEqual([]);
    }
  });
});

describe("a fault that no option mends is named first, with advice", () => {
  test.each([
    ["error-distribution", { formula }, () => rowsOf(({ eta, b0 }, draw) => eta + b0 + draw.student(3))],
    [
      "error-distribution",
      { formula, family: "gamma" },
      () => rowsOf((row, draw) => rate(row) * Math.exp(0.5 * draw.student(4))),
    ],
    [
      "effects-distribution",
      { formula },
      () => rowsOf(normal, (draw) => ({ effect: (id) => 0.3 * draw.normal() + (id % 4 < 2 ? 2 : -2) })),
    ],
    [
      "dispersion",
      { formula, family: "poisson" },
      () => rowsOf(({ eta, b0 }, draw) => draw.binomial(6, logistic(eta + 0.5 * b0))),
    ],
  ])("%s", async (check, options, make) => {
    const [first] = (await diagnose(make(), options)).findings;
    expect([first.check, first.flagged, first.fix]).toEqual([check, true, undefined]);
    expect(first.advice).toMatch(/\.$/);
  });

  test("outliers are listed by their row in the data, or by id", async () => {
    const wild = rowsOf((row) => normal(row) + (row.time === 2 && row.id % 50 === 7 ? 9 : 0));
    wild[0].x = null;
    const [rows] = (await diagnose(wild, { formula })).findings;
    expect([rows.check, rows.rows.toSorted((a, b) => a - b)]).toEqual(["outliers", [7 * 6 + 3, 57 * 6 + 3]]);
    const [cluster] = (
      await diagnose(
        rowsOf((row) => normal(row) + (row.id === 9 ? 9 : 0)),
        { formula },
      )
    ).findings;
    expect([cluster.check, cluster.clusters]).toEqual(["outliers", ["9"]]);
  });
});

test("effect sizes are in the user's units", async () => {
  const rows = rowsOf((row) => 100 * (normal(row) + 0.5 * row.b1 * row.time)).map((row) => ({
    ...row,
    time: 7 * row.time,
  }));
  const { findings } = await diagnose(rows, { formula });
  expect(findings[0].effect.value / (50 / 7)).toBeCloseTo(1, 0.5);
  const cleared = findings.findIndex(({ check }) => check === "serial-correlation");
  expect([findings[cleared].clearedBy, findings[0].clears.includes(cleared)]).toEqual([0, true]);
});

test("a slope that follows the intercept has its size, also where no refit is made", async () => {
  const rows = rowsOf((row) => normal(row) + 0.03 * row.b0 * row.x, undefined, 10_000);
  const [{ check, term, effect }] = (await diagnose(rows, { formula })).findings;
  expect([check, term, effect.negligible]).toEqual(["random-slope", "x", true]);
  expect(effect.value).toBeGreaterThan(0.02);
});

test("with very many rows, a tiny fault is flagged and called too small to matter", async () => {
  const [first] = (
    await diagnose(
      rowsOf((row) => normal(row) + 0.022 * row.x ** 2, undefined, 10_000),
      { formula },
    )
  ).findings;
  expect([first.check, first.flagged, first.effect.negligible]).toEqual(["nonlinearity", true, true]);
  expect(first.message).toContain("too small to matter");
});

test("neither the seed, the order of the rows nor the units change a p value", async () => {
  const options = { formula: "y ~ time + x + arm + w + (1 | id) + (1 | item)" };
  const rows = crossed(drawsFor("findings", 2), 60, normal);
  const moved = rows.toReversed().map((row) => ({ ...row, y: 1e4 * row.y + 1e6, x: row.x / 1000 + 2020 }));
  const [before, after] = [await diagnose(rows, options), await diagnose(moved, { ...options, seed: 99 })];
  expect(after.findings.length).toBe(before.findings.length);
  for (const [k, { p }] of before.findings.entries()) expect(after.findings[k].p).toBeCloseTo(p, 3);
});

test("a joint fix runs as it is when the events are a table of their own", async () => {
  const rows = subjects({ phi: 0.6 }, 100);
  const visits = rows.map(({ id, time, y }) => ({ id, time, y }));
  const events = rows
    .filter(({ time }) => time === 0)
    .map(({ id, arm, age, stop, status }) => ({ id, arm, age, stop, status }));
  const [first] = (await diagnose(visits, { ...joint, events }, { file: "v.csv", commandOptions: { events: "e.csv" } }))
    .findings;
  expect(first.command).toContain("--events e.csv");
  expect((await fitJoint(visits, first.fix)).parameters().some(({ term }) => term === "phi")).toBe(true);
});

test("a finding names its marker and its cause", async () => {
  const rows = subjects({ rival: 0.1, extra: ({ time, arm }) => 0.8 * (arm - 0.5) * (time - 3) }, 250);
  const options = {
    ...joint,
    formula: ["y ~ time + (1 | id)", "sign ~ time + (1 | id)"],
    family: ["gaussian", "binomial"],
    censored: 0,
  };
  const flags = flagsOf(await diagnose(rows, options));
  expect(flags[0]).toMatchObject({
    check: "random-slope",
    marker: 1,
    fix: { formula: [joint.formula, options.formula[1]] },
  });
  expect(flags.filter(({ check }) => check === "proportional-hazards")).toMatchObject([{ term: "arm", cause: "1" }]);
});

describe("given parameters", () => {
  const rows = rowsOf(normal);
  const given = async (change) => {
    const parameters = (await fitMixed(rows, { formula })).parameters();
    return { formula, parameters: parameters.map((row) => ({ ...row, estimate: change(row) })) };
  };

  test("pass when they are the estimates, and leave influence unknown", async () => {
    const { findings, clusters } = await (
      await fromParameters(rows, await given(({ estimate }) => estimate))
    ).diagnose();
    expect(flagsOf({ findings })).toEqual([]);
    expect(clusters[0].influence.every(Number.isNaN)).toBe(true);
  });

  test("are flagged when the random effects hide a wrong marginal mean", async () => {
    const options = await given(({ term, estimate }) => estimate + +(term === "(Intercept)"));
    const { findings, notes } = await (await fromParameters(rows, options)).diagnose();
    expect(findings[0]).toMatchObject({ flagged: true, target: "marginal" });
    expect(notes.join()).toContain("hide a miscalibration of the marginal mean");
    expect(flagsOf(await diagnose(rows, { ...options, ...findings[0].fix }))).toEqual([]);
  });

  test("on one row give a note, and no finding", async () => {
    const { findings, notRun } = await (
      await fromParameters(rows.slice(0, 1), await given(({ estimate }) => estimate))
    ).diagnose();
    expect([findings, notRun[0].reason]).toEqual([[], "y has too few rows"]);
  });
});

test("a misspelt option is refused", async () => {
  const model = await fitMixed(rowsOf(normal), { formula });
  await expect(model.diagnose({ flie: "a.csv" })).rejects.toThrow('There is no option "flie"');
});

test("an abort stops the diagnosis", async () => {
  const model = await fitMixed(rowsOf(normal), { formula });
  const controller = new AbortController();
  const running = model.diagnose({ signal: controller.signal, onProgress: () => controller.abort() });
  await expect(running).rejects.toMatchObject({ name: "AbortError" });
});

describe("real data", () => {
  test("toenail's random intercept is flagged for its dependence over time", async () => {
    const data = await readTable("data/toenail.csv");
    const model = await fitMixed(data, { formula: "outcome ~ treatment * time + (1 | patientID)", family: "binomial" });
    const [slope, serial] = (await model.diagnose()).findings;
    expect(slope).toMatchObject({ check: "random-slope", term: "time", flagged: true });
    expect(serial).toMatchObject({ check: "serial-correlation", term: "time", flagged: true });
    expect(serial.message).toContain("change state 140 times");

    const ids = data.columns.get("patientID").values;
    let changes = 0;
    for (let seed = 1; seed <= 1000; seed++) {
      const { response } = await model.simulate({ seed });
      changes += response.filter((y, j) => ids[j] === ids[j - 1] && y !== response[j - 1]).length / 1000;
    }
    expect(changes).toBeGreaterThan(170);
    expect(Math.abs(140 / serial.effect.value - changes)).toBeLessThan(2);
  });

  const marker = "log(bili) ~ I(day/365.25) + (I(day/365.25) | id)";
  test.each([[{}], [{ event: "Surv(futime, status == 2) ~ factor(trt) + age", time: "day" }]])(
    "PBC bilirubin is flagged for serial correlation: %j",
    async (options) => {
      const flags = flagsOf(await diagnose(await readTable("data/pbcseq.csv"), { formula: marker, ...options }));
      expect(flags.find(({ check }) => check === "serial-correlation").fix.correlation).toBe("car1(day)");
    },
  );
});
