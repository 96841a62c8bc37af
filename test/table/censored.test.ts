import { expect, test } from "vitest";
import { readTable } from "../../src/api/read-table.js";
import { checkUnambiguous } from "../../src/table/ambiguity.js";
import { readCensored } from "../../src/table/censored.js";

async function columnOf(cells, options?) {
  const text = `id\ty\n${cells.map((cell, row) => `${row}\t${cell}`).join("\n")}`;
  const table = await readTable(new TextEncoder().encode(text), options);
  return [table, table.columns.get("y")];
}

test.each([
  [["<0.5", "2.25", "NA", "> 1000", "≤-1"], {}, [0.5, 2.25, Number.NaN, 1000, -1], [-1, 0, 0, 1, -1]],
  [["<0,5", "2,25", ">=9"], {}, [0.5, 2.25, 9], [-1, 0, 1]],
  [[">1,000", "12"], { decimal: "." }, [1000, 12], [1, 0]],
  [["1", "2"], {}, [1, 2], [0, 0]],
])("%j gives its own limits", async (cells, options, values, sides) => {
  const censored = readCensored(...(await columnOf(cells, options)));
  expect([[...censored.values], [...censored.sides]]).toEqual([values, sides]);
});

test.each([
  [["<0.5", "<LOQ", "2"], /line 3, has "<LOQ" where censor/],
  [["12", ">1,000"], /line 3, has ">1,000".*--decimal/],
])("%j is refused inside censor()", async (cells, message) => {
  const found = await columnOf(cells);
  expect(() => readCensored(...found)).toThrow(message);
});

test.each([[["1.5", "<0.5", "2"]], [["<35", "<35", "<35", "41", "<35", "52"]], [["12", ">1000"]]])(
  "%j is refused outside censor(), which the message offers",
  async (cells) => {
    const found = await columnOf(cells);
    expect(() => checkUnambiguous(...found)).toThrow(/censor\(y\).*factor\(y\)/);
  },
);

test.each([[["<35", "35-50", ">50"]], [["<65", ">=65"]], [["0", "1", "2", ">2"]]])(
  "%j are categories",
  async (cells) => {
    const found = await columnOf(cells);
    expect(() => checkUnambiguous(...found)).not.toThrow();
  },
);
