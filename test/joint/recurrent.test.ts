import { describe, expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { loadModel } from "../../src/api/saved.js";
import { mean, sum } from "../../src/numeric/summary.js";
import { bySubject, estimatesOf, integrateExp, logNormal, overEffects } from "./brute-force.js";
import { RELAPSES, relapses } from "./relapses.js";

const { visits, episodes } = relapses();
const subjects = bySubject(visits);

/** The model's log hazards and a subject's density up to a time, written out from its table of parameters. */
function writtenOut(model) {
  const get = estimatesOf(model);
  const [intercept, trend, byArm, sigma] = ["(Intercept)", "time", "time:armdrug", "sigma"].map((term) => get(term));
  const marker = (drug, t, b) => intercept + b + (trend + byArm * drug) * t;
  const hazardOf = (cause, gamma) => {
    const [early, late, direct, alpha] = ["log(h1)", "log(h2)", "armdrug", "value"].map((term) => get(term, cause));
    return (drug, b, v) => (t) => (t <= 2 ? early : late) + direct * drug + alpha * marker(drug, t, b) + gamma * v;
  };
  const death = model.options.event ? hazardOf(undefined, get("frailty")) : () => () => -700;
  const relapse = hazardOf("recurrent", 1);
  const density = (own, until, dead, b, v) => {
    const drug = own[0].arm === "drug";
    let log = dead * death(drug, b, v)(until) - integrateExp(death(drug, b, v), 0, until, [2]);
    for (const { y, time } of own) if (time <= until) log += logNormal(y - marker(drug, time, b), sigma);
    for (const { start, stop, relapse: ended } of log < -80
      ? []
      : episodes.filter(({ id, start }) => id === own[0].id && start < until)) {
      log +=
        (stop <= until) * ended * relapse(drug, b, v)(stop) -
        integrateExp(relapse(drug, b, v), start, Math.min(stop, until), [2]);
    }
    return Math.exp(log);
  };
  /** Survival, and the expected number of relapses, between two times. */
  const ahead = (drug, b, v, from, to) => {
    const lasting = (t) => Math.exp(-integrateExp(death(drug, b, v), from, t, [2]));
    let count = 0;
    for (let t = from + 0.025; t < to; t += 0.05) count += 0.05 * Math.exp(relapse(drug, b, v)(t)) * lasting(t);
    return [model.options.event ? lasting(to) : Math.exp(-count), count];
  };
  return { covariance: [get("var((Intercept))"), 0, get("var(frailty)")], relapse, density, ahead };
}

describe.each([
  ["with a terminal event", RELAPSES],
  ["alone", { ...RELAPSES, event: undefined }],
])("a recurrent event %s", async (_, options) => {
  const model = await fitJoint(visits, { ...options, episodes: episodes.toReversed() });
  const { covariance, relapse, density, ahead } = writtenOut(model);

  test("has the log-likelihood of a brute-force sum", () => {
    const logs = subjects.map((own) => {
      const dead = options.event ? own[0].dead : 0;
      return Math.log(overEffects(covariance, (b, v) => density(own, own[0].stop, dead, b, v), 0.3));
    });
    expect(Math.abs(model.statistics().logLik - sum(logs))).toBeLessThan(1e-3);
    expect(model.statistics()).toMatchObject({
      converged: true,
      recurrent: { events: sum(episodes.map(({ relapse }) => relapse)) },
    });
  });

  test("is predicted from the visits and relapses so far, also once saved", async () => {
    const own = subjects.find(
      ([{ id, stop }]) => stop > 3 && episodes.filter((row) => row.id === id && row.stop < 1.5).length > 1,
    );
    const asked = { from: 1.5, times: 4, ids: own[0].id, episodes, laterVisits: "ignore" };
    const predicted = await loadModel(await model.save()).survival(visits, asked);
    const [whole, survival, count] = overEffects(covariance, (b, v) =>
      [1, ...ahead(own[0].arm === "drug", b, v, 1.5, 4)].map((value) => value * density(own, 1.5, 0, b, v)),
    );
    expect(predicted.survival[0]).toBeCloseTo(survival / whole, 3);
    expect(predicted.recurrences[0] / (count / whole)).toBeCloseTo(1, 2);
    expect(predicted.lower_recurrences[0]).toBeLessThan(predicted.recurrences[0]);
    expect(predicted.upper_recurrences[0]).toBeGreaterThan(predicted.recurrences[0]);
    await expect(model.survival(visits, { ...asked, episodes: undefined })).rejects.toThrow(/Give the option episodes/);
    await expect(model.survival(own.slice(0, 2), { ...asked, laterVisits: "refuse" })).rejects.toThrow(
      /has an episode that lasts to/,
    );
    const fresh = await model.survival(own.slice(0, 1), { from: 0, times: 4, episodes: [] });
    expect(fresh.recurrences[0]).toBeGreaterThan(0);
  });

  test("is averaged over the population", async () => {
    const { estimates } = await model.averageSurvival({ by: "arm", times: 4 });
    const [survival, count] = overEffects(covariance, (b, v) => ahead(true, b, v, 0, 4), 0.5);
    const of = (measure) => estimates.find((row) => row.measure === measure && row.arm === "drug").estimate;
    expect(of("survival")).toBeCloseTo(survival, 3);
    expect(of("recurrences") / count).toBeCloseTo(1, 2);
  });

  test("has the martingale residuals of its hazard at the estimated effects, and is simulated at its own rate", async () => {
    const { recurrences, martingale_recurrent: residuals } = await model.subjects();
    const effects = await model.randomEffects();
    subjects.forEach(([{ id, arm }], i) => {
      const [b, v] = ["(Intercept)", "frailty"].map(
        (term) => effects.find((row) => row.level === String(id) && row.term === term).estimate,
      );
      const own = episodes.filter((row) => row.id === id);
      expect(recurrences[i]).toBe(sum(own.map((row) => row.relapse)));
      const expected = sum(own.map(({ start, stop }) => integrateExp(relapse(arm === "drug", b, v), start, stop, [2])));
      expect(residuals[i]).toBeCloseTo(recurrences[i] - expected, 6);
    });
    const studies = await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map((seed) => model.simulate({ seed })));
    const early = studies.map(
      ({ episodes: { stop, status } }) => sum(status.filter((_, k) => stop[k] <= 2)) / subjects.length,
    );
    const [{ estimate }] = (await model.averageSurvival({ times: 2 })).estimates.filter(
      ({ measure }) => measure === "recurrences",
    );
    expect(Math.abs(mean(early) / estimate - 1)).toBeLessThan(options.event ? 0.15 : 0.25);
  });

  test("has a report", async () => {
    const report = await model.report();
    expect(report).toContain("Mean number of recurrences");
    expect(report).not.toMatch(/NaN|undefined</);
  });
});

test("a covariate of the recurrent event may change between episodes, and its baseline may have strata", async () => {
  const options = { ...RELAPSES, recurrent: "Surv(start, stop, relapse) ~ strata(arm) + late" };
  // Cutting each episode at 1.5 years makes a step at that time a covariate of the rows.
  const cut = episodes.flatMap((row) =>
    row.start < 1.5 && row.stop > 1.5
      ? [
          { ...row, stop: 1.5, relapse: 0 },
          { ...row, start: 1.5 },
        ]
      : row,
  );
  const model = await fitJoint(visits, {
    ...options,
    episodes: cut.map((row) => ({ ...row, late: +(row.start >= 1.5 && row.id > 40) })),
  });
  const written = await fitJoint(
    visits.map((row) => ({ ...row, switched: row.id > 40 ? 1.5 : 99 })),
    { ...options, recurrent: options.recurrent.replace("late", "I(time > switched)"), episodes },
  );
  expect(model.statistics().logLik).toBeCloseTo(written.statistics().logLik, 3);
  expect((await model.averageSurvival({ times: 2 })).notes.join()).toContain("not given, because late changes");
});

test("a frailty without variance is singular, and does not stop the fit", async () => {
  for (const seed of [1, 2, 3, 4]) {
    const data = relapses({ frailtySd: 0, seed });
    const model = await fitJoint(data.visits, { ...RELAPSES, episodes: data.episodes });
    expect(model.statistics().converged).toBe(true);
    expect(estimatesOf(model)("var(frailty)")).toBeLessThan(0.2);
    expect(model.parameters().every(({ estimate }) => Number.isFinite(estimate))).toBe(true);
  }
});

test.each([
  ["no episodes", { episodes: undefined }, /needs the table episodes/],
  ["episodes without their formula", { recurrent: undefined }, /needs the option recurrent/],
  ["episodes without a start", { recurrent: "Surv(stop, relapse) ~ 1" }, /needs Surv\(start, stop, status\)/],
  ["only the relapses", { episodes: episodes.filter(({ relapse }) => relapse) }, /Every episode ends in a recurrence/],
  [
    "an unknown subject",
    { episodes: [...episodes, { id: 999, start: 0, stop: 1, relapse: 0 }] },
    /id 999 is in the episodes table/,
  ],
  [
    "an episode after death",
    { episodes: [...episodes, { id: 3, start: 20, stop: 21, relapse: 0 }] },
    /id 3 has an episode that lasts to 21/,
  ],
  [
    "an overlap",
    { episodes: [...episodes, { id: 3, start: 0.001, stop: 0.002, relapse: 0 }] },
    /Two rows of id 3 overlap/,
  ],
  [
    "episodes in another unit",
    { recurrent: "Surv(start / 12, stop / 12, relapse) ~ 1", knots: undefined },
    /not in the same unit/,
  ],
  [
    "the terminal outcome as a predictor",
    { recurrent: "Surv(start, stop, relapse) ~ dead" },
    /dead is the outcome's status/,
  ],
])("refuses %s", async (_, options, message) => {
  await expect(fitJoint(visits, { ...RELAPSES, episodes, ...options })).rejects.toThrow(message);
});
