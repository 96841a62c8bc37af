import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fitJoint, fitMixed, fromParameters, readTable } from "../src/index.js";

// Each case records its `source`: the exact optimum, found and cross-checked with R.
const fitters = { mixed: fitMixed, joint: fitJoint, given: fromParameters };
const largest = (values) => Math.max(...values.map(Math.abs));

function expectNear(actual, expected, allowed, label) {
  expect(Math.abs(actual - expected), `${label}: ${actual} against ${expected}`).toBeLessThanOrEqual(allowed);
}

async function fitCase({ fit: kind, data, events, options }) {
  const table = typeof data === "string" ? await readTable(data) : data;
  return fitters[kind](table, events ? { ...options, events: await readTable(events) } : options);
}

function expectParameters(actual, expected) {
  for (const { component, group, term, estimate, se, df, absolute = 0 } of expected) {
    const found = actual.find((row) => row.component === component && row.group === group && row.term === term);
    const siblings = expected.filter((row) => row.component === component && row.group === group);
    const scale = se ?? Math.abs(estimate) / 2 + largest(siblings.map((row) => row.estimate)) / 100;
    expectNear(found?.estimate, estimate, 0.01 * scale + absolute, term);
    if (se) expectNear(found.se, se, 0.01 * se, `${term} se`);
    if (df) expectNear(found.df, df, 0.02 * df, `${term} df`);
  }
}

function expectColumns(actual, expected, tolerance, places) {
  for (const [name, values] of Object.entries(expected)) {
    const allowed = (name === "se" ? 0.01 : tolerance) * largest(values);
    for (const [i, value] of values.entries()) expectNear(actual[name][places?.[i] ?? i], value, allowed, name);
  }
}

describe.each(["given", "mixed-core", "mixed-wide", "hard/cases"])("%s", (topic) => {
  test.each(JSON.parse(readFileSync(`test/fixtures/${topic}.json`, "utf8")))("$id", async (spec) => {
    if (spec.refuse) {
      const error = await fitCase(spec).catch((thrown) => thrown);
      expect(error.name).toBe("InputError");
      for (const word of spec.refuse) expect(error.message.toLowerCase()).toContain(word.toLowerCase());
      return;
    }
    const model = await fitCase(spec);
    const { logLik, ...exact } = spec.statistics ?? {};
    const tolerance = { logLik: 0.002, columns: 0.002, ...spec.tolerance };
    expect(model.statistics()).toMatchObject({ ...exact, converged: true });
    if (logLik) expectNear(model.statistics().logLik, logLik, tolerance.logLik, "logLik");
    expectParameters(model.parameters(), spec.parameters ?? []);
    if (spec.observations) {
      const { row, ...columns } = spec.observations;
      const observations = await model.observations();
      expectColumns(
        observations,
        columns,
        tolerance.columns,
        row.map((number) => observations.row.indexOf(number)),
      );
    }
    for (const { method, args, expect: columns } of spec.calls ?? []) {
      expectColumns(await model[method](...args), columns, tolerance.columns);
    }
  });
});
