import { describe, expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { loadModel } from "../../src/api/saved.js";
import { BASIC, cohort } from "./cohort.js";

// Each subject goes on therapy at a time of its own, which may be after its follow-up.
const visits = cohort().map((row) => ({ ...row, switched: 0.5 + (row.id % 7) }));
const events = visits
  .filter(({ visit }) => visit === 0)
  .flatMap(({ id, stop, status, switched }) => [
    { id, from: 0, to: Math.min(stop, switched), dead: switched < stop ? 0 : status, therapy: "off" },
    ...(switched < stop ? [{ id, from: switched, to: stop, dead: status, therapy: "on" }] : []),
  ]);
const ROWS = { ...BASIC, event: "Surv(from, to, dead) ~ therapy + age" };
const model = await fitJoint(visits, { ...ROWS, events: events.toReversed() });
const written = await fitJoint(visits, { ...BASIC, event: "Surv(stop, status) ~ I(time > switched) + age" });
const estimates = (own) => own.parameters().flatMap(({ estimate, se }) => [estimate, se]);

function expectSameFit(first, second) {
  expect(first.statistics().logLik).toBeCloseTo(second.statistics().logLik, 3);
  for (const [k, value] of estimates(first).entries()) expect(value).toBeCloseTo(estimates(second)[k], 3);
}

test("(start, stop] rows in any order give the fit and residuals of a step written as a function of time", async () => {
  expectSameFit(model, written);
  const [ours, theirs] = [await model.subjects(), await written.subjects()];
  for (const [i, value] of ours.martingale.entries()) expect(value).toBeCloseTo(theirs.martingale[i], 3);
  const [first, second] = [await model.simulate({ seed: 3 }), await written.simulate({ seed: 3 })];
  const seen = visits.filter(({ visit }) => visit === 0).map(({ stop, switched }) => switched < stop);
  for (const [i, time] of first.subjects.time.entries())
    if (seen[i]) expect(time).toBeCloseTo(second.subjects.time[i], 2);
});

test("the rows may be those of the visits, also with a repeated visit and one on the day of the event", async () => {
  const [died] = visits.filter(({ status }) => status).slice(-1);
  const all = [...visits, { ...died, time: died.stop }];
  const laidOut = all.map((row, j) => {
    const next = all.slice(j + 1).find(({ id }) => id === row.id);
    return { ...row, to: next?.time ?? row.stop, dead: next ? 0 : row.status, late: row.time >= 1 + (row.id % 3) };
  });
  const options = { ...BASIC, event: "Surv(time, to, dead) ~ late + age" };
  const plain = [...all, all[0]].map((row) => ({ ...row, switched: 1 + (row.id % 3) }));
  expectSameFit(await fitJoint([...laidOut, laidOut[0]], options), await fitJoint(plain, written.options));
});

test("an association may differ by a covariate that changes", async () => {
  const by = (term) => ({ association: ["value", `value:${term}`] });
  expectSameFit(
    await fitJoint(visits, { ...ROWS, events, ...by("therapy") }),
    await fitJoint(visits, { ...written.options, ...by("I(time > switched)") }),
  );
});

describe("prediction", () => {
  const { id, switched } = visits.find((row) => row.switched === 3.5 && row.stop > 6);
  const early = visits.filter((row) => row.id === id && row.time <= 2);
  const own = events.filter((row) => row.id === id);
  const asked = { from: 2, times: [5] };
  const survivalIf = async (change) =>
    (
      await written.survival(
        early.map((row) => ({ ...row, switched: change })),
        asked,
      )
    ).survival[0];

  test("asks what later rows mean, and then follows them or holds the last value", async () => {
    const saved = loadModel(await model.save());
    await expect(saved.survival(early, { ...asked, events: own })).rejects.toThrow(
      /starts at 3.5, after from = 2.*laterCovariates/,
    );
    const given = async (options) => (await saved.survival(early, { ...asked, events: own, ...options })).survival[0];
    expect(await given({ laterCovariates: "planned" })).toBeCloseTo(await survivalIf(switched), 4);
    expect(await given({ laterCovariates: "ignore" })).toBeCloseTo(await survivalIf(99), 4);
    expect(await given({ events: [{ id, therapy: "on" }] })).toBeCloseTo(await survivalIf(-1), 4);
  });

  test("scores never see a change that came after the landmark", async () => {
    const scores = await model.accuracy({ landmark: 2, horizon: 5 });
    expect(scores.causes[0].risk[scores.id.indexOf(String(id))]).toBeCloseTo(1 - (await survivalIf(99)), 4);
  });
});

test("the checks and the report run", async () => {
  expect(await model.report()).toContain("therapyon");
});

const second = events.findIndex(({ from }) => from > 0);
const changed = (row, change) => ({ events: events.with(row, { ...events[row], ...change }) });
const who = `id ${events[second].id}`;

test.each([
  ["an overlap", changed(second, { from: 0.1 }), `Two rows of ${who} overlap`],
  ["a gap", changed(second - 1, { to: 0.1 }), `${who} has no row from 0.1`],
  ["an event before the last row", changed(second - 1, { dead: 1 }), `${who} has an event on (0,`],
  ["a row that runs backwards", changed(second, { to: 0.1 }), `to is 0.1 for ${who}`],
  ["a row without its status", changed(second, { dead: null }), `dead is missing for ${who}`],
  [
    "a covariate that one row lacks",
    changed(second, { therapy: null }),
    `therapy changes over time, and is missing for ${who}`,
  ],
  [
    "two values on one interval",
    { events: [...events, { ...events[second], therapy: "off" }] },
    `${who} has two values of therapy`,
  ],
  ["a stratum that changes", { events, event: "Surv(from, to, dead) ~ strata(therapy)" }, "strata() cannot change"],
  [
    "several rows without a start",
    { events, event: "Surv(to, dead) ~ therapy" },
    "Surv(start, stop, status), one for each interval",
  ],
])("refuses %s", async (_, options, message) => {
  await expect(fitJoint(visits, { ...ROWS, ...options })).rejects.toThrow(message);
});
