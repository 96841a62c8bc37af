/** The most bytes that `writeNumber` touches. */
export const NUMBER_BYTES = 32;

/** Outside these sizes a number has an exponent, or its scale is no exact double. */
const [SMALLEST, LARGEST] = [1e-6, 1e15];
const TENS = Float64Array.from({ length: 29 }, (_, k) => Number(`1e${k - 6}`));
const tenTo = (power: number): number => TENS[power + 6];
/** Half the gap between the doubles from 2ᵏ⁻²⁰ up. */
const HALF_GAPS = Float64Array.from({ length: 70 }, (_, k) => 2 ** (k - 20 - 53));
/** A choice this close, in units of the 17th digit, is too close for the rounding of what it rests on. */
const DOUBT = 1e-6;

const [MINUS, POINT, ZERO] = [0x2d, 0x2e, 0x30];
const PAIRS = Uint16Array.from({ length: 100 }, (_, k) => ((ZERO + Math.floor(k / 10)) << 8) + ZERO + (k % 10));
const bits = new DataView(new ArrayBuffer(8));

/** ab − fl(ab), exactly: each factor is split into halves, whose products need no rounding (Dekker 1971). */
function productError(a: number, b: number): number {
  const highA = a * 134_217_729 - (a * 134_217_729 - a);
  const highB = b * 134_217_729 - (b * 134_217_729 - b);
  return highA * highB - a * b + highA * (b - highB) + (a - highA) * highB + (a - highA) * (b - highB);
}

/** The nearest multiple of 100, 10 or 1, the first that lies within `reach`; NaN if there is any doubt. */
function roundestWithin(exact: number, reach: number): number {
  let step = 100;
  let nearest = 100 * Math.floor(exact * 0.01 + 0.5);
  while (Math.abs(nearest - exact) > reach + DOUBT) {
    step /= 10;
    nearest = step * Math.floor(exact / step + 0.5);
  }
  return Math.abs(nearest - exact) < Math.min(reach, step / 2) - DOUBT ? nearest : Number.NaN;
}

function writeEightDigits(digits: number, out: DataView, at: number): void {
  const high = (digits / 10_000) | 0;
  const low = digits - 10_000 * high;
  out.setUint32(at, (PAIRS[(high / 100) | 0] << 16) | PAIRS[high % 100]);
  out.setUint32(at + 4, (PAIRS[(low / 100) | 0] << 16) | PAIRS[low % 100]);
}

function writeWhole(whole: number, out: DataView, at: number): number {
  let end = at + 1;
  while (whole >= tenTo(end - at)) end++;
  for (let place = end - 1, left = whole; place >= at; place--, left = (left / 10) | 0)
    out.setUint8(place, ZERO + (left % 10));
  return end;
}

/**
 * Writes the text that `String(values[row])` gives, without making a string, and returns where it ends; or −1 for the
 * few values that are left to `String`. The size is scaled by a power of ten to 17 digits before the point, with no
 * rounding error. Any whole number within half a gap between doubles then reads back as the value, and the roundest is taken.
 */
export function writeNumber(values: Float64Array | Int32Array, row: number, out: DataView, start: number): number {
  const size = Math.abs(values[row]);
  let at = start;
  if (values[row] < 0) out.setUint8(at++, MINUS);
  if (size === (size | 0)) return writeWhole(size | 0, out, at);
  if (!(size >= SMALLEST && size < LARGEST)) return -1;

  bits.setFloat64(0, size);
  const binaryPower = (bits.getUint16(0) >> 4) - 1023;
  let power = Math.floor(binaryPower * 0.30103) + 1;
  if (size < tenTo(power)) power--;
  const scale = tenTo(16 - power);
  let head = Math.floor(size * scale * 1e-8);
  const exact = size * scale - head * 1e8 + productError(size, scale);
  const rounded = roundestWithin(exact, HALF_GAPS[binaryPower + 20] * scale);
  if (Number.isNaN(rounded)) return -1;
  const carry = rounded < 0 ? -1 : rounded < 1e8 ? 0 : 1;
  head += carry;

  // The digits go one place to the right of any that stand before the point, which are then moved back.
  const point = at + Math.max(power, 0) + 1;
  const first = at + Math.max(-power, 0) + 1;
  for (let place = at; place < first; place++) out.setUint8(place, ZERO);
  const leading = ((head | 0) / 1e8) | 0;
  out.setUint8(first, ZERO + leading);
  writeEightDigits((head - leading * 1e8) | 0, out, first + 1);
  writeEightDigits((rounded - carry * 1e8) | 0, out, first + 9);
  for (let place = at; place <= at + power; place++) out.setUint8(place, out.getUint8(place + 1));
  out.setUint8(point, POINT);
  let end = first + 17;
  while (out.getUint8(end - 1) === ZERO) end--;
  return end === point + 1 ? point : end;
}
