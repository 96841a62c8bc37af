import { parseHTML } from "linkedom";
import { describe, expect, it } from "vitest";
import { fitJoint, fitMixed, readTable } from "../../src/index.js";
import { composeReport } from "../../src/report/compose.js";
import { panelsOf } from "../../src/report/content.js";
import { ticksOf } from "../../src/report/html/axes.js";
import { drawPanel, withCanvas } from "../../src/report/html/blocks.js";
import { subjectBlocks } from "../../src/report/subject.js";
import { parameterTables } from "../../src/report/terminal/parameters.js";
import { cohort, NO_CHECKS, visits } from "./simulated.js";

const panelsIn = (report) => report.sections.flatMap(panelsOf);
const cellsOf = (table, title) => table.columns.find((column) => column.title === title).cells.map((c) => c.trim());

describe("a joint model of two markers and two causes", async () => {
  const base = cohort(150);
  const data = {
    ...base,
    a_second_marker_with_a_long_name: base.id.map((id, i) => 2 * Math.sin(5 * id) + Math.sin(i * i)),
    status: base.id.map((id, i) => base.dead[i] * (1 + ((id >> 3) % 2))),
    site: base.id.map((id) => `site ${id % 6}`),
  };
  const model = await fitJoint(data, {
    formula: ["y ~ year + (1 | id)", "a_second_marker_with_a_long_name ~ year + (1 | id)"],
    event: "Surv(stop, status) ~ site",
    censored: 0,
    time: "year",
    baseline: "weibull",
    association: "value",
  });
  const commandOptions = { events: "/home/me/ends.csv" };
  const report = await composeReport(model.fit, { diagnosis: NO_CHECKS, file: "visits.csv", commandOptions });

  it("gives no two panels on one scale of residuals the same title", () => {
    const shown = panelsIn(report).filter(({ id }) => !/^y\d-(predictive|loo|sequential)-/.test(id));
    const titles = shown.map(({ title }) => title);
    expect(titles.filter((title, k) => titles.indexOf(title) < k)).toEqual([]);
  });

  it("draws each cause's hazard ratios with their labels whole", () => {
    const panels = panelsIn(report).filter(({ id }) => id.startsWith("hazard"));
    expect(panels.map(({ title }) => title)).toEqual(["Hazard ratios for status 1", "Hazard ratios for status 2"]);
    const { text } = withCanvas(parseHTML("<html></html>").document, (canvas) => drawPanel(panels[0], canvas));
    expect(text.replace(/<[^>]*>|\s/g, "")).toContain("valueofa_second_marker_with_a_long_name");
  });

  it("draws all six sites", () => {
    const { charts } = panelsIn(report).find(({ title }) => title === "Incidence of status 1 by site");
    expect(charts[0].layers.flatMap(({ label }) => label ?? [])).toHaveLength(6);
  });

  it("names the file of the events, without its folder", () => {
    expect(report.facts).toContainEqual(["Events", "from ends.csv"]);
  });

  it("gives a subject's risks as numbers, within any window", async () => {
    const [{ tables }, { panels }] = await subjectBlocks(model.fit, "id", "3", 1.5);
    const expected = await model.survival(data, { ids: 3, from: 0, window: 1.5, laterVisits: "ignore" });
    expect(cellsOf(tables[0], "to")[0]).toBe("1.5");
    expect(cellsOf(tables[0], "risk of status 2")[0]).toBe(`${(100 * expected.risk_2[0]).toFixed(1)}%`);
    for (const { title } of panels) expect(title).toContain("id 3");
  });
});

it("lists a subject's exact times and its factors", async () => {
  const { id, time, y } = visits({ clusters: 10, each: 4 });
  const data = { id, y, year: time.map((t) => 2000.25 + t / 4), arm: id.map((each) => (each % 2 ? "drug" : "none")) };
  const model = await fitMixed(data, { formula: "y ~ year + arm + (1 | id)", time: "year" });
  const [, { tables }] = await subjectBlocks(model.fit, "id", "3");
  expect(cellsOf(tables[0], "year")).toEqual(["2000.25", "2000.5", "2000.75", "2001"]);
  expect(cellsOf(tables[0], "arm")).toEqual(Array(4).fill("drug"));
});

it("plots visits in their order in time", async () => {
  const { id, time, y } = visits({ clusters: 10, each: 3 });
  const model = await fitMixed(
    { id, y, visit: time.map((t) => `Week ${8 * (t + 1)}`) },
    { formula: "y ~ visit + (1 | id)" },
  );
  const [means] = panelsIn(await composeReport(model.fit, { diagnosis: NO_CHECKS }));
  expect(means.charts[0].x.levels).toEqual(["Week 8", "Week 16", "Week 24"]);
});

it.each(["outliers", "effects-distribution"])("links %s among slopes to the plot of slopes", async (check) => {
  const { id, year, y } = cohort(40);
  const model = await fitMixed({ id, year, y }, { formula: "y ~ year + (year | id)" });
  const finding = { check, title: "", term: "year", group: "id", clusters: ["1"], flagged: true, p: 0, adjustedP: 0 };
  const report = await composeReport(model.fit, { diagnosis: { ...NO_CHECKS, findings: [finding] } });
  expect(panelsIn(report).find(({ id }) => id === report.flags[0].picture).title).toBe("Random effects of year, by id");
});

it.each([2, 9, 40, 130, 400, 1500, 9000])("keeps the ticks of %i days apart", (days) => {
  for (const width of [190, 330]) {
    const { values, labels } = ticksOf({ label: "", scale: "date" }, [18_300, 18_300 + days], width, "x");
    expect(new Set(labels).size).toBe(Math.max(1, labels.length));
    // A date of ten characters is about 63 pixels wide.
    for (let k = 1; k < values.length; k++) expect(((values[k] - values[k - 1]) * width) / days).toBeGreaterThan(75);
  }
});

it("says which level is the success, and prints no ratio that the unit of time makes infinite", async () => {
  const { id, year, y, stop, dead } = cohort(100);
  const binary = { id, year, state: y.map((value) => (value > 0 ? "severe" : "mild")) };
  const mixed = await fitMixed(binary, { formula: "state ~ year + (1 | id)", family: "binomial", nodes: 1 });
  expect(parameterTables(mixed.fit, mixed.parameters(), 0.95)[0].title).toContain("on state = severe");
  const [, { tables }] = await subjectBlocks(mixed.fit, "id", "1");
  expect(cellsOf(tables[0], "observed")[0]).toBe(binary.state[0]);

  const inDays = (years) => years.map((value) => 365 * value);
  const joint = await fitJoint(
    { id, y, dead, day: inDays(year), stop: inDays(stop) },
    { formula: "y ~ day + (day | id)", event: "Surv(stop, dead) ~ 1", time: "day", association: ["value", "slope"] },
  );
  const ratios = parameterTables(joint.fit, joint.parameters(), 0.95).find(({ title }) =>
    /ratios, for one unit/.test(title),
  );
  expect(cellsOf(ratios, "term")).toEqual(["value of y", "slope of y"]);
  expect(cellsOf(ratios, "ratio")).toEqual([expect.stringMatching(/^[\d.]+$/), ""]);
  expect(ratios.note).toMatch(/ratio/);
});

it("draws one fitted mean, once, and names no b̂, for a model without random effects", async () => {
  const options = { formula: "FEV1 ~ ARMCD * AVISIT", correlation: "cs(AVISIT | USUBJID)" };
  const report = await composeReport((await fitMixed(await readTable("data/fev.csv"), options)).fit, {
    diagnosis: NO_CHECKS,
  });
  const means = panelsOf(report.sections.find(({ id }) => id === "means"));
  expect(means.map(({ title }) => title)).toEqual([
    "Observed and fitted means by AVISIT",
    "Means where ARMCD = PBO",
    "Means where ARMCD = TRT",
    "Individual trajectories",
  ]);
  expect(JSON.stringify(means)).not.toMatch(/"Conditional"|posterior|b̂/);
});
