const utf8 = new TextDecoder("utf-8", { fatal: true });
const DAYS_PER_MONTH = 365.25 / 12;

const hexadecimal = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** Bytes as text. Those that are not UTF-8, such as a hash used as an id, are spelled out so that they stay distinct. */
export function textOfBytes(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    return `0x${hexadecimal(bytes)}`;
  }
}

/** Bytes of a fixed length: 16 are spelled as a UUID is. */
export function textOfFixedBytes(bytes: Uint8Array): string {
  return bytes.length === 16
    ? hexadecimal(bytes).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")
    : textOfBytes(bytes);
}

/** The decimal `digits` × 10^−scale. A whole number stays a BigInt, so that a long id keeps every digit. */
export function decimalValue(digits: bigint, scale: number): bigint | number {
  // No decimal type has more than 76 digits, so only a damaged file has a scale that would be costly to raise ten to.
  if (Math.abs(scale) > 100) throw new Error(`a decimal has the scale ${scale}`);
  if (scale <= 0) return digits * 10n ** BigInt(-scale);
  const unit = 10n ** BigInt(scale);
  return digits % unit === 0n ? digits / unit : Number(`${digits}e-${scale}`);
}

/** A calendar interval in days, with a month of average length. */
export const intervalInDays = (months: number, days: number, seconds: number): number =>
  months * DAYS_PER_MONTH + days + seconds / 86_400;

/** Converts the cells that are not missing. */
export function mapCells<Cell>(cells: ArrayLike<unknown>, convert: (cell: Cell) => unknown): unknown[] {
  return Array.from(cells, (cell) => (cell === null || cell === undefined ? null : convert(cell as Cell)));
}
