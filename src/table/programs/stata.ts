import { InputError } from "../../errors.js";
import { checkTableSize } from "../assemble.js";
import { textOfBytes } from "../cells.js";
import { decodeField } from "../decode.js";
import { widenFloat } from "../numbers.js";
import type { ReadOptions, Table } from "../table.js";
import { ByteReader } from "./bytes.js";
import { type Clock, fromRecords, SECONDS_PER_DAY, START_OF_1960, type Variable } from "./records.js";

/** Storage types, as releases from 117 number them. A smaller number is a text of that many bytes. */
const [LONG_TEXT, ALIAS, DOUBLE, FLOAT, LONG, INT, BYTE] = [32768, 65525, 65526, 65527, 65528, 65529, 65530];
const WIDTHS: Record<number, number> = {
  [LONG_TEXT]: 8,
  [ALIAS]: 0,
  [DOUBLE]: 8,
  [FLOAT]: 4,
  [LONG]: 4,
  [INT]: 2,
  [BYTE]: 1,
};

/** The sizes of fields, which grew from one release of the format to the next. */
function sizesOf(release: number) {
  const isHuge = release === 119 || release === 121;
  return {
    name: release >= 118 ? 129 : release >= 110 ? 33 : 9,
    format: release >= 118 ? 57 : release >= 114 ? 49 : 12,
    label: release >= 118 ? 321 : 81,
    variableCount: isHuge ? 4 : 2,
    rowCount: release >= 118 ? 8 : 4,
    /** Of the 8 bytes that point to a long text, those that name its variable. The others name its row. */
    textVariable: isHuge ? 3 : release >= 118 ? 2 : 4,
  };
}

/** A file as it is read. From release 117 (Stata 13) on, its sections are wrapped in tags. */
class StataFile extends ByteReader {
  release = 0;
  sizes = sizesOf(0);

  section<Content>(tag: string, read: () => Content): Content {
    if (this.release < 117) return read();
    this.expect(`<${tag}>`);
    const content = read();
    this.expect(`</${tag}>`);
    return content;
  }
}

function readHeader(file: StataFile): { variableCount: number; rowCount: number } {
  const isTagged = file.sees("<");
  if (isTagged) file.expect("<stata_dta><header><release>");
  file.release = isTagged ? Number(file.text(3)) : file.unsigned(1);
  if (!(isTagged ? file.release >= 117 && file.release <= 121 : file.release >= 108)) {
    throw new InputError(
      `This Stata file has format ${file.release}, and 108 to 121 are read. In Stata, run: export delimited using data.csv`,
    );
  }
  file.sizes = sizesOf(file.release);
  if (isTagged) file.expect("</release>");
  file.littleEndian = file.section("byteorder", () => (isTagged ? file.text(3) === "LSF" : file.take(3)[0] === 2));
  const variableCount = file.section("K", () => file.unsigned(file.sizes.variableCount));
  const rowCount = file.section("N", () => file.unsigned(file.sizes.rowCount));
  file.section("label", () => file.skip(isTagged ? file.unsigned(file.release >= 118 ? 2 : 1) : 81));
  file.section("timestamp", () => file.skip(isTagged ? file.unsigned(1) : 18));
  if (isTagged) {
    file.expect("</header>");
    file.section("map", () => file.skip(14 * 8));
  }
  return { variableCount, rowCount };
}

function readType(file: StataFile): number {
  const code = file.unsigned(file.release >= 117 ? 2 : 1);
  let type = code;
  if (file.release < 111)
    type = code > 127 ? code - 127 : [DOUBLE, FLOAT, LONG, INT, BYTE]["dflib".indexOf(String.fromCharCode(code))];
  else if (file.release < 117 && code > 250) type = DOUBLE + 255 - code;
  if (type in WIDTHS || (type >= 1 && type <= 2045)) return type;
  throw new Error(`a variable has the unknown type ${code}`);
}

function skipCharacteristics(file: StataFile): void {
  if (file.release >= 117) {
    while (file.sees("<ch>")) file.section("ch", () => file.skip(file.unsigned(4)));
    return;
  }
  for (let kind = 1; kind !== 0; ) {
    kind = file.unsigned(1);
    file.skip(file.unsigned(file.release >= 110 ? 4 : 2));
  }
}

/** The long texts by variable and row. */
function readLongTexts(file: StataFile): Map<string, string> {
  const texts = new Map([["0,0", ""]]);
  while (file.release >= 117 && file.sees("GSO")) {
    file.skip(3);
    const key = `${file.unsigned(4)},${file.unsigned(file.sizes.rowCount)}`;
    const isBinary = file.unsigned(1) === 129;
    const content = file.take(file.unsigned(4));
    texts.set(key, isBinary ? textOfBytes(content) : decodeField(content, file.encoding));
  }
  return texts;
}

/** The sets of value labels by name. */
function readValueLabels(file: StataFile): Map<string, Map<number, string>> {
  const sets = new Map<string, Map<number, string>>();
  while (file.release >= 117 ? file.sees("<lbl>") : file.remaining > 0) {
    file.section("lbl", () => {
      file.skip(4);
      const name = file.text(file.sizes.name);
      file.skip(3);
      const [count, textBytes] = [file.int32(), file.int32()];
      const starts = file.list(count, () => file.int32());
      const codes = file.list(count, () => file.int32());
      const text = file.take(textBytes);
      // Each label is decoded once, even if a damaged file points many codes into one long text.
      const ordered = [...new Set(starts)].sort((a, b) => a - b);
      if (ordered.some((start) => start < 0 || start > textBytes))
        throw new Error("a value label lies outside its table");
      const labels = new Map(
        ordered.map((start, at) => [start, decodeField(text.subarray(start, ordered[at + 1]), file.encoding)]),
      );
      sets.set(name, new Map(codes.map((code, at) => [code, labels.get(starts[at]) as string])));
    });
  }
  return sets;
}

/** Reads a number at a byte. The top 27 values of each type are missing (. and .a to .z), or before release 113 the top one. */
function numberReader({ view, littleEndian }: ByteReader, type: number, release: number): (at: number) => number {
  const below = (limit: number, value: number) => (value < limit ? value : Number.NaN);
  const whole = (bits: number) => 2 ** (bits - 1) - (release >= 113 ? 27 : 1);
  if (type === BYTE) return (at) => below(whole(8), view.getInt8(at));
  if (type === INT) return (at) => below(whole(16), view.getInt16(at, littleEndian));
  if (type === LONG) return (at) => below(whole(32), view.getInt32(at, littleEndian));
  if (type === FLOAT) return (at) => widenFloat(below(2 ** 127, view.getFloat32(at, littleEndian)));
  return (at) => below(2 ** 1023, view.getFloat64(at, littleEndian));
}

/** Weeks, months and quarters (%tw, %tm, %tq) stay the counts that Stata computes with. */
function clockOf(format: string): Clock | undefined {
  if (/^%-?t?d/.test(format)) return { perDay: 1, epoch: START_OF_1960 };
  return /^%-?tc/i.test(format) ? { perDay: 1000 * SECONDS_PER_DAY, epoch: START_OF_1960 } : undefined;
}

/** Reads a .dta file of Stata 6 or later, by the layouts in Stata's `help dta`. */
export function readStata(bytes: Uint8Array, options: ReadOptions): Table {
  const file = new StataFile(bytes);
  file.encoding = options.encoding ?? file.encoding;
  const { variableCount, rowCount } = readHeader(file);
  checkTableSize(0, variableCount);
  const { sizes, release } = file;
  const texts = (tag: string, size: number) => file.section(tag, () => file.list(variableCount, () => file.text(size)));
  const types = file.section("variable_types", () => file.list(variableCount, () => readType(file)));
  const names = texts("varnames", sizes.name);
  file.section("sortlist", () => file.skip((variableCount + 1) * sizes.variableCount));
  const formats = texts("formats", sizes.format);
  const setNames = texts("value_label_names", sizes.name);
  const labels = texts("variable_labels", sizes.label);
  file.section("characteristics", () => skipCharacteristics(file));
  const offsets = [0];
  for (const type of types) offsets.push(offsets[offsets.length - 1] + (WIDTHS[type] ?? type));
  const recordBytes = offsets[variableCount];
  const data = file.section("data", () => file.part(rowCount * recordBytes));
  const longTexts = file.section("strls", () => readLongTexts(file));
  const sets = file.section("value_labels", () => readValueLabels(file));

  function longTextsOf(offset: number): string[] {
    // A pointer's 8 bytes name a variable and a row. haven divides them in format 119 as it does in 118.
    for (const variableBytes of release === 119 ? [3, 2] : [sizes.textVariable]) {
      const cells = Array.from({ length: rowCount }, (_, row) => {
        data.at = row * recordBytes + offset;
        return longTexts.get(`${data.unsigned(variableBytes)},${data.unsigned(8 - variableBytes)}`);
      });
      if (cells.every((text) => text !== undefined)) return cells;
    }
    throw new Error("a long text is not there");
  }

  function readerOf(type: number, offset: number): Variable["read"] {
    if (type < LONG_TEXT)
      return (record) => decodeField(data.bytes.subarray(record + offset, record + offset + type), file.encoding);
    if (type === LONG_TEXT) {
      const cells = longTextsOf(offset);
      return (record) => cells[record / recordBytes];
    }
    const readNumber = numberReader(data, type, release);
    return (record) => readNumber(record + offset);
  }

  const variables = types.flatMap((type, k): Variable[] => {
    // An alias points into another file, and has no values here.
    if (type === ALIAS) return [];
    const isText = type <= LONG_TEXT;
    const read = readerOf(type, offsets[k]);
    return [
      {
        name: names[k],
        label: labels[k],
        valueLabels: sets.get(setNames[k]),
        isText,
        clock: clockOf(formats[k]),
        read,
      },
    ];
  });
  return fromRecords(variables, rowCount, recordBytes, options);
}
