import { checkTableSize } from "../assemble.js";
import { decodeField } from "../decode.js";
import type { ReadOptions, Table } from "../table.js";
import { ByteReader } from "./bytes.js";
import { type Clock, fromRecords, SECONDS_PER_DAY, type Variable } from "./records.js";
import { expandCases, inflateCases, SYSTEM_MISSING } from "./spss-cases.js";
import { readDictionary, type SpssDictionary, type SpssVariable } from "./spss-dictionary.js";

/** The subtypes of extension records. */
const [MACHINE, LONG_NAMES, VERY_LONG_TEXTS, ENCODING, LONG_TEXT_LABELS, LONG_TEXT_MISSING] = [3, 13, 14, 20, 21, 22];
/** DATE, DATETIME, ADATE, JDATE, MOYR, QYR, WKYR, EDATE, SDATE and YMDHMS count seconds from 1582-10-14. */
const DATE_FORMATS = [20, 22, 23, 24, 28, 29, 30, 38, 39, 41];
const START_OF_CALENDAR = -141_428;
/** TIME, DTIME and MTIME are lengths of time in seconds. */
const TIME_FORMATS = [21, 25, 40];
const CODE_PAGES: Record<number, string> = {
  874: "windows-874",
  932: "shift_jis",
  936: "gbk",
  949: "euc-kr",
  950: "big5",
  28591: "iso-8859-1",
};
/** A text over 255 bytes is stored as several variables, one for every 252 bytes, each of which holds 255. */
const [BYTES_PER_SEGMENT, BYTES_IN_SEGMENT] = [252, 255];

function encodingOf({ extensions }: SpssDictionary): string {
  const [named, machine] = [extensions.get(ENCODING), extensions.get(MACHINE)];
  if (named) return named.text(named.remaining);
  const page = machine?.list(8, () => machine.int32())[7] ?? 0;
  return CODE_PAGES[page] ?? (page >= 1250 && page <= 1258 ? `windows-${page}` : "utf-8");
}

/** Names are matched as bytes, since a short name may end in the middle of a character. */
const keyOf = (name: Uint8Array): string => name.join().replace(/(,32|,0)+$/, "");

/** A record of the form SHORT=value, with a tab between entries. */
function pairsIn(record?: ByteReader): Map<string, Uint8Array> {
  const pairs = new Map<string, Uint8Array>();
  const bytes = record?.bytes ?? new Uint8Array(0);
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf("\t".charCodeAt(0), start);
    if (end < 0) end = bytes.length;
    const entry = bytes.subarray(start, end);
    const equals = entry.indexOf("=".charCodeAt(0));
    if (equals > 0) pairs.set(keyOf(entry.subarray(0, equals)), entry.subarray(equals + 1));
  }
  return pairs;
}

/** Texts over 8 bytes have their value labels and missing values in records of their own, under their long names. */
function addLongTextDetails({ extensions }: SpssDictionary, byName: Map<string, SpssVariable>): void {
  const counted = (record: ByteReader) => record.take(record.int32());
  const labels = extensions.get(LONG_TEXT_LABELS);
  while (labels?.remaining) {
    const variable = byName.get(keyOf(counted(labels)));
    labels.skip(4);
    const pairs = labels.list(labels.int32(), (): [Uint8Array, Uint8Array] => [counted(labels), counted(labels)]);
    if (variable) variable.valueLabels = pairs;
  }
  const missing = extensions.get(LONG_TEXT_MISSING);
  while (missing?.remaining) {
    const variable = byName.get(keyOf(counted(missing)));
    const [count, length] = [missing.unsigned(1), missing.int32()];
    const values = missing.list(count, () => missing.take(length));
    if (variable) variable.missing = values;
  }
}

function clockOf(format: number): Clock | undefined {
  if (DATE_FORMATS.includes(format)) return { perDay: SECONDS_PER_DAY, epoch: START_OF_CALENDAR };
  return TIME_FORMATS.includes(format) ? { perDay: SECONDS_PER_DAY } : undefined;
}

/** A variable, from the segments that store it: one, but for a very long text. */
function variableOf(name: string, segments: SpssVariable[], cases: ByteReader): Variable {
  const [{ width, slot, label, format, missing, hasMissingRange, valueLabels }] = segments;
  const { view, bytes, littleEndian, encoding } = cases;
  const isText = width > 0;
  const text = (field: Uint8Array) => decodeField(field, encoding);
  const decode = (field: Uint8Array) =>
    isText ? text(field) : new DataView(field.buffer, field.byteOffset).getFloat64(0, littleEndian);
  const codes = missing.map(decode);
  const [low, high] = (hasMissingRange ? codes.splice(0, 2) : []) as number[];
  const joined = new Uint8Array(BYTES_IN_SEGMENT * (segments.length - 1) + segments[segments.length - 1].width);

  function readText(record: number): string {
    for (const [at, segment] of segments.entries()) {
      const start = record + 8 * segment.slot;
      joined.set(bytes.subarray(start, start + segment.width), BYTES_IN_SEGMENT * at);
    }
    const value = text(joined);
    return codes.includes(value) ? "" : value;
  }

  function readNumber(record: number): number {
    const value = view.getFloat64(record + 8 * slot, littleEndian);
    return value === SYSTEM_MISSING || codes.includes(value) || (value >= low && value <= high) ? Number.NaN : value;
  }

  return {
    name,
    label: label && text(label),
    valueLabels:
      valueLabels.length > 0
        ? new Map(valueLabels.map(([value, meaning]) => [decode(value), text(meaning)]))
        : undefined,
    isText,
    clock: clockOf(format),
    read: isText ? readText : readNumber,
  };
}

function variablesOf(dictionary: SpssDictionary, cases: ByteReader): Variable[] {
  const { variables, extensions } = dictionary;
  const [longNames, longWidths] = [pairsIn(extensions.get(LONG_NAMES)), pairsIn(extensions.get(VERY_LONG_TEXTS))];
  const names = variables.map(({ shortName }) => longNames.get(keyOf(shortName)) ?? shortName);
  addLongTextDetails(dictionary, new Map(variables.map((variable, at) => [keyOf(names[at]), variable])));
  const found: Variable[] = [];
  for (let at = 0; at < variables.length; ) {
    const width = longWidths.get(keyOf(variables[at].shortName));
    const count = width ? Math.ceil(Number(decodeField(width, cases.encoding)) / BYTES_PER_SEGMENT) : 1;
    if (!(count >= 1 && at + count <= variables.length)) throw new Error("a long text lacks some of its parts");
    found.push(variableOf(decodeField(names[at], cases.encoding), variables.slice(at, at + count), cases));
    at += count;
  }
  return found;
}

/** Reads a .sav or .zsav file, by the layout in the appendix "System File Format" of the PSPP Developers Guide. */
export async function readSpss(bytes: Uint8Array, options: ReadOptions): Promise<Table> {
  const file = new ByteReader(bytes);
  file.skip(64);
  // The layout code is 2 or 3, so its first byte shows the byte order.
  file.littleEndian = file.take(4)[0] !== 0;
  const [, compression, weightSlot, statedRows] = file.list(4, () => file.int32());
  if (compression < 0 || compression > 2) throw new Error(`it has the unknown compression ${compression}`);
  const bias = file.float64();
  file.skip(84);
  const dictionary = readDictionary(file);
  checkTableSize(0, dictionary.variables.length);

  const packed = compression === 2 ? await inflateCases(file) : file;
  const cases = new ByteReader(compression === 0 ? file.take(file.remaining) : expandCases(packed, bias));
  Object.assign(cases, { littleEndian: file.littleEndian, encoding: options.encoding ?? encodingOf(dictionary) });
  const caseBytes = 8 * dictionary.slots;
  const rowCount = cases.remaining / caseBytes;
  // A writer that did not know the number of cases beforehand states −1.
  if (!Number.isInteger(rowCount) || (statedRows >= 0 && rowCount !== statedRows)) {
    throw new Error("its cases are cut short, or are not as many as its header states");
  }
  const table = fromRecords(variablesOf(dictionary, cases), rowCount, caseBytes, options);
  return weightSlot > 0
    ? { ...table, notes: ["The file has WEIGHT BY switched on. Here each row counts once."] }
    : table;
}
