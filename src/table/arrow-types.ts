import { type DataType, type Field, IntervalUnit, Precision, Type } from "@uwdata/flechette";
import { decimalValue, intervalInDays, textOfBytes, textOfFixedBytes } from "./cells.js";
import { widenFloat } from "./numbers.js";
import type { StoredColumn } from "./stored.js";

/** How a cell of an Arrow type becomes a plain value, unless it is one. Lengths of time and times of day are in days. */
export function converterOf(type: DataType): ((cell: never) => unknown) | undefined {
  switch (type.typeId) {
    case Type.Dictionary:
      return converterOf(type.dictionary);
    case Type.Float:
      return type.precision === Precision.SINGLE ? widenFloat : undefined;
    case Type.Decimal:
      return (digits: bigint | number) => decimalValue(BigInt(digits), type.scale);
    case Type.Duration:
    case Type.Time:
      // The units 0 to 3 are seconds, milliseconds, microseconds and nanoseconds.
      return (count: bigint | number) => Number(count) / (86_400 * 1000 ** type.unit);
    case Type.Interval:
      if (type.unit === IntervalUnit.YEAR_MONTH) return (months: number) => intervalInDays(months, 0, 0);
      if (type.unit === IntervalUnit.DAY_TIME) return ([days, ms]: number[]) => intervalInDays(0, days, ms / 1e3);
      return ([months, days, ns]: number[]) => intervalInDays(months, days, ns / 1e9);
    case Type.FixedSizeBinary:
      return textOfFixedBytes;
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
      return textOfBytes;
    default:
      return undefined;
  }
}

/** Polars lists an Enum's levels as "3;low4;high", each after its length in bytes. */
function polarsLevels(listed: string): string[] {
  const bytes = new TextEncoder().encode(listed);
  const levels: string[] = [];
  for (let at = 0; at < bytes.length; ) {
    const start = bytes.indexOf(";".charCodeAt(0), at) + 1;
    const length = Number(textOfBytes(bytes.subarray(at, start - 1)));
    if (start === 0 || !(length >= 0)) throw new Error("the levels of an Enum are cut short");
    levels.push(textOfBytes(bytes.subarray(start, start + length)));
    at = start + length;
  }
  return levels;
}

/** What a field declares of a factor, given the entries of its dictionary. */
export function factorOf(field: Field | undefined, dictionary: unknown[]): StoredColumn["factor"] {
  for (const [key, value] of field?.metadata ?? []) {
    if (key.startsWith("_PL_ENUM_VALUES")) return { order: polarsLevels(value) };
    // A Categorical of Polars lists its levels as they first appear, and the order of rows must not choose the reference.
    if (key.startsWith("_PL_CATEGORICAL")) return {};
  }
  return { order: dictionary };
}
