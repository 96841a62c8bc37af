import { expect, test } from "vitest";
import { seededRandom } from "../../src/numeric/random.js";
import { csvPieces } from "../../src/table/write-csv.js";

const written = (cells) =>
  Buffer.concat([...csvPieces([{ name: "x", cells }], cells.length)])
    .toString()
    .split("\n")
    .slice(1, -1);

/** A double and its neighbours. */
function around(value) {
  const [bits] = new BigInt64Array(Float64Array.of(value).buffer);
  return [...new Float64Array(BigInt64Array.of(bits - 2n, bits - 1n, bits, bits + 1n, bits + 2n).buffer)];
}

test("numbers are written as String writes them", () => {
  const random = seededRandom(1);
  const values = [0, -0, 2 ** 31, -(2 ** 31), 2 ** 31 - 1, Number.POSITIVE_INFINITY, Number.MIN_VALUE];
  for (let power = -25; power < 55; power++) values.push(...around(2 ** power), ...around(Number(`1e${power}`)));
  for (let k = 0; k < 20_000; k++) {
    const value = random.normal() * 10 ** (25 * random.uniform() - 8);
    values.push(value, Math.fround(value), Math.round(value), ...around(Number(value.toPrecision(1 + (k % 17)))));
  }
  const texts = written(Float64Array.from(values));
  expect(values.filter((value, k) => texts[k] !== String(value))).toEqual([]);
});

test("long and non-ASCII text arrives whole", () => {
  const cells = ["Zoë", "北京", "a😀", "x".repeat(300_000), "", "é".repeat(300_000)];
  expect(written(cells)).toEqual(cells);
});
