import { strFromU8, unzipSync } from "fflate";
import { parseHTML } from "linkedom";
import mammoth from "mammoth";
import { describe, expect, test } from "vitest";
import { fitJoint, fitMixed, readTable } from "../../src/index.js";
import { dataFile } from "../support/data.js";

/** A Word file's text, and each table's rows of cells, as another program reads them. */
async function readWord(bytes) {
  const { value } = await mammoth.convertToHtml({ buffer: Buffer.from(bytes) });
  const { document } = parseHTML(`<main>${value}</main>`);
  const tables = [...document.querySelectorAll("table")].map((table) =>
    [...table.querySelectorAll("tr")].map((row) => [...row.children].map((cell) => cell.textContent)),
  );
  return { text: document.querySelector("main").textContent, tables };
}

const cellsOf = ({ columns }, name) => {
  const { values, codes, levels } = columns.get(name);
  return values ? [...values] : Array.from(codes, (code) => levels[code]);
};

describe("the tables of a binary outcome", async () => {
  const formula = "outcome ~ treatment * time + (1 | patientID)";
  const model = await fitMixed(await readTable(dataFile("toenail")), { formula, family: "binomial" });
  const results = {
    means: await model.averages({ by: "treatment", at: { time: 6 } }),
    marginalCoefficients: await model.marginalCoefficients(),
  };

  test("in Word have odds ratios, rounded, and the methods", async () => {
    const { text, tables } = await readWord(await model.tables({ format: "docx", ...results }));
    expect(tables[0][0]).toEqual(["Term", "Estimate", "SE", "Odds ratio", "95% CI", "p"]);
    expect(tables[0][3]).toEqual(["time", "−0.391", "0.044", "0.68", "0.62 to 0.74", "<0.001"]);
    expect(tables[0][4]).toEqual([
      "treatment (terbinafine) × time",
      "−0.137",
      "0.068",
      "0.872",
      "0.763 to 0.997",
      "0.044",
    ]);
    expect(tables[3][1]).toEqual(["itraconazole", "6", "146", "937", "0.183", "0.026", "0.138 to 0.238"]);
    expect(text).toMatch(/binomial mixed model with a logit link.*each patientID counting once.*type 2 Wald tests/);
  });

  test("in CSV and Excel keep every digit", async () => {
    const estimates = results.means.contrasts.map(({ estimate }) => estimate);
    const csv = await readTable(await model.tables({ format: "csv", ...results }));
    const titles = cellsOf(csv, "table");
    expect(cellsOf(csv, "estimate").filter((_, i) => titles[i].startsWith("Contrasts"))).toEqual(estimates);
    expect(cellsOf(csv, "ratio")[2]).toBe(Math.exp(model.parameters()[2].estimate));
    const workbook = await model.tables({ format: "xlsx", ...results });
    expect(cellsOf(await readTable(workbook, { sheet: "Contrasts" }), "estimate")).toEqual(estimates);
  });

  test("are refused in another format, or from something that is no result", async () => {
    await expect(model.tables({ format: "pdf" })).rejects.toThrow(/"docx", "xlsx" or "csv"/);
    await expect(model.tables({ format: "csv", means: model.averages() })).rejects.toThrow(/await model.averages/);
  });
});

test("a trial's tables say how the errors were modelled and the tests made", async () => {
  const options = { formula: "FEV1 ~ ARMCD * AVISIT", correlation: "us(AVISIT | USUBJID)", df: "kenward-roger" };
  const model = await fitMixed(await readTable(dataFile("fev")), options);
  const means = await model.averages({ compare: ["ARMCD", "AVISIT"], adjust: "dunnett" });
  const { text, tables } = await readWord(await model.tables({ format: "docx", means }));
  expect(text).toMatch(/repeated measures.*unstructured.*Kenward and Roger.*Dunnett’s method, for 7 contrasts/);
  expect(text).not.toMatch(/random effects/i);
  expect(tables[1].map(([name]) => name)).toEqual(
    expect.arrayContaining(["Error SD at VIS1", "Correlation of VIS1 and VIS2"]),
  );
});

test("headings and terms use the data file's variable labels", async () => {
  const data = await readTable(dataFile("fev"));
  Object.assign(data.columns.get("FEV1"), { label: "Lung function" });
  Object.assign(data.columns.get("ARMCD"), { label: "Planned arm" });
  const model = await fitMixed(data, { formula: "FEV1 ~ ARMCD * splines::ns(FEV1_BL, knots = 40:41) + (1 | USUBJID)" });
  const { text, tables } = await readWord(
    await model.tables({ format: "docx", means: await model.averages({ by: "ARMCD" }) }),
  );
  expect(text).toMatch(/Fixed effects on Lung function.*Marginal means of Lung function/);
  expect([tables[0][2][0], tables[2][0][0]]).toEqual(["Planned arm (TRT)", "Planned arm"]);
  expect(tables.at(-1)[3][0]).toBe("Planned arm × splines::ns(FEV1_BL, knots = 40:41)");
});

test("a joint model's tables have hazard ratios, and ratios of geometric means for a logarithm", async () => {
  const model = await fitJoint(await readTable(dataFile("pbcseq")), {
    formula: "log(bili) ~ day + sex + (1 | id)",
    event: "Surv(futime, status == 2) ~ age",
    time: "day",
    baseline: "weibull",
  });
  const survival = await model.averageSurvival({ times: [1000], by: "sex" });
  const { tables } = await readWord(await model.tables({ format: "docx", survival }));
  expect(Number(tables[3][1][3])).toBeCloseTo(survival.estimates[0].estimate, 2);
  expect([tables[0][0][3], tables[1][0][3]]).toEqual(["Ratio of geometric means", "Hazard ratio"]);
  const { estimate } = model.parameters().find(({ term }) => term === "value");
  expect([tables[1][2][0], tables[1][2][3]]).toEqual(["value of log(bili)", Math.exp(estimate).toFixed(2)]);
});

test("the user's text stays text in every format, also in a column that is named like a result", async () => {
  const arms = ["=1+1", "<w:p>&\u0007"];
  const rows = Array.from({ length: 24 }, (_, i) => ({ id: i % 6, p: arms[i % 2], y: Math.sin(i * i) + (i % 6) }));
  const model = await fitMixed(rows, { formula: "y ~ p + (1 | id)" });
  const means = await model.averages({ by: "p" });
  expect((await readWord(await model.tables({ format: "docx", means }))).text).toContain("<w:p>&\\u0007");
  expect(strFromU8(await model.tables({ format: "csv", means }))).toMatch(/data_p.*,'=1\+1,/s);
  const parts = Object.values(unzipSync(await model.tables({ format: "xlsx", means })))
    .map((part) => strFromU8(part))
    .join();
  expect([parts.includes("=1+1"), parts.includes("<f>"), parts.includes("\u0007")]).toEqual([true, false, false]);
});
