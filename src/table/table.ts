/** Distinct texts and each row's place among them; −1 is missing. */
export interface Labels {
  codes: Int32Array;
  levels: string[];
}

/** What a column of any type has. */
interface NamedColumn {
  name: string;
  /** The variable label of a Stata, SPSS or SAS file, such as "Weight (kg)". Read through `columnTitle`. */
  label?: string;
  /** Why the column could not be read rightly. Only using the column is an error, with this as its message. */
  fault?: string;
}

/** Numbers, or dates as days since 1970-01-01. NaN is missing. */
export interface NumberColumn extends NamedColumn {
  kind: "number" | "date";
  values: Float64Array;
  /** Zeros that each value was written with and does not show: 16 × leading + trailing. Read through `labelsOf`. */
  padding?: Uint8Array;
  /** The cells whose text does not follow from their value (code −1 elsewhere). Read through `labelsOf`. */
  spelled?: Labels;
}

/** Text, with levels in order of first appearance. A logical column has the levels FALSE and TRUE, in that order. */
export interface TextColumn extends Labels, NamedColumn {
  kind: "text" | "logical";
  /** Whether the file declares the column a factor. Then `levels` are in the declared order, which a model keeps. */
  declared?: boolean;
  /** The number that each level stands for, where the levels are value labels, or a factor's levels are numbers. */
  numbers?: number[];
  /** The decimal mark of any numbers among the texts, where the options or the rest of the file settle it. */
  decimal?: "." | ",";
}

export type Column = NumberColumn | TextColumn;

/** Where rows stood in their file: row `rows[k]` was on line `lines[k]`, and the rows after it on the next lines. */
export interface LineRuns {
  rows: number[];
  lines: number[];
}

/** Typed columns of equal length. Plain data, so that it crosses to a worker as it is. */
export interface Table {
  rowCount: number;
  columns: Map<string, Column>;
  lines?: LineRuns;
  /** What messages call the rows, such as "id S017", where they are not those of the user's data. */
  rowNames?: { prefix: string; names: string[] };
  /** Names that head more than one column. Using one is an error. */
  duplicates?: string[];
  /** What the reading left out or changed, in sentences to show to the user. */
  notes?: string[];
}

/** What the library accepts as data: a table, an array of row objects, or an object of columns. */
export type Data = Table | readonly object[] | Readonly<Record<string, ArrayLike<unknown>>>;

/** How a file is read, where it does not say so itself. */
export interface ReadOptions {
  /** The sheet of a workbook or the data set of a SAS transport file, by name or by position from 1. */
  sheet?: string | number;
  /** The encoding of a text file that is not UTF-8, such as `windows-1252`. */
  encoding?: string;
  delimiter?: string;
  /** The decimal mark, for numbers such as 1,234. */
  decimal?: "." | ",";
  /** Day first or month first, for dates such as 03/04/2020. */
  dateOrder?: "dmy" | "mdy";
  /** More texts that mean a missing value, such as `-999`. */
  missing?: string[];
  /** The measures that have a column for each visit, each as a stem (`score`) or a list (`score=bl,wk8,wk16`). */
  wide?: string[];
}

/** Whether a value is an object of names and values, and not an array. */
export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
