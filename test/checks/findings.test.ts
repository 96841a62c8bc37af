import { describe, expect, test } from "vitest";
import { assess } from "../../src/checks/assessment.js";
import { examine } from "../../src/checks/examination.js";
import { TimeLimit } from "../../src/checks/time-limit.js";
import { fitJoint, fitMixed, fromParameters, readTable } from "../../src/index.js";
import { crossed, rated } from "../../study/data.mjs";
import { drawsFor, logistic } from "../../study/draws.mjs";
import { level } from "../../study/models.mjs";
import { diagnose, flagsOf, formula, joint, normal, PATIENT, rate, rowsOf, subjects } from "./support.js";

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
    ["association", "value:arm", joint, () => subjects({ extra: ({ value, arm }) => (arm - 0.5) * value })],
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

describe("each kind of fault gets the model that mends it", () => {
  const poisson = { formula, family: "poisson" };
  const [negbin, inflated] = [
    { formula, family: "negbin" },
    { ...poisson, zero: "~ 1" },
  ];
  const twoGroups = (draw) => ({ effect: (id) => 0.3 * draw.normal() + (id % 4 < 2 ? 2 : -2) });
  test.each([
    ["error-distribution", { formula }, { family: "student" }, ({ eta, b0 }, draw) => eta + b0 + draw.student(3)],
    [
      "error-distribution",
      { formula },
      { formula: `log(y)${formula.slice(1)}` },
      (row) => Math.exp(0.2 * row.eta + 0.1 * row.b0 + 0.4 * row.noise),
    ],
    [
      "cluster-variance",
      { formula },
      { variance: "~ 1 + (1 | id)" },
      (row) => row.eta + row.b0 + row.noise * Math.exp(0.5 * row.b1),
    ],
    ["effects-distribution", { formula }, { effectsMixture: 2 }, normal, twoGroups],
    ["response-type", { formula }, { family: "ordinal" }, ({ eta, b0 }, draw) => level(draw, eta + b0)],
    [
      "response-type",
      { formula },
      { formula: `censor(y, lower = -1)${formula.slice(1)}` },
      (row) => Math.max(normal(row), -1),
    ],
    [
      "response-type",
      { formula: `censor(y, -1)${formula.slice(1)}` },
      { formula: `censor(y, -1, upper = 2)${formula.slice(1)}` },
      (row) => Math.min(Math.max(normal(row), -1), 2),
    ],
    ["response-type", { formula }, { family: "binomial" }, (row) => +(normal(row) > 0)],
    ["dispersion", poisson, { family: "compois" }, ({ eta, b0 }, draw) => draw.binomial(6, logistic(eta + 0.5 * b0))],
    ["dispersion", negbin, { family: "negbin1" }, (row, draw) => draw.negbin(2 * rate(row), rate(row))],
    ["dispersion", negbin, { dispersion: "~ arm" }, (row, draw) => draw.negbin(rate(row), row.arm ? 1 : 10)],
    [
      "zero-part",
      inflated,
      { zero: "~ arm" },
      (row, draw) => (draw.uniform() < 0.1 + 0.4 * row.arm ? 0 : draw.poisson(rate(row))),
    ],
    [
      "zero-part",
      inflated,
      { zero: "~ 1 + (1 | id)" },
      (row, draw) => (draw.uniform() < logistic(2 * row.b1 - 1) ? 0 : draw.poisson(2 * rate(row))),
    ],
  ])("%s: %j → %j", async (check, options, fix, respond, settings?) => {
    const [first] = (await diagnose(rowsOf(respond, settings, 80), options)).findings;
    expect(first).toMatchObject({ check, flagged: true, tried: true, fix });
    expect(first.remains).toBeUndefined();
  });

  test("two grouping factors that interact", async () => {
    const options = { formula: "y ~ x + (1 | rater) + (1 | part)" };
    const [first] = (await diagnose(rated(drawsFor("findings", 1), 20, 1), options)).findings;
    expect(first).toMatchObject({
      check: "group-interaction",
      fix: { formula: `${options.formula} + (1 | rater:part)` },
    });
    expect(first.effect.value).toBeCloseTo(1, 0.5);
  });

  test("a covariance that no simple structure has", async () => {
    const rows = rowsOf((row) => row.eta + row.b0 + (row.time % 3 === 1 ? 0.3 * row.noise + row.b1 : row.noise));
    const [first] = (await diagnose(rows, { formula })).findings;
    expect(first).toMatchObject({
      check: "covariance",
      fix: { formula: "y ~ time + x + arm", correlation: "us(time | id)" },
    });
  });

  test("a covariance that is wrong in one entry has that entry named", async () => {
    const rows = rowsOf((row) => row.eta + row.b0 + (row.time % 3 === 1 ? 0.5 * row.noise + 0.87 * row.b1 : row.noise));
    const [first] = (await diagnose(rows, { formula })).findings;
    expect(first.message).toContain("the covariance of time 1 and 4 is most clearly too low");
  });

  test("an offset whose coefficient is not 1 becomes a predictor", async () => {
    const options = { formula: "y ~ time + offset(log(effort)) + (1 | id)", family: "poisson" };
    const counts = (power) =>
      rowsOf(({ time, b0, x }, draw) => draw.poisson(Math.exp(0.2 * time + 0.5 * b0 + 0.5 * power * x))).map((row) => ({
        ...row,
        effort: Math.exp(0.5 * row.x),
      }));
    const [first] = (await diagnose(counts(0.5), options)).findings;
    expect(first).toMatchObject({ check: "offset", fix: { formula: "y ~ time + log(effort) + (1 | id)" } });
    const freed = (await fitMixed(counts(0.5), first.fix)).parameters().find(({ term }) => term === "log(effort)");
    expect([first.remains, first.effect.value]).toEqual([undefined, expect.closeTo(freed.estimate, 1)]);
    const { findings } = await diagnose(counts(1), options);
    expect(findings.find(({ check }) => check === "offset").flagged).toBe(false);
  });

  test("random effects that vary more in one arm get a variance for each", async () => {
    const rows = rowsOf((row) => normal(row) + 1.5 * row.arm * row.b0, undefined, 200);
    const [first] = (await diagnose(rows, { formula })).findings;
    const apart = "(0 + as.numeric(arm == 0) | id) + (0 + as.numeric(arm == 1) | id)";
    expect(first).toMatchObject({
      check: "effects-variance",
      term: "arm",
      fix: { formula: `y ~ time + x + arm + ${apart}` },
    });
    expect([first.remains, first.effect.value]).toEqual([undefined, expect.closeTo(2.5, 0)]);
  });

  test("so do random slopes that vary more at one level of a factor", async () => {
    const respond = (row) => normal(row) + (row.id % 3 ? 0.3 : 1) * row.b1 * row.time;
    const rows = rowsOf(respond, undefined, 240).map((row) => ({ ...row, site: "abc"[row.id % 3] }));
    const [first] = (await diagnose(rows, { formula: "y ~ time + x + arm + site + (time | id)" })).findings;
    expect(first).toMatchObject({ check: "effects-variance", term: "site", tried: true });
    expect(first.message).toMatch(/effects of time in id .* where site is a/);
    expect(first.remains).toBeUndefined();
  });

  test("odds that are not proportional are named", async () => {
    const rows = rowsOf(({ eta, b0, arm }, draw) =>
      level(
        draw,
        eta + b0,
        [-1.5, 0, 1.5].map((each) => each * (1 + arm)),
      ),
    );
    const [first] = (await diagnose(rows, { formula, family: "ordinal" })).findings;
    expect(first).toMatchObject({ check: "proportional-odds", term: "arm", flagged: true });
  });

  test("where no model mends a fault, robust errors allow for it and the flag stays", async () => {
    const rows = rowsOf(({ eta, b0 }, draw) => 3 + draw.binomial(4, logistic(eta + b0)));
    const options = { formula: "cbind(y, 10 - y) ~ time + x + arm + (1 | id)", family: "binomial" };
    const flag = flagsOf(await diagnose(rows, options)).find(({ check }) => check === "dispersion");
    expect(flag).toMatchObject({ fix: { se: "robust" }, remains: "flagged" });
    const again = flagsOf(await diagnose(rows, flag.fix)).find(({ check }) => check === "dispersion");
    expect(again.advice).toContain("robust standard errors allow for this");
  });
});

describe("outliers", () => {
  test("outliers are listed by their row in the data, or by id", async () => {
    const wild = rowsOf((row) => normal(row) + (row.time === 2 && row.id % 50 === 7 ? 9 : 0));
    wild[0].x = null;
    const [rows] = (await diagnose(wild, { formula })).findings;
    expect([rows.check, rows.rows.toSorted((a, b) => a - b)]).toEqual(["outliers", [7 * 6 + 3, 57 * 6 + 3]]);
    expect(rows.message).toContain("45 (id 7, time 2)");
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
    const { findings, clusters } = await (await fromParameters(rows, await given(({ estimate }) => estimate))).diagnose(
      PATIENT,
    );
    expect(flagsOf({ findings })).toEqual([]);
    expect(clusters[0].influence.every(Number.isNaN)).toBe(true);
  });

  test("are flagged when the random effects hide a wrong marginal mean", async () => {
    const options = await given(({ term, estimate }) => estimate + +(term === "(Intercept)"));
    const { findings, notes } = await (await fromParameters(rows, options)).diagnose(PATIENT);
    expect(findings[0]).toMatchObject({ check: "given-parameters", flagged: true, target: "marginal" });
    expect(notes.join()).toContain("hide a miscalibration of the marginal mean");
    expect(flagsOf(await diagnose(rows, { ...options, ...findings[0].fix }))).toEqual([]);
  });

  test("from a sum-coded fit are said to be far from the optimum, before any other finding", async () => {
    const data = rowsOf((row) => normal(row) + 3 * row.arm).map((row) => ({ ...row, arm: row.arm ? "b" : "a" }));
    const summed = (await fitMixed(data, { formula, contrasts: "sum" })).parameters();
    const parameters = summed.map((row) => ({ ...row, term: row.term.replace("arm1", "armb") }));
    const [first, ...others] = flagsOf(await (await fromParameters(data, { formula, parameters })).diagnose(PATIENT));
    expect(first.message).toMatch(/far from these data's optimum: armb .* coded in another way/);
    expect(others.filter(({ clearedBy }) => clearedBy !== 0)).toEqual([]);
  });

  test("with a gamma's sigma for its shape are told so", async () => {
    const data = rowsOf((row, draw) => (rate(row) * draw.gamma(9)) / 9);
    const options = { formula, family: "gamma" };
    const parameters = (await fitMixed(data, options))
      .parameters()
      .map((row) => (row.term === "shape" ? { ...row, estimate: row.estimate ** -0.5 } : row));
    const { findings } = await (await fromParameters(data, { ...options, parameters })).diagnose(PATIENT);
    expect(findings[0].message).toContain("shape looks like one over its square root");
  });

  test("on one row give a note, and no finding", async () => {
    const { findings, notRun } = await (
      await fromParameters(rows.slice(0, 1), await given(({ estimate }) => estimate))
    ).diagnose(PATIENT);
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
  /** The flagged tests alone, since these models' fixes are slow to fit. */
  const flaggedTests = async ({ fit }) =>
    (await assess(await examine(fit), new TimeLimit(PATIENT.timeLimit, {}))).flagged;

  test("toenail's random intercept is flagged for its dependence over time", async () => {
    const data = await readTable("data/toenail.csv");
    const model = await fitMixed(data, { formula: "outcome ~ treatment * time + (1 | patientID)", family: "binomial" });
    const [slope, second] = await flaggedTests(model);
    expect([slope, second]).toMatchObject([
      { check: "random-slope", term: "time" },
      { check: "serial-correlation", term: "time" },
    ]);
    const serial = second.explain();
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
      const model = await (options.event ? fitJoint : fitMixed)(await readTable("data/pbcseq.csv"), {
        formula: marker,
        ...options,
      });
      const serial = (await flaggedTests(model)).find(({ check }) => check === "serial-correlation");
      expect(serial.remedies()).toEqual([{ change: { correlation: "car1(day)" } }]);
    },
  );
});
