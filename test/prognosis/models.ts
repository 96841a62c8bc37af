import { readFileSync } from "node:fs";
import { fitJoint } from "../../src/index.js";

const [header, ...lines] = readFileSync("data/pbcseq.csv", "utf8").replaceAll('"', "").trim().split(/\r?\n/);

/** The PBC visits as row objects, with time in years. */
export const pbc = lines.map((line) => {
  const cells = line
    .split(",")
    .map((cell) => (cell === "NA" ? null : Number.isNaN(Number(cell)) ? cell : Number(cell)));
  const row = Object.fromEntries(header.split(",").map((name, c) => [name, cells[c]]));
  return { ...row, year: row.day / 365.25, years: row.futime / 365.25 };
});

const formula = "log(bili) ~ year + (year | id)";
const common = { formula, time: "year" };

export const OPTIONS = {
  single: { ...common, event: "Surv(years, status == 2) ~ age", baseline: "weibull" },
  competing: { ...common, event: "Surv(years, status) ~ age", baseline: "weibull", censored: 0 },
  stratified: {
    ...common,
    formula: "log(bili) ~ ns(year, 2) + edema + (year | id)",
    event: "Surv(years, status == 2) ~ age + age:year + strata(sex)",
    association: ["value", "slope"],
    knots: [4],
    variance: "~ year",
  },
  several: {
    ...common,
    formula: [formula, "hepato ~ year + (1 | id)"],
    family: ["gaussian", "binomial"],
    event: "Surv(years, status) ~ age",
    baseline: "piecewise",
    knots: [3, 6],
    censored: 0,
  },
};

const fitted = {};

export const modelOf = (name) => (fitted[name] ??= fitJoint(pbc, OPTIONS[name]));

/** A patient who is not in the data. */
export const patient = [1.1, 1.3, 1.9, 2.6, 4.2].map((bili, j) => ({
  id: "new",
  year: [0, 0.5, 1, 2, 3][j],
  bili,
  hepato: j > 2 ? 1 : 0,
  edema: j > 3 ? 0.5 : 0,
  age: 55,
  sex: "f",
}));

/** Some entries of each column. */
export const pick = (columns, keep) =>
  Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, [...values].filter((_, i) => keep(i))]));
