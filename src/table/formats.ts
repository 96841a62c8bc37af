import { type Control, checkpoint } from "../control.js";
import { InputError } from "../errors.js";
import { readDelimited } from "./csv.js";
import { decodeText } from "./decode.js";
import { chunksOf, joinBytes, type Source, sizeOf } from "./source.js";
import type { ReadOptions, Table } from "./table.js";

const HEAD_BYTES = 64;

/** Formats by their first bytes. */
const BINARY_FORMATS = [
  { name: "Excel", starts: "PK\x03\x04", load: async () => (await import("./xlsx.js")).readWorkbook },
  { name: "Parquet", starts: "PAR1\x15", load: async () => (await import("./parquet.js")).readParquet },
  { name: "Arrow", starts: "ARROW1", load: async () => (await import("./arrow.js")).readArrow },
  { name: "Arrow", starts: "\xff\xff\xff\xff", load: async () => (await import("./arrow.js")).readArrow },
];

const SAS = "a SAS file. In SAS, run: proc export data=mydata outfile='data.csv' dbms=csv; run;";
const STATA = "a Stata file. In Stata, run: export delimited using data.csv";
const FOREIGN_FORMATS: [starts: string[], advice: string][] = [
  [["<stata_dta>", "q\x02\x01", "r\x02\x01", "s\x02\x01", "r\x01\x01", "s\x01\x01"], STATA],
  [["$FL2", "$FL3"], "an SPSS file. In SPSS, choose File > Export > CSV Data."],
  [["HEADER RECORD*******", `${"\0".repeat(12)}\xc2\xea\x81\x60`], SAS],
  [
    ["\xd0\xcf\x11\xe0"],
    "an old or password-protected Excel file. In Excel, save it as .xlsx with no password, or as CSV.",
  ],
  [
    ["\x1f\x8b", "BZh9", "\xfd7zXZ", "\x28\xb5\x2f\xfd"],
    'compressed. Unpack it first or, if R saved it, run: write.csv(data, "data.csv")',
  ],
  [["RDX", "X\n\0"], 'an R file. In R, run: write.csv(data, "data.csv")'],
  [["FEA1"], "a Feather version 1 file. Save it again as Feather version 2, Parquet or CSV."],
];

async function readBinary(
  { name, load }: (typeof BINARY_FORMATS)[number],
  bytes: Uint8Array<ArrayBuffer>,
  options: ReadOptions,
) {
  const read = await load();
  try {
    return await read(bytes, options);
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    throw new InputError(`This ${name} file cannot be read, and may be damaged: ${(cause as Error).message}`, {
      cause,
    });
  }
}

/** Picks the reader by the first bytes, and feeds it. */
export async function readSource(source: Source, options: ReadOptions & Control): Promise<Table> {
  const rest = chunksOf(source);
  let head: Uint8Array = new Uint8Array(0);
  while (head.length < HEAD_BYTES) {
    const { done, value } = await rest.next();
    if (done) break;
    head = await joinBytes([head, value]);
  }
  const total = sizeOf(source);
  let done = head.length;
  async function* chunks() {
    yield head;
    for await (const chunk of rest) {
      done += chunk.length;
      await checkpoint(options, { task: "Reading bytes", done, total });
      yield chunk;
    }
  }

  try {
    options.signal?.throwIfAborted();
    const start = String.fromCharCode(...head.subarray(0, HEAD_BYTES));
    const foreign = FOREIGN_FORMATS.find(([signatures]) => signatures.some((signature) => start.startsWith(signature)));
    if (foreign) throw new InputError(`This file is ${foreign[1]}`);
    const binary = BINARY_FORMATS.find(({ starts }) => start.startsWith(starts));
    if (options.sheet !== undefined && binary?.name !== "Excel")
      throw new InputError("Option sheet is for xlsx workbooks.");
    if (binary) return await readBinary(binary, await joinBytes(chunks()), options);

    const byteOrder = start.startsWith("\xff\xfe") ? "utf-16le" : start.startsWith("\xfe\xff") ? "utf-16be" : undefined;
    const text = decodeText(chunks(), byteOrder ?? options.encoding ?? "utf-8");
    const isJson = /^[^!-~]*(\{|\[[\s\0]*([[{\]]|$))/.test(start);
    if (isJson) return await (await import("./json.js")).readJson(text, options);
    return await readDelimited(text, options, total ? () => done / total : undefined);
  } finally {
    await rest.return(undefined);
  }
}
