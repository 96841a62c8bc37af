import { type Control, checkpoint } from "../control.js";
import { InputError } from "../errors.js";
import { readDelimited } from "./csv.js";
import { decodeText } from "./decode.js";
import { chunksOf, joinBytes, type Source, sizeOf } from "./source.js";
import type { ReadOptions, Table } from "./table.js";

const HEAD_BYTES = 64;

type Reader = (bytes: Uint8Array<ArrayBuffer>, options: ReadOptions) => Table | Promise<Table>;

interface BinaryFormat {
  name: string;
  /** Matches the file's first bytes, taken as characters. */
  start: RegExp;
  load(): Promise<Reader>;
  /** Whether a file may hold several tables, among which the option `sheet` chooses. */
  hasSheets?: boolean;
}

const BINARY_FORMATS: BinaryFormat[] = [
  { name: "Excel", start: /^PK\cC\cD/, load: async () => (await import("./xlsx.js")).readWorkbook, hasSheets: true },
  { name: "Parquet", start: /^PAR1\cU/, load: async () => (await import("./parquet.js")).readParquet },
  { name: "Arrow", start: /^(ARROW1|\xff{4})/, load: async () => (await import("./arrow.js")).readArrow },
  // Before Stata 13, a file starts with its release (102 to 115), its byte order and a 1.
  {
    name: "Stata",
    start: /^(<stata_dta>|[f-s][\0\cA\cB]\cA)/,
    load: async () => (await import("./programs/stata.js")).readStata,
  },
  { name: "SPSS", start: /^\$FL[23]/, load: async () => (await import("./programs/spss.js")).readSpss },
  {
    name: "SAS transport",
    start: /^HEADER RECORD\*{7}LIB/,
    load: async () => (await import("./programs/sas.js")).readTransport,
    hasSheets: true,
  },
];

const FOREIGN_FORMATS: [starts: string[], advice: string][] = [
  [
    ["**COMPRESSED**", `${"\0".repeat(12)}\xc2\xea\x81\x60`],
    "a SAS data set or CPORT file. Only SAS transport (.xpt) is read. In SAS, run: proc export data=mydata outfile='data.csv' dbms=csv; run;",
  ],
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

/** Files that are chosen by mistake. */
const NOT_TABLES: [start: RegExp, what: string][] = [
  [/^%PDF-/, "a PDF"],
  [/^(\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftyp(hei|avif))/s, "a picture"],
  [/^\{\\rtf/, "a text document"],
  [/^(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|svg|table)\b/i, "a web page or XML"],
  [/^SQLite format 3/, "a database"],
];

/** Refuses what is known by its first bytes to be no text table. UTF-16 has zero bytes too, but never two in a row. */
function checkIsText(start: string, options: ReadOptions): void {
  const foreign = FOREIGN_FORMATS.find(([signatures]) => signatures.some((signature) => start.startsWith(signature)));
  if (foreign) throw new InputError(`This file is ${foreign[1]}`);
  const isBinary = !options.encoding && !/^(\xff\xfe|\xfe\xff)/.test(start) && start.includes("\0\0");
  const what =
    NOT_TABLES.find(([pattern]) => pattern.test(start))?.[1] ?? (isBinary && "a binary file of an unknown kind");
  if (what) throw new InputError(`This is not a table, but ${what}. Save the data as CSV or xlsx.`);
}

async function readBinary({ name, load }: BinaryFormat, bytes: Uint8Array<ArrayBuffer>, options: ReadOptions) {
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
    const binary = BINARY_FORMATS.find((format) => format.start.test(start));
    if (!binary) checkIsText(start, options);
    if (options.sheet !== undefined && !binary?.hasSheets)
      throw new InputError("Option sheet is for xlsx workbooks and SAS transport files.");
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
