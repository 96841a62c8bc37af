import { tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import { readTable } from "../../src/api/read-table.js";
import { toTable } from "../../src/table/convert.js";
import { cells, contents, fixture, texts, used } from "./contents.js";

const NA = Number.NaN;

// The expected values are those that make.py hands to pyarrow and Polars.
describe.each(["parquet", "feather"])("%s", (format) => {
  test("a factor keeps its levels and their order", async () => {
    const table = await fixture(`types.${format}`);
    const orders = {
      arm: ["placebo", "low", "high"],
      region: ["EU", "NA", "SA"],
      site: ["10", "2", "3"],
      group: ["2", "3", "10"],
    };
    for (const [name, levels] of Object.entries(orders))
      expect(used(table, name)).toMatchObject({ levels, declared: true });
    expect(contents(table)).toMatchObject({ arm: ["high", "placebo", null, "low"], region: ["NA", "EU", "SA", "NA"] });
    expect(contents(await fixture(`types.${format}`, { missing: ["NA"] })).region).toEqual([null, "EU", "SA", null]);
  });

  test("numbers are those that were meant, lengths of time are days, and ids stay distinct", async () => {
    const table = await fixture(`types.${format}`);
    expect(contents(table)).toMatchObject({
      dose: [0.2, 0.1, NA, 1234.567],
      price: [1.453, -0.1, NA, 918],
      wait: [0.25, 1.5, NA, 0],
      clock: [0.25, 0.5, NA, 0],
      key: ["01", "ff", "fe", "01"].map((end) => `00000000-0000-0000-0000-0000000000${end}`),
      hash: ["0xff", "0xfe", null, "ok"],
    });
    expect(texts(used(table, "account"))).toEqual(["10000000000000000001", "10000000000000000002", null, "1"]);
  });

  test("an Enum of Polars has an order, and a Categorical has none", async () => {
    const table = await fixture(`polars.${format}`);
    expect(used(table, "arm")).toMatchObject({ levels: ["placebo", "low", "high"], declared: true });
    expect(contents(table)).toEqual({ arm: ["high", "placebo", null, "low"], site: ["2", "10", "3", "2"] });
    expect(used(table, "site").declared).toBeUndefined();
  });
});

test("a Parquet interval is a number of days", async () => {
  const interval = (...parts) => new Uint8Array(Uint32Array.from(parts).buffer);
  const file = parquetWriteBuffer({
    columnData: [{ name: "gap", data: [interval(0, 3, 43_200_000), interval(12, 0, 0)] }],
    schema: [
      { name: "root", num_children: 1 },
      {
        name: "gap",
        type: "FIXED_LEN_BYTE_ARRAY",
        type_length: 12,
        converted_type: "INTERVAL",
        repetition_type: "REQUIRED",
      },
    ],
  });
  expect(contents(await readTable(file))).toEqual({ gap: [3.5, 365.25] });
});

test("a big-endian Arrow stream is refused", async () => {
  // A message of version 5 that holds a schema of no fields, whose byte order is 1 (Message.fbs and Schema.fbs).
  const message =
    "10000000 0a000c00 04000600 08000000 0c000000 04000100 0c000000 06000800 04000000 08000000 01000000 00000000";
  const stream = Buffer.from(`ffffffff 30000000 ${message} ffffffff 00000000`.replaceAll(" ", ""), "hex");
  await expect(readTable(stream)).rejects.toThrow(/big-endian/);
  expect(contents(await readTable(tableToIPC(tableFromArrays({ x: [1.5] }), {})))).toEqual({ x: [1.5] });
});

test("single precision gives back any number of up to six digits", () => {
  const meant = [-30, -7, -3, 0, 2].flatMap((power) =>
    [1, 25, 333, 123456, 999999].map((digits) => Number(`${digits}e${power - 3}`)),
  );
  expect(cells(toTable({ x: Float32Array.from(meant) }).columns.get("x"))).toEqual(meant);
});

test("a factor of numbers keeps them, and one that R made of a measurement with a stray text is refused", async () => {
  const factorOf = async (x) => used(await readTable(tableToIPC(tableFromArrays({ x }), {})), "x");
  expect(await factorOf(["10", "2"])).toMatchObject({ declared: true, numbers: [10, 2] });
  const measured = Array.from({ length: 12 }, (_, k) => `${k}.5`);
  await expect(factorOf([...measured, "<0.5"])).rejects.toThrow(/"<0.5" among numbers/);
});
