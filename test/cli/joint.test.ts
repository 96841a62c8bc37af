import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fitJoint, readTable } from "mixlens";
import { expect, test } from "vitest";
import { data, json, mixlens, PATIENT, records, scratch } from "./run.js";

const options = {
  formula: "log(bili) ~ day + (day | id)",
  event: "Surv(futime, status == 2) ~ age",
  time: "day",
  baseline: "weibull",
};
const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, value]);
const visits = records(readFileSync(data("pbcseq"), "utf8").replaceAll('"', ""));
const csv = (rows, names) => [names, ...rows.map((row) => names.map((name) => row[name]))].join("\n");

test("the command, its files and its saved model agree with the library", async () => {
  const cwd = scratch();
  const model = await fitJoint(await readTable(data("pbcseq")), options);
  const files = ["--save", "m.json", "--rows", "r.csv", "--subjects", "s.csv"];
  const result = json(["joint", data("pbcseq"), ...flags, ...files, "--landmark", "730", "--horizon", "1825"], { cwd });
  const read = (name) => records(readFileSync(join(cwd, name), "utf8"));
  expect(result.parameters).toEqual(model.parameters());
  expect(result.accuracy.causes[0].auc).toEqual((await model.accuracy({ landmark: 730, horizon: 1825 })).causes[0].auc);
  expect(result.accuracy).not.toHaveProperty("id");
  expect(read("r.csv").map((row) => +row.std_conditional)).toEqual([...(await model.observations()).std_conditional]);
  expect(read("s.csv").map((row) => +row.martingale)).toEqual([...(await model.subjects()).martingale]);

  const patient = visits.filter(({ id }) => id === "2");
  const input = csv(patient, ["id", "day", "bili", "age"]);
  const [risk] = records(mixlens(["predict", "m.json", "-", "--window", "365"], { cwd, input }).stdout);
  expect(+risk.risk).toBeCloseTo((await model.survival(patient, { from: "last", window: 365 })).risk[0], 12);
  expect(mixlens(["predict", "m.json", "-"], { cwd, input }).stderr).toContain("--times or --window");
});

test("an events file in another order gives the same fit, and the fixes name it", () => {
  const cwd = scratch();
  const subjects = visits.filter(({ day }) => day === "0").reverse();
  writeFileSync(join(cwd, "visits.csv"), csv(visits, ["id", "day", "bili"]));
  writeFileSync(join(cwd, "events.csv"), csv(subjects, ["id", "futime", "status", "age"]));
  const { stdout } = mixlens(["joint", "visits.csv", "--events", "events.csv", ...flags, ...PATIENT], { cwd });
  const { statistics } = json(["joint", data("pbcseq"), ...flags]);
  expect(stdout).toContain(`log-likelihood ${statistics.logLik.toFixed(2)}`);
  expect(stdout).toMatch(/312 subjects, 140 events[\s\S]*Hazard ratios[\s\S]*Findings/);
  expect(stdout).toMatch(/Try: mixlens joint visits.csv .*--events events.csv/);
});

test.each([
  [[], "mixlens-example.html", "De Backer"],
  [["joint"], "mixlens-example-joint.html", "Murtaugh"],
])("example %j credits its data and writes its report here", (operands, report, credit) => {
  const cwd = scratch();
  const { status, stdout, stderr } = mixlens(["example", ...operands], { cwd });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(readdirSync(cwd)).toEqual([report]);
  const html = readFileSync(join(cwd, report), "utf8");
  expect(html).toContain("<svg");
  for (const text of [stdout, html]) expect(text).toContain(credit);
});

test("ui names the built page", () => {
  const [address] = mixlens(["ui", "--no-open"]).stdout.match(/file:\S+/);
  expect(readFileSync(fileURLToPath(address), "utf8")).toContain("Content-Security-Policy");
});
