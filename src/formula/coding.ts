/** One term of a model matrix. */
export interface CodedTerm {
  /** As R prints it: `(Intercept)`, `ns(year, 2)`, `sex:year`. */
  label: string;
  /** Its columns in the matrix, after aliased ones are dropped. */
  columns: number[];
  /** The table columns that it reads. */
  variables: string[];
}

/** How rows become a model matrix. It remembers levels, knots and centring, and is plain JSON. */
export interface Coding {
  /** The matrix columns, as R names them. */
  names: string[];
  /** Columns dropped because earlier ones determine them. */
  aliased: string[];
  terms: CodedTerm[];
  /** Every table column read, offsets included, with its levels in coding order when it serves as a factor. */
  variables: { name: string; levels?: string[] }[];
}
