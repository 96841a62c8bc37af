import { describe, expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { buildJointDesign } from "../../src/model/joint/coding/build.js";
import { spreadOf } from "../../src/numeric/columns.js";
import { seededRandom } from "../../src/numeric/random.js";
import { toTable } from "../../src/table/convert.js";
import { BASIC, cohort } from "./cohort.js";

const rows = cohort();
const edit = (change, data = rows) => data.map((row) => ({ ...row, ...change(row) }));
const build = (data, options) => buildJointDesign(toTable(data), { ...BASIC, ...options });

describe("visits and events in different units", () => {
  test.each([
    [365.25, /years and the second in days, write \(stop\) \/ 365.25/],
    [12, /years and the second in months/],
    [7, /not in the same unit/],
    [4.35, /not in the same unit/],
    [86_400, /differ by a factor of about 8\d{4}\b/],
    [1 / 365.25, /days and the second in years, write \(stop\) \* 365.25/],
    [1 / 12, /months and the second in years/],
    [1 / 4.35, /not in the same unit/],
  ])("are refused at a factor of %d, whatever becomes of later visits", (factor, message) => {
    const data = edit(({ stop }) => ({ stop: stop * factor }));
    for (const laterVisits of ["refuse", "ignore", "use"]) expect(() => build(data, { laterVisits })).toThrow(message);
  });

  test("are refused with delayed entry, and in a small study", () => {
    const entered = edit(({ start, stop }) => ({ start: 12 * start, stop: 12 * stop }), cohort({ entry: true }));
    expect(() => build(entered, { event: "Surv(start, stop, status) ~ 1" })).toThrow(/not in the same unit/);
    const few = edit(({ stop }) => ({ stop: 365 * stop }), cohort({ subjects: 12 }));
    expect(() => build(few)).toThrow(/not in the same unit/);
  });

  test("are not seen in honest studies that measure only early on, even if the sick miss visits", () => {
    for (let seed = 1; seed <= 30; seed++) {
      const random = seededRandom(seed);
      const data = cohort({ seed }).filter(({ visit, y }) => visit === 0 || (visit < 4 && random.uniform() > y / 4));
      expect(() =>
        build(
          edit(
            ({ time }) => ({ time: time / 20 }),
            data.filter(({ stop }) => stop > 3),
          ),
        ),
      ).not.toThrow();
      expect(() =>
        build(
          data.filter(({ visit }) => visit === 0),
          { formula: "y ~ 1 + (1 | id)" },
        ),
      ).not.toThrow(/unit/);
    }
  });

  test("a hazard that rests on a course far past the visits says so", async () => {
    const model = await fitJoint(
      rows.filter(({ visit }) => visit < 3),
      BASIC,
    );
    expect(model.statistics().notes.join()).toMatch(/visits end at time = 2, but stop runs to/);
  });
});

describe("an outcome among the predictors", () => {
  test.each([
    [{ event: "Surv(stop, status) ~ age + age:stop" }, /stop is the outcome's time.*x \+ x:time/],
    [{ event: "Surv(stop * 1, status) ~ log(stop)" }, /stop gives the outcome's time/],
    [{ event: "Surv(stop, status) ~ strata(status)" }, /status is the outcome's status/],
    [{ formula: "y ~ time + stop + (time | id)" }, /stop is the outcome's time/],
    [{ association: ["value", "value:stop"] }, /stop is the outcome's time/],
    [{ event: "Surv(stop, status) ~ age + days" }, /days repeats stop/],
    [{ time: "stop", formula: "y ~ stop + (1 | id)" }, /stop is the option time/],
    [{ event: "Surv(left - came, status) ~ left + came" }, /left and came give/],
  ])("is refused: %j", (options, message) => {
    const data = edit(({ id, stop }) => ({ days: Math.round(365.25 * stop), came: id, left: id + stop }));
    expect(() => build(data, options)).toThrow(message);
  });

  test("a column that only enters the arithmetic is a fair predictor, and so is the running time", () => {
    expect(() =>
      build(
        edit(({ id, stop }) => ({ came: id, left: id + stop })),
        { event: "Surv(left - came, status) ~ came" },
      ),
    ).not.toThrow();
    const events = toTable(
      rows.filter(({ visit }) => !visit).map(({ id, stop, status }) => ({ id, time: stop, status })),
    );
    expect(() =>
      buildJointDesign(toTable(rows), { ...BASIC, event: "Surv(time, status) ~ age + age:time" }, { events }),
    ).not.toThrow();
  });
});

describe("a flag for censoring as the status", () => {
  test.each(["CNSR", "censored", "Censor", "is_censored", "OS.CNSR", "censoring_flag"])("%s is refused", (name) => {
    const data = edit(({ status }) => ({ [name]: 1 - status }));
    expect(() => build(data, { event: `Surv(stop, ${name}) ~ age` })).toThrow(`Write ${name} == 0 if so`);
    const { cause } = build(rows);
    expect(build(data, { event: `Surv(stop, ${name} == 0) ~ age` }).cause).toEqual(cause);
    expect(build(data, { event: `Surv(stop, ${name}) ~ age`, censored: 1 }).cause).toEqual(cause);
  });

  test("so is a logical one, but not a name that says the opposite", () => {
    const data = edit(({ status }) => ({ censored: !status, uncensored: status, not_censored: status }));
    expect(() => build(data, { event: "Surv(stop, censored) ~ 1" })).toThrow("Write !censored");
    for (const name of ["!censored", "uncensored", "not_censored"]) {
      expect(build(data, { event: `Surv(stop, ${name}) ~ 1` }).cause).toEqual(build(rows).cause);
    }
  });
});

test.each([0.5, 1, 2, 3, 5, 10])(
  "the default baseline copes with event times rounded up to steps of %d",
  async (step) => {
    const data = edit(({ stop }) => ({ stop: step * Math.ceil(stop / step) }), cohort({ subjects: 400 }));
    const model = await fitJoint(data, { ...BASIC, baseline: undefined });
    const { converged, baseline, notes } = model.statistics();
    expect(converged).toBe(true);
    expect(baseline).toBe(step < 5 ? "spline" : "piecewise");
    if (step >= 1) expect(notes.join()).toMatch(/distinct time/);
  },
);

describe("visits after a non-fatal event", () => {
  // The event is moved to a third of its time for half of those who had one, and their visits stay.
  const data = edit(({ id, stop, status }) => ({ stop: status && id % 2 ? stop / 3 : stop }));
  const earlier = data.filter(({ time, stop }) => time <= stop);

  test("are refused for what they are", () => {
    expect(() => build(data)).toThrow(
      /has a visit after its event.*In all, \d+ of the 150 subjects.*not fatal.*laterVisits/,
    );
  });

  test("can be left out", async () => {
    const [ignored, filtered] = [
      await fitJoint(data, { ...BASIC, laterVisits: "ignore" }),
      await fitJoint(earlier, BASIC),
    ];
    expect(ignored.statistics().logLik).toBeCloseTo(filtered.statistics().logLik, 6);
    expect(ignored.statistics().notes.join()).toContain(`: ${data.length - earlier.length} visits`);
  });

  test("can be used, and their sequential residuals are standard normal", async () => {
    const random = seededRandom(5);
    const visits = Array.from({ length: 400 }, (_, id) => {
      const level = random.normal();
      const onset = -Math.log(random.uniform()) / Math.exp(-1 + 1.5 * level);
      const outcome = { stop: Math.min(onset, 4), status: +(onset < 4) };
      return [0, 2, 4].map((time) => ({ id, time, ...outcome, y: level + 1.5 * random.normal() }));
    }).flat();
    const model = await fitJoint(visits, {
      ...BASIC,
      formula: "y ~ 1 + (1 | id)",
      event: "Surv(stop, status) ~ 1",
      laterVisits: "use",
    });
    const { std_sequential: residuals } = await model.observations();
    const later = residuals.filter((_, j) => visits[j].time > visits[j].stop);
    expect(Math.abs(spreadOf(later).mean)).toBeLessThan(3 / Math.sqrt(later.length));
    expect(Math.abs(spreadOf(later).sd - 1)).toBeLessThan(3 / Math.sqrt(2 * later.length));
    expect((await model.simulate()).row.length).toBe(visits.length);
  });
});
