/** The numbers that a row of results can have. A ratio stands beside the coefficient that it is the exponential of. */
export const NUMBER_NAMES = [
  "clusters",
  "rows",
  "estimate",
  "se",
  "lower",
  "upper",
  "ratio",
  "ratioLower",
  "ratioUpper",
  "statistic",
  "df",
  "denominatorDf",
  "p",
] as const;

export type NumberName = (typeof NUMBER_NAMES)[number];
export type ResultRow = Partial<Record<NumberName, number>>;

/** A column that says what each row is about. */
export interface LabelColumn {
  /** As a program would read them. */
  name: string;
  cells: (string | number | boolean | undefined)[];
  /** As a manuscript would have them, where that differs. */
  title?: string;
  readable?: string[];
}

/** Results with all their digits, from which each kind of file is written. */
export interface ResultTable {
  /** A few words, for a sheet of a workbook. */
  name: string;
  title: string;
  note?: string;
  /** Of the intervals. */
  level?: number;
  labels: LabelColumn[];
  rows: ResultRow[];
  /** What each row measures, where several rows measure one thing and are to be rounded alike. */
  measures?: string[];
  /** Headings that are particular to this table, such as "Odds ratio" for `ratio`. */
  headings?: Partial<Record<NumberName, string>>;
}

export const labelColumn = <Row>(
  name: string,
  rows: readonly Row[],
  cell: (row: Row) => LabelColumn["cells"][number],
  title?: string,
): LabelColumn => ({ name, title, cells: rows.map(cell) });

/** The label columns that say something in some row. */
export const filledLabels = ({ labels }: ResultTable): LabelColumn[] =>
  labels.filter(({ cells }) => cells.some((cell) => cell !== undefined && cell !== ""));

export const isKnown = (value: number | undefined): value is number => value !== undefined && !Number.isNaN(value);

/** The numbers that some row of the table has. */
export const filledNumbers = ({ rows }: ResultTable): NumberName[] =>
  NUMBER_NAMES.filter((name) => rows.some((row) => isKnown(row[name])));

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
