import { InputError } from "../../errors.js";
import { checkTableSize } from "../assemble.js";
import { decodeField } from "../decode.js";
import type { ReadOptions, Table } from "../table.js";
import { ByteReader } from "./bytes.js";
import { type Clock, fromRecords, SECONDS_PER_DAY, START_OF_1960, type Variable } from "./records.js";

/** The file is a stack of 80-byte cards, and each section is padded to a whole card. */
const CARD = 80;
const HEADER = "HEADER RECORD*******";
const DATETIME_FORMAT = /^(DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM.*|(E|B|IS)8601(D[TZNX]|LX))$/;
const DATE_FORMAT =
  /^(DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]|JULIAN|NLDATE.*|EURDF(DD|DE|MY|WDX|WKX)|(E|B|IS)8601DA)$/;
const TIME_FORMAT = /^(TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|(E|B|IS)8601T[MZ])$/;

interface Field {
  name: string;
  label: string;
  format: string;
  isText: boolean;
  width: number;
}

interface DataSet {
  name: string;
  fields: Field[];
  records: Uint8Array;
}

const skipToCard = (file: ByteReader): number => file.skip((CARD - (file.at % CARD)) % CARD);

/** Reads a header card whose name starts so, and returns the digits after the name. */
function readHeader(file: ByteReader, name: string): string {
  file.expect(HEADER + name);
  file.skip(28 - name.length);
  return String.fromCharCode(...file.take(32));
}

function readField(entry: ByteReader, isVersion8: boolean): Field {
  const [type, , width] = entry.list(4, () => entry.unsigned(2));
  const [name, label, format] = [entry.text(8), entry.text(40), entry.text(8)];
  if (!(type === 2 ? width >= 1 : type === 1 && width >= 2 && width <= 8)) throw new Error("a variable is malformed");
  entry.skip(24);
  return { name: (isVersion8 && entry.text(32)) || name, label, format, isText: type === 2, width };
}

/** Version 8 lists labels over 40 bytes after the variables, and version 9 long formats with them. */
function readLongLabels(file: ByteReader, fields: Field[]): void {
  const hasFormats = file.sees(`${HEADER}LABELV9`);
  file.list(Number.parseInt(readHeader(file, "LABELV"), 10), () => {
    const [place, ...lengths] = file.list(hasFormats ? 5 : 3, () => file.unsigned(2));
    const [, label, format] = lengths.map((length) => file.text(length));
    const field = fields[place - 1];
    if (!field) throw new Error("a label names a variable that is not there");
    Object.assign(field, { label: label || field.label, format: format || field.format });
  });
  skipToCard(file);
}

function readDataSet(file: ByteReader): DataSet {
  const isVersion8 = file.sees(`${HEADER}MEMBV8`);
  const entryBytes = Number(readHeader(file, "MEMB").slice(26, 30));
  readHeader(file, "DSC");
  const name = decodeField(file.take(2 * CARD).subarray(8, isVersion8 ? 40 : 16), file.encoding);
  const count = Number(readHeader(file, "NAM").slice(0, 10));
  checkTableSize(0, count);
  const fields = file.list(count, () => readField(file.part(entryBytes), isVersion8));
  skipToCard(file);
  if (file.sees(`${HEADER}LABELV`)) readLongLabels(file, fields);
  readHeader(file, "OBS");
  const start = file.at;
  while (file.remaining > 0 && !file.sees(`${HEADER}MEMB`)) file.skip(CARD);
  return { name, fields, records: file.bytes.subarray(start, file.at) };
}

/**
 * A number in IBM's floating point: a sign bit, a power of 16 in excess of 64, and a fraction of up to 7 bytes.
 * With a fraction of zero, the first byte is the character of a missing value (. or _ or A to Z), or else the number is 0.
 */
function ibmNumber(bytes: Uint8Array, at: number, width: number): number {
  let fraction = 0;
  for (let k = width - 1; k > 0; k--) fraction = (fraction + bytes[at + k]) / 256;
  const first = bytes[at];
  if (fraction === 0) return /[._A-Z]/.test(String.fromCharCode(first)) ? Number.NaN : 0;
  return (first & 128 ? -fraction : fraction) * 16 ** ((first & 127) - 64);
}

function clockOf(format: string): Clock | undefined {
  const name = format.toUpperCase().replace(/\d*(\.\d*)?$/, "");
  if (DATETIME_FORMAT.test(name)) return { perDay: SECONDS_PER_DAY, epoch: START_OF_1960 };
  if (DATE_FORMAT.test(name)) return { perDay: 1, epoch: START_OF_1960 };
  return TIME_FORMAT.test(name) ? { perDay: SECONDS_PER_DAY } : undefined;
}

/** The file does not count its records. They end where only the spaces that pad the last card are left. */
function countRecords(records: Uint8Array, recordBytes: number): number {
  const filled = records.findLastIndex((byte) => byte !== 32) + 1;
  const count = Math.ceil(Math.max(filled, records.length - CARD + 1, 0) / recordBytes);
  if (count * recordBytes > records.length) throw new Error("its last row is cut short");
  return count;
}

function chooseDataSet(sets: DataSet[], wanted: ReadOptions["sheet"]): DataSet {
  const named = sets.find(({ name }) => name.toLowerCase() === String(wanted).toLowerCase());
  const chosen = wanted === undefined && sets.length === 1 ? sets[0] : (named ?? sets[Number(wanted) - 1]);
  if (chosen) return chosen;
  throw new InputError(
    `The file has the data sets ${sets.map(({ name }) => `"${name}"`).join(", ")}. Choose one with --sheet.`,
  );
}

/** Reads a SAS transport file, by SAS's technical paper TS-140 and its sequel for versions 8 and 9. */
export function readTransport(bytes: Uint8Array, options: ReadOptions): Table {
  const file = new ByteReader(bytes);
  Object.assign(file, { littleEndian: false, encoding: options.encoding ?? file.encoding });
  file.skip(3 * CARD);
  const sets = [readDataSet(file)];
  while (file.remaining > 0) sets.push(readDataSet(file));
  const { fields, records } = chooseDataSet(sets, options.sheet);
  let recordBytes = 0;
  const variables = fields.map(({ name, label, format, isText, width }): Variable => {
    const offset = recordBytes;
    recordBytes += width;
    const read = (record: number) =>
      isText
        ? decodeField(records.subarray(record + offset, record + offset + width), file.encoding)
        : ibmNumber(records, record + offset, width);
    return { name, label, isText, clock: clockOf(format), read };
  });
  return fromRecords(variables, countRecords(records, recordBytes), recordBytes, options);
}
