/** Distinct texts and each row's place among them; −1 is missing. */
export interface Labels {
  codes: Int32Array;
  levels: string[];
}

/** Numbers, or dates as days since 1970-01-01. NaN is missing. */
export interface NumberColumn {
  kind: "number" | "date";
  name: string;
  values: Float64Array;
}

/** Text, with levels in order of first appearance. A logical column has the levels FALSE and TRUE, in that order. */
export interface TextColumn extends Labels {
  kind: "text" | "logical";
  name: string;
}

export type Column = NumberColumn | TextColumn;

/** Typed columns of equal length. Plain data, so that it crosses to a worker as it is. */
export interface Table {
  rowCount: number;
  columns: Map<string, Column>;
}

/** What the library accepts as data: a table, an array of row objects, or an object of columns. */
export type Data = Table | readonly object[] | Readonly<Record<string, ArrayLike<unknown>>>;
