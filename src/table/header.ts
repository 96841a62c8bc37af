export type Cells = readonly unknown[];

export interface Row {
  cells: Cells;
  line: number;
}

export const isBlank = (cell: unknown): boolean =>
  cell === null || cell === undefined || (typeof cell === "string" && cell.trim() === "");
export const isNumeric = (cell: unknown): boolean =>
  typeof cell === "number" || /^\s*-?\d+([.,]\d+)?\s*$/.test(String(cell));

/**
 * The place of the header among a file's first non-blank rows: the first that names most of the columns in use.
 * A row is a title or a note if it fills few cells, or if the words after it look more like the header.
 */
export function findHeader(rows: Row[]): number {
  const counts = rows.map(({ cells }) => cells.filter((cell) => !isBlank(cell)).length);
  const typical = counts.toSorted((a, b) => a - b)[Math.floor(counts.length * 0.75)];
  const isWords = (at: number) => at < rows.length && !rows[at].cells.some(isNumeric);
  const firstData = rows.findIndex((_, at) => !isWords(at) && counts[at] >= typical);

  function isTitle(at: number): boolean {
    if (counts[at] <= typical / 2 || counts[at] < 2) return true;
    const isSetOff = firstData > at + 1 && rows[firstData - 1].line - rows[at].line > firstData - 1 - at;
    if (isSetOff) return true;
    if (!isWords(at + 1)) return false;
    const isLastWords = at + 2 < rows.length && !isWords(at + 2);
    const isFuller = counts[at + 1] > counts[at] && (counts[at] < 3 || isLastWords);
    const isTooWide = isLastWords && rows[at].cells.length > rows[at + 2].cells.length;
    return isFuller || isTooWide || String(rows[at].cells[0]).startsWith("#");
  }

  const first = rows.findIndex((_, at) => !isTitle(at));
  // If that is a row of data, the header is a sparse one, and comes first.
  const isData = first >= 0 && rows[first].cells.filter(isNumeric).length > counts[first] / 2;
  return first < 0 || (isData && counts[0] > 1) ? 0 : first;
}
