import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { data, json, mixlens, PATIENT, records, SLEEP, scratch } from "./run.js";

// Expected values are lme4's and lmerTest's.
const fit = ["fit", data("sleepstudy"), ...SLEEP];
const toenail = [
  "fit",
  data("toenail"),
  "--formula",
  "outcome ~ treatment * time + (1 | patientID)",
  "--family",
  "binomial",
];

test("the summary gives the estimates, SDs, correlation and means", () => {
  const { status, stdout, stderr } = mixlens(fit);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toContain("180 rows used, none dropped; 18 levels of Subject");
  expect(stdout).toMatch(/Days +10\.467 +1\.546 +7\.206 +13\.729 +17\.0 +6\.77 +<0\.0001/);
  expect(stdout).toMatch(/Days +35\.07 +5\.922 .* 0\.07\n/);
  expect(stdout).toMatch(/observed +conditional +marginal +zero-effect\n +Reaction( +298\.5){4}/);
});

test("--json prints statistics and parameters alone, also for semicolons on standard input", () => {
  const result = json(fit);
  expect(Object.keys(result)).toEqual(["statistics", "parameters"]);
  expect(result.statistics.logLik).toBeCloseTo(-871.8141, 3);
  const input = `Sleep study\r\n\r\n${readFileSync(data("sleepstudy"), "utf8").replaceAll(",", ";").replaceAll(".", ",")}`;
  expect(json(["fit", "-", ...SLEEP], { input })).toEqual(result);
});

test("--reference sets the level that the others are compared with", () => {
  const { parameters } = json([...toenail, "--reference", "treatment=terbinafine"]);
  expect(parameters[1].term).toBe("treatmentitraconazole");
});

test("--rows skips dropped rows and unused columns, and a saved model predicts the same means", () => {
  const cwd = scratch();
  const [header, ...lines] = readFileSync(data("sleepstudy"), "utf8").trim().split("\n");
  lines[0] = lines[0].replace(/^[\d.]+/, "NA");
  writeFileSync(join(cwd, "a.csv"), [`${header},name`, ...lines.map((line) => `${line},private`)].join("\n"));
  json(["fit", "a.csv", ...SLEEP, "--rows", "rows.csv", "--save", "model.json", "--save-effects"], { cwd });
  const rows = records(readFileSync(join(cwd, "rows.csv"), "utf8"));
  expect(rows[0]).toMatchObject({ row: "2", Subject: "308", Days: "1", observed: "258.7047" });
  expect(rows[0]).not.toHaveProperty("name");
  for (const target of ["conditional", "marginal"]) {
    const predicted = records(mixlens(["predict", "model.json", "a.csv", "--target", target], { cwd }).stdout);
    expect(+predicted[1][`fitted_${target}`]).toBeCloseTo(+rows[0][`fitted_${target}`], 8);
  }
});

test("--parameters takes what --json prints, or a table", () => {
  const cwd = scratch();
  const fitted = json([...fit, "--method", "ML"]);
  writeFileSync(join(cwd, "p.json"), JSON.stringify(fitted));
  const lines = fitted.parameters.map(
    ({ component, group = "", term, estimate }) => `${component},${group},"${term}",${estimate}`,
  );
  writeFileSync(join(cwd, "p.csv"), ["component,group,term,estimate", ...lines].join("\n"));
  for (const file of ["p.json", "p.csv"]) {
    const { statistics } = json([...fit, "--parameters", file], { cwd });
    expect(statistics.method).toBe("given");
    expect(statistics.logLik).toBeCloseTo(-875.9697, 3);
  }
  expect(mixlens([...fit, "--parameters", "p.csv"], { cwd })).toMatchObject({ status: 0, stderr: "" });
});

test("answers for a paper", () => {
  const flags = ["--at", "Days=0,9", "--tests", "--explained", "--intervals", "profile", "--term", "Days"];
  const { means, tests, explained, intervals } = json([...fit, ...flags]);
  expect(means.contrasts[0].estimate).toBeCloseTo(9 * 10.46729, 3);
  expect(tests[0].statistic).toBeCloseTo(45.85, 1);
  expect(explained.r2Conditional).toBeCloseTo(0.799, 3);
  expect(intervals.parameters[0].lower).toBeCloseTo(7.3587, 2);
  expect(mixlens([...fit, ...flags]).stdout).toMatch(/difference +9 vs 0 +94\.21[\s\S]*Profile-likelihood/);
});

test("the bootstrap is the same on one thread and two", () => {
  const run = (threads) => json([...toenail, "--intervals", "bootstrap", "--replicates", "40", "--threads", threads]);
  expect(run("2")).toEqual(run("1"));
});

test("compare takes repeated formulas, or --vs", () => {
  const simple = ["compare", data("sleepstudy"), "--formula", "Reaction ~ Days + (1 | Subject)", "--method", "ML"];
  const comparison = json([...simple, ...SLEEP]);
  expect(comparison.models[1].statistic).toBeCloseTo(42.139, 2);
  expect(json([...simple, "--vs", ...SLEEP])).toEqual(comparison);
});

test("a fit that does not converge exits 1 and says so", () => {
  const rows = Array.from({ length: 200 }, (_, row) => `${row % 20},${row % 2}`);
  const { status, stdout } = mixlens(["fit", "-", "--formula", "y ~ 1 + (1 | id)", "--family", "binomial"], {
    input: `id,y\n${rows.join("\n")}`,
  });
  expect(stdout).toContain("DID NOT CONVERGE");
  expect(status).toBe(1);
});

test("an id as a fixed effect is refused in little memory", () => {
  const rows = Array.from({ length: 200_000 }, (_, row) => `p${row >> 1},${row % 50},${row % 7}`);
  const options = {
    input: `id,site,y\n${rows.join("\n")}`,
    env: { ...process.env, NODE_OPTIONS: "--max-old-space-size=100" },
  };
  const { status, stderr } = mixlens(["fit", "-", "--formula", "y ~ id + (1 | site)"], options);
  expect(stderr).toMatch(/id.*levels/);
  expect(status).toBe(2);
});

test("findings follow the summary, and a fix's command runs as printed and clears its flag", () => {
  const simple = ["fit", data("sleepstudy"), "--formula", "Reaction ~ Days + (1 | Subject)"];
  expect(mixlens([...simple, ...PATIENT]).stdout).toMatch(/Means over[\s\S]*\nFindings\n[\s\S]*Try: mixlens fit /);
  expect(mixlens([...simple, "--no-diagnose"]).stdout).not.toContain("Findings");
  const { check, command } = json([...simple, "--diagnose", ...PATIENT]).diagnosis.findings[0];
  const words = command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
  const { findings } = json([...words.slice(1), "--diagnose", ...PATIENT]).diagnosis;
  expect(findings.filter(({ flagged }) => flagged).map((finding) => finding.check)).not.toContain(check);
});
