import { InputError } from "../errors.js";
import { describeRow } from "./lookup.js";
import { type DecimalMark, parseNumber } from "./numbers.js";
import type { Column, Table } from "./table.js";

const LIMIT_SIGN = /^(?:([<≤])|[>≥])=?\s*/;

/** Measurements, some of which are known only to lie beyond a limit. */
export interface CensoredValues {
  /** The measurement, or its limit. NaN is missing. */
  values: Float64Array;
  /** −1 where the measurement is at or below the value, 0 where it is exact, and 1 where it is at or above it. */
  sides: Int8Array;
}

const numberIn = (text: string, mark: DecimalMark): number => parseNumber(text.replace(LIMIT_SIGN, ""), mark);
const holdsNumber = (text: string): boolean => !Number.isNaN(numberIn(text, ".")) || !Number.isNaN(numberIn(text, ","));

/** Whether a cell is a limit of detection, such as `<0.5` or `≥ 1000`. */
export const isDetectionLimit = (text: string): boolean => LIMIT_SIGN.test(text) && holdsNumber(text);

function sideOf(text: string): number {
  const sign = LIMIT_SIGN.exec(text);
  if (!sign) return 0;
  return sign[1] ? -1 : 1;
}

/** A column of numbers and of cells such as `<0.5` and `>1000`, for every row of the table. Other text is refused. */
export function readCensored(table: Table, column: Column): CensoredValues {
  if ("values" in column) return { values: column.values, sides: new Int8Array(table.rowCount) };
  const { name, codes, levels, numbers } = column;
  const refusal = (level: number, reason: string) =>
    new InputError(
      `Column "${name}", ${describeRow(table, codes.indexOf(level))}, has "${levels[level].slice(0, 80)}" ${reason}`,
    );

  function readLevels(): number[] {
    const stray = levels.findIndex((text, level) => !holdsNumber(text) && codes.includes(level));
    if (stray >= 0) throw refusal(stray, "where censor() needs a number, or a limit such as <0.5.");
    const marks: DecimalMark[] = column.kind === "text" && column.decimal ? [column.decimal] : [".", ","];
    const readings = marks
      .map((mark) => levels.map((text) => numberIn(text, mark)))
      .filter((reading) => reading.every((value, level) => !Number.isNaN(value) || !holdsNumber(levels[level])));
    const marked = levels.findIndex((text) => !Object.is(numberIn(text, "."), numberIn(text, ",")));
    if (readings.length === 1 || marked < 0) return readings[0];
    throw refusal(
      marked,
      "where the mark could be decimal or for thousands. Write all numbers alike, or set --decimal.",
    );
  }

  const levelValues = numbers ?? readLevels();
  const levelSides = levels.map((text) => (numbers ? 0 : sideOf(text)));
  return {
    values: Float64Array.from(codes, (code) => (code < 0 ? Number.NaN : levelValues[code])),
    sides: Int8Array.from(codes, (code) => (code < 0 ? 0 : levelSides[code])),
  };
}
