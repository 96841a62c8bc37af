import { expect, test } from "vitest";
import { describeRow } from "../../src/table/lookup.js";
import { contents, fixture, read, texts, used } from "./contents.js";

const NA = Number.NaN;

test("measures become long by their stems, and the other columns repeat", async () => {
  const table = await read("id,arm,score_0,score_16,score_8,bp0,bp16\n007,a,1,3,2,120,125\n7,b,4,6,NA,130,135\n", {
    wide: ["score", "bp"],
  });
  expect(contents(table)).toMatchObject({
    arm: ["a", "a", "a", "b", "b", "b"],
    row: [1, 1, 1, 2, 2, 2],
    visit: [0, 8, 16, 0, 8, 16],
    score: [1, 2, 3, 4, NA, 6],
    bp: [120, NA, 125, 130, NA, 135],
  });
  expect(texts(used(table, "id"))).toEqual(["007", "007", "007", "7", "7", "7"]);
  expect(describeRow(table, 4)).toBe("line 3 at visit 8");
});

test.each([
  ["y.post,y.pre", "y", ["pre", "post"], [2, 1]],
  ["T1_y,T2_y", "y", [1, 2], [1, 2]],
  ["yWeek8,yBaseline", "y", ["Baseline", "Week8"], [2, 1]],
  ["y_left,y_right", "y", ["left", "right"], [1, 2]],
  ["late,early", "y=early,late", ["early", "late"], [2, 1]],
  ["0,12", "y=0,12", [0, 12], [1, 2]],
])("%s with %s", async (header, entry, visit, y) =>
  expect(contents(await read(`year,${header}\n2020,1,2\n`, { wide: [entry] }))).toEqual({
    year: [2020, 2020],
    row: [1, 1],
    visit,
    y,
  }),
);

test("dates stay dates, limits of detection stay, and a name in use is not replaced", async () => {
  const table = await read("visit;on1;on2;y1;y2\nx;2020-04-03;2020-04-13;1,5;<0,5\n", { wide: ["on", "y"] });
  expect(contents(table)).toMatchObject({
    visit: ["x", "x"],
    wide_visit: [1, 2],
    on: [18355, 18365],
    y: ["1,5", "<0,5"],
  });
  expect(used(table, "on").kind).toBe("date");
});

test("value labels keep the order of their codes", async () => {
  const table = await fixture("programs/wide.dta", { wide: ["mood"] });
  expect(used(table, "mood")).toMatchObject({ levels: ["low", "fair", "good"], numbers: [1, 2, 3] });
  expect(contents(table).mood).toEqual(["good", "low", "fair", "good"]);
});

test.each([
  [["y"], /"y_total" is a visit.*List the columns/],
  [["z"], /no two columns such as z_1/],
  [["y=y1,y3"], /no column "y3"/],
  [["y=y1,y1"], /different columns/],
  [["id=y1,y2"], /second column "id"/],
  [["y=y1,y2", "z=y_total"], /1 columns for z, but y has 2/],
])("%j is refused", (wide, message) => expect(read("id,y1,y2,y_total\n1,2,3,5\n", { wide })).rejects.toThrow(message));
