// What a diagnosis may and may not claim.
import { describe, expect, test } from "vitest";
import { isClearOf } from "../../src/checks/assessment.js";
import { cavityOf } from "../../src/checks/score-tests/cavity.js";
import { parametersOf } from "../../src/fit/result.js";
import { fitMixed, fromParameters } from "../../src/index.js";
import { estimateEffects } from "../../src/posterior/effects.js";
import { crossed, panel } from "../../study/data.mjs";
import { drawsFor } from "../../study/draws.mjs";
import { isClearOf as isClearAfter } from "../../study/tally.mjs";
import { diagnose, flagsOf, formula, joint, normal, PATIENT, rate, rowsOf, subjects } from "./support.js";

const outcomes = ({ findings }) =>
  Object.fromEntries(
    findings.map(({ check, term, group, p }) => [`${check} ${term} ${group}`, Number(p.toPrecision(3))]),
  );
const skipped = ({ notRun }) => [...new Set(notRun.map(({ check }) => check))].sort();

describe("nothing outside the model changes a finding", () => {
  const options = { formula: "y ~ x + (1 | id)" };
  const rows = rowsOf(normal).map(({ id, x, y }) => ({ id, x, y }));

  test("an unused column that follows the response, or rows sorted by it", async () => {
    const plain = await diagnose(rows, options);
    const sorted = rows.toSorted((a, b) => a.id - b.id || a.y - b.y);
    const more = sorted.map((row, j) => ({ ...row, response_time: row.y + 10, rank: j % 6 }));
    expect(outcomes(await diagnose(more, options))).toEqual(outcomes(plain));
    expect(skipped(plain)).toEqual(["covariance", "serial-correlation"]);
  });

  test("the order of rows that share a time", async () => {
    const tied = rowsOf(normal).map((row) => ({ ...row, time: row.id % 4 === 0 && row.time === 3 ? 2 : row.time }));
    const [before, after] = [tied, tied.toSorted((a, b) => b.y - a.y)].map((data) => diagnose(data, { formula }));
    expect(outcomes(await after)).toEqual(outcomes(await before));
  });

  test("the ids of crossed factors", async () => {
    const data = crossed(drawsFor("ids", 1), 40, normal);
    const renamed = data.map((row) => ({ ...row, id: `s${(row.id * 7) % 40}`, item: 100 - row.item }));
    const crossedOptions = { formula: "y ~ time + x + (1 | id) + (1 | item)" };
    expect(outcomes(await diagnose(renamed, crossedOptions))).toEqual(outcomes(await diagnose(data, crossedOptions)));
  });
});

describe("a check that does not run is listed with its reason", () => {
  test("for a weighted count, as a response and as a marker", async () => {
    const counts = subjects({}, 60).map((row) => ({ ...row, y: Math.round(Math.exp(row.y / 2)), w: 1 + (row.id % 2) }));
    const weighted = { formula: "y ~ time + (1 | id)", family: "poisson", weights: "w" };
    for (const options of [weighted, { ...joint, ...weighted }]) {
      const { notRun } = await diagnose(counts, options);
      const reasons = notRun.filter(({ reason }) => reason.includes("weight")).map(({ check }) => check);
      expect(reasons).toEqual(["dispersion", "zeros", "outliers"]);
    }
  });

  test("for more effects than can be integrated", async () => {
    const rows = rowsOf((row) => +(normal(row) > 0), undefined, 10);
    const terms = ["(Intercept)", ...Array.from({ length: 8 }, (_, k) => `I(x^${k + 1})`)];
    const parameters = terms.map((term) => ({
      component: "random",
      group: "id",
      term: `var(${term})`,
      estimate: 1e-6,
    }));
    const options = {
      formula: `y ~ 0 + (${terms.slice(1).join(" + ")} || id)`,
      family: "binomial",
      nodes: 1,
      parameters,
    };
    const { findings, notRun, verdict } = await (await fromParameters(rows, options)).diagnose(PATIENT);
    expect([findings, verdict]).toEqual([[], "No check could run."]);
    expect(notRun.find(({ check }) => check === "link").reason).toContain("more than 8 random effects");
  });

  test("for visits without a schedule, in a joint model with car1", async () => {
    const rows = subjects({ phi: 0.4 }, 60).map((row) => ({ ...row, time: row.time * (1 - row.id / 1000) }));
    const diagnosis = await diagnose(rows, { ...joint, correlation: "car1(time)" });
    expect(skipped(diagnosis)).toContain("covariance");
    expect(diagnosis.findings.filter(({ check }) => check === "association").length).toBeGreaterThan(2);
  });

  test("for the covariance of Student's t errors, which that fix therefore does not clear", async () => {
    const rows = rowsOf(
      (row, draw) => row.eta + row.b0 + draw.student(3) + (row.time % 3 === 1 ? 1.5 * row.b1 : 0),
      undefined,
      60,
    );
    const flags = flagsOf(await diagnose(rows, { formula }));
    const student = flags.find(({ fix }) => fix?.family === "student");
    expect(flags.map(({ check }) => check)).toContain("covariance");
    expect(student.clears.map((place) => flags[place].check)).not.toContain("covariance");
    expect(skipped(await diagnose(rows, student.fix))).toContain("covariance");
  });

  test("for an offset in a hazard", async () => {
    const event = "Surv(stop, status) ~ arm + offset(0.3 * age)";
    const { notRun } = await diagnose(subjects({}, 60), { ...joint, event });
    expect(notRun.filter(({ check }) => check === "offset")).toMatchObject([{ submodel: "event" }]);
  });

  test("for the variance of the effects in a group of few clusters", async () => {
    const { notRun } = await diagnose(rowsOf(normal, undefined, 8), { formula });
    expect(notRun.find(({ check }) => check === "effects-variance").reason).toContain("5 clusters");
  });

  test("when time runs out", async () => {
    const { notRun, notes } = await diagnose(rowsOf(normal), { formula }, { timeLimit: 0 });
    expect(notRun.find(({ check }) => check === "link").reason).toBe("time ran out");
    expect(notes[0]).toContain("timeLimit");
  });

  test("and subjects whose effects cannot be freed of a marker are counted", async () => {
    const { fit } = await fitMixed(rowsOf(normal, undefined, 20), { formula });
    const own = await estimateEffects(fit.design, parametersOf(fit), "mean");
    expect((await cavityOf(fit.design, parametersOf(fit), own)).failures).toBe(0);
    own.covariances[0].values.fill(Number.NaN, 0, 3);
    expect((await cavityOf(fit.design, parametersOf(fit), own)).failures).toBe(3);
  });
});

describe("a fix clears a flag only if the diagnosis of that fix does not have it", () => {
  test("a check that did not run has cleared nothing", () => {
    const curve = { check: "nonlinearity", term: "x" };
    for (const isClear of [
      (notRun) => isClearOf({ flagged: [], notRun }, curve),
      (notRun) => isClearAfter({ findings: [], notRun }, curve),
    ]) {
      expect(isClear([{ check: "nonlinearity" }])).toBe(false);
      expect(isClear([{ check: "nonlinearity", term: "time" }])).toBe(true);
    }
  });

  test.each([
    [
      { formula },
      () =>
        rowsOf(
          (row) => normal(row) + 0.25 * row.b1 * row.time + 0.15 * row.x ** 2,
          () => ({ phi: 0.2 }),
        ),
    ],
    [joint, () => subjects({ phi: 0.4, extra: ({ slope }) => 7 * (slope - 0.15) - 0.5 }, 250)],
  ])("%j", async (options, make) => {
    const data = make();
    const flags = flagsOf(await diagnose(data, options));
    expect(flags.length).toBeGreaterThan(1);
    for (const flag of flags.filter(({ fix, clearedBy }) => fix && clearedBy === undefined)) {
      const after = await diagnose(data, flag.fix);
      expect(isClearAfter(after, flag)).toBe(!flag.remains);
      for (const place of flag.clears) expect(isClearAfter(after, flags[place])).toBe(true);
    }
  });
});

test("tests of the mean hold their level when the covariance is wrong", async () => {
  const ofMean = ["nonlinearity", "interaction", "link", "cluster-confounding"];
  const counts = { flagged: 0, small: 0, all: 0 };
  for (let replicate = 0; replicate < 40; replicate++) {
    const rows = panel(drawsFor("wrong covariance", replicate), 100, (row) => normal(row) + 0.8 * row.b1 * row.time);
    const { findings } = await diagnose(rows, { formula });
    const own = findings.filter(({ check }) => ofMean.includes(check));
    counts.flagged += own.some(({ flagged }) => flagged);
    counts.small += own.filter(({ p }) => p < 0.01).length;
    counts.all += own.length;
  }
  expect(counts.flagged).toBeLessThanOrEqual(2);
  expect(counts.small / counts.all).toBeLessThan(0.025);
});

test("zeros among huge counts are noticed", async () => {
  const rows = rowsOf((row, draw) => (draw.uniform() < 0.1 ? 0 : draw.poisson(3000 * rate(row))), undefined, 30);
  const flags = flagsOf(await diagnose(rows, { formula, family: "poisson" }));
  expect(flags[0].fix.zero).toBe("~ 1");
  expect(flags.map(({ check }) => check)).toContain("zeros");
});

test("the words for the zeros match their direction", async () => {
  const poisson = { formula, family: "poisson" };
  const zerosOf = async (respond) =>
    flagsOf(await diagnose(rowsOf(respond), poisson)).find(({ check }) => check === "zeros");
  const many = await zerosOf((row, draw) => (draw.uniform() < 0.2 ? 0 : draw.poisson(rate(row))));
  expect([many.message.slice(0, 24), many.fix.zeroModel]).toEqual(["There are too many zeros", undefined]);
  const few = await zerosOf((row, draw) => {
    for (;;) {
      const count = draw.poisson(rate(row) / 2);
      if (count > 0) return count;
    }
  });
  expect([few.message.slice(0, 23), few.fix.family]).toEqual(["There are too few zeros", "truncated_poisson"]);
});
