import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fitJoint } from "../../src/api/joint-model.js";
import { readTable } from "../../src/api/read-table.js";
import { dataFile } from "../support/data.js";

const known = JSON.parse(readFileSync("test/fixtures/joint.json", "utf8"));
const ourName = (term) => term.replace("Assoct", "value").replace("xi.", "h");

test("the PBC trial has the estimates and standard errors that JM gives", async () => {
  const { columns } = await readTable(dataFile("pbcseq"));
  const values = (column) => columns.get(column).values;
  const sex = columns.get("sex");
  const data = {
    ...Object.fromEntries(["id", "bili", "age", "futime", "status"].map((column) => [column, values(column)])),
    year: values("day").map((day) => day / 365.25),
    sex: Array.from(sex.codes, (code) => sex.levels[code]),
  };
  const model = await fitJoint(data, {
    formula: "log(bili) ~ year + (year | id)",
    event: "Surv(futime / 365.25, status == 2) ~ I(age/10 - 5) + sex",
    time: "year",
    baseline: "piecewise",
    knots: [2, 4, 6, 9],
    association: ["value", "value:sex"],
  });
  expect(Math.abs(model.statistics().logLik - known.logLik)).toBeLessThan(0.005);
  for (const { term, estimate, se } of known.parameters) {
    const ours = model.parameters().find((row) => row.term === ourName(term));
    expect(Math.abs(ours.estimate - estimate) / se, term).toBeLessThan(0.01);
    expect(Math.abs(ours.se / se - 1), term).toBeLessThan(0.01);
  }
});
