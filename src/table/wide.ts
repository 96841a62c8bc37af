import { InputError } from "../errors.js";
import { assembleTable, checkTableSize } from "./assemble.js";
import { inDeclaredOrder } from "./factors.js";
import { LevelIndex, labelsOf, spelledLabels } from "./labels.js";
import { describeRow } from "./lookup.js";
import { compareNatural, isStage } from "./order.js";
import { fromStored } from "./stored.js";
import type { Column, ReadOptions, Table, TextColumn } from "./table.js";
import { findMeasures } from "./wide-columns.js";

/** The column with each row repeated, once for each visit. */
function repeated(column: Column, times: number): Column {
  const repeat = <Cells extends Float64Array | Int32Array | Uint8Array>(cells: Cells): Cells => {
    const long = new (cells.constructor as new (length: number) => Cells)(cells.length * times);
    for (let row = 0; row < long.length; row++) long[row] = cells[Math.floor(row / times)];
    return long;
  };
  if ("codes" in column) return { ...column, codes: repeat(column.codes) };
  const { values, padding, spelled } = column;
  return {
    ...column,
    values: repeat(values),
    padding: padding && repeat(padding),
    spelled: spelled && { ...spelled, codes: repeat(spelled.codes) },
  };
}

const numberAt = (column: Column, row: number): number =>
  "values" in column ? column.values[row] : (column.numbers?.[column.codes[row]] ?? Number.NaN);

/** Factors as one, in the order of their codes if they have any, and otherwise in the order that they declare. */
function joinFactors(name: string, factors: TextColumn[], cells: (string | undefined)[]): Column {
  const index = new LevelIndex(name);
  const codes = Int32Array.from(cells, (cell) => (cell === undefined ? -1 : index.codeOf(cell)));
  const column: TextColumn = { kind: "text", name, codes, levels: index.levels };
  const numbers = new Map(
    factors.flatMap(({ levels, numbers }) => numbers?.map((code, at) => [levels[at], code]) ?? []),
  );
  const codeOf = (level: string) => numbers.get(level) as number;
  if (!column.levels.every((level) => numbers.has(level))) {
    const fullestFirst = factors.toSorted((a, b) => b.levels.length - a.levels.length);
    return inDeclaredOrder(
      column,
      fullestFirst.flatMap(({ levels }) => levels),
    );
  }
  const ordered = inDeclaredOrder(
    column,
    column.levels.toSorted((a, b) => codeOf(a) - codeOf(b)),
  );
  return { ...ordered, numbers: ordered.levels.map(codeOf) };
}

/** One long column from a measure's column at each visit. A visit without one is missing. */
function stacked(name: string, parts: (Column | undefined)[], wideRows: number, options: ReadOptions): Column {
  const length = wideRows * parts.length;
  const isEmpty = (part: Column) => "values" in part && part.values.every(Number.isNaN);
  const filled = parts.filter((part): part is Column => part !== undefined && !isEmpty(part));
  const texts = filled.filter((part) => "codes" in part);
  const areFactors = texts.length > 0 && texts.length === filled.length && texts.every((part) => part.declared);
  if (
    !areFactors &&
    texts.every((part) => part.numbers) &&
    new Set(filled.map(({ kind }) => kind === "date")).size < 2
  ) {
    const values = Float64Array.from({ length }, (_, row) => {
      const part = parts[row % parts.length];
      return part ? numberAt(part, Math.floor(row / parts.length)) : Number.NaN;
    });
    return { kind: filled[0]?.kind === "date" ? "date" : "number", name, values };
  }
  // The visits differ in type, as when only one has a cell such as <0.5, so the type is found again from all the cells.
  const decimal = texts.find((part) => part.decimal)?.decimal ?? options.decimal;
  const labels = parts.map((part) => part && ("values" in part ? spelledLabels(part, decimal) : labelsOf(part)));
  const cells = Array.from({ length }, (_, row) => {
    const part = labels[row % parts.length];
    return part?.levels[part.codes[Math.floor(row / parts.length)]];
  });
  if (areFactors) return joinFactors(name, texts, cells);
  return fromStored([{ name, chunks: [cells] }], length, { ...options, decimal }).columns.get(name) as Column;
}

/** Visits such as wk0 and wk8, which differ only in a number, are that number. Others are a factor in this order. */
function visitColumn(name: string, visits: string[], wideRows: number): Column {
  const codes = Int32Array.from({ length: wideRows * visits.length }, (_, row) => row % visits.length);
  const parts = visits.map((visit) => /^(\D*)(\d+(?:\.\d+)?)(\D*)$/.exec(visit));
  const numbers = parts.map((part) => Number(part?.[2]));
  const areAlike = parts.every((part) => part && part[1] === parts[0]?.[1] && part[3] === parts[0]?.[3]);
  if (!areAlike || new Set(numbers).size < visits.length)
    return { kind: "text", name, codes, levels: visits, declared: true };
  return { kind: "number", name, values: Float64Array.from(codes, (code) => numbers[code]) };
}

/**
 * A table with a column for each visit, as one with a row for each visit. It gains the column `visit`, and `row`, which
 * numbers the wide rows and so serves as an id. Either is called `wide_visit` or `wide_row` if its name is taken.
 */
export function toLong(table: Table, entries: string[], options: ReadOptions): Table {
  const measures = findMeasures(table, entries);
  const visits = [...new Set(measures.flatMap(({ columns }) => [...columns.keys()]))];
  // The user's list states the order of the visits, but a file's columns may have been sorted by name.
  if (!entries[0].includes("=") && visits.some((visit) => /\d/.test(visit) || isStage(visit)))
    visits.sort(compareNatural);
  const used = new Set(measures.flatMap(({ columns }) => [...columns.values()]));
  const kept = [...table.columns.values()].filter((column) => !used.has(column));
  const names = kept.map(({ name }) => name);
  for (const { name } of measures) {
    if (names.includes(name)) {
      throw new InputError(
        `Option wide would make a second column "${name}". Give it another name, as in --wide "y=first,second".`,
      );
    }
    names.push(name);
  }
  const free = (name: string) => (names.some((taken) => taken.toLowerCase() === name) ? `wide_${name}` : name);
  const rowCount = table.rowCount * visits.length;
  checkTableSize(rowCount, names.length + 2);
  const rowNumbers = Float64Array.from({ length: table.rowCount }, (_, row) => row + 1);
  const long = assembleTable(rowCount, [
    ...kept.map((column) => repeated(column, visits.length)),
    repeated({ kind: "number", name: free("row"), values: rowNumbers }, visits.length),
    visitColumn(free("visit"), visits, table.rowCount),
    ...measures.map(({ name, columns }) =>
      stacked(
        name,
        visits.map((visit) => columns.get(visit)),
        table.rowCount,
        options,
      ),
    ),
  ]);
  // Messages name the place in the user's file, and the visit.
  const places = Array.from(rowNumbers, (_, row) => describeRow(table, row).split(" ")[1]);
  const rowNames = {
    prefix: table.lines ? "line" : "row",
    names: places.flatMap((place) => visits.map((visit) => `${place} at visit ${visit}`)),
  };
  return { ...long, rowNames, duplicates: table.duplicates, notes: table.notes };
}
