import { aliasedColumns } from "../formula/aliasing.js";
import { type Matrix, zeros } from "../numeric/matrix.js";

/** Two absent lists are the same too. */
export function sameNumbers(left?: ArrayLike<number>, right?: ArrayLike<number>): boolean {
  if (!left || !right || left === right) return left === right;
  for (let i = 0; i < left.length; i++) if (left[i] !== right[i]) return false;
  return left.length === right.length;
}

/** Whether the columns of `inner` are combinations of those of `outer`, however either was written. */
export function containsColumns(outer: Matrix, inner: Matrix): boolean {
  if (inner.columns > outer.columns && outer.columns > 0) return false;
  const width = outer.columns + inner.columns;
  const both = zeros(outer.rows, width);
  for (let i = 0; i < outer.rows; i++) {
    for (let j = 0; j < outer.columns; j++) both.values[i * width + j] = outer.values[i * outer.columns + j];
    for (let j = 0; j < inner.columns; j++)
      both.values[i * width + outer.columns + j] = inner.values[i * inner.columns + j];
  }
  return aliasedColumns(both).filter(({ column }) => column >= outer.columns).length === inner.columns;
}

export function takeColumns({ rows, columns, values }: Matrix, kept: number[]): Matrix {
  const taken = zeros(rows, kept.length);
  for (let i = 0, at = 0; i < rows; i++) for (const column of kept) taken.values[at++] = values[i * columns + column];
  return taken;
}
