import type { Coding } from "../../formula/coding.js";
import { isText, readLabels, readNumbers } from "../../formula/frame.js";
import { sortTexts } from "../../formula/level-names.js";
import type { Design } from "../../model/design.js";
import { columnTitle, findColumn } from "../../table/lookup.js";
import { inVisitOrder } from "../../table/order.js";
import type { Column, Table } from "../../table/table.js";
import type { Axis } from "../content.js";

/** A column to plot against, in the user's units. A factor's values are places in `axis.levels`. */
export interface PlottedColumn {
  /** The column's name. The axis shows its variable label, if the file gave it one. */
  name: string;
  axis: Axis;
  values: Float64Array;
}

/** Two numbers, such as 0 and 1, are drawn as the levels of a factor. */
function numericCovariate({ name, kind }: Column, label: string, values: Float64Array): PlottedColumn {
  if (kind === "date") return { name, axis: { label, scale: "date" }, values };
  const other = values.find((value) => value !== values[0]);
  if (other === undefined || values.some((value) => value !== values[0] && value !== other))
    return { name, axis: { label }, values };
  const pair = [values[0], other].sort((a, b) => a - b);
  return { name, axis: { label, levels: pair.map(String) }, values: values.map((value) => +(value === pair[1])) };
}

/** Nothing for a name that is no column, or a column with a gap in these rows. */
export function covariateIn(table: Table, rows: Int32Array, coding: Coding, name: string): PlottedColumn | undefined {
  const column = findColumn(table, name);
  if (!column) return undefined;
  const label = columnTitle(table, column.name);
  const coded = coding.variables.find((variable) => variable.name === column.name)?.levels;
  if (!coded && !isText(column)) {
    const values = readNumbers({ table, rows }, column);
    return values.every(Number.isFinite) ? numericCovariate(column, label, values) : undefined;
  }
  const labels = readLabels({ table, rows }, column);
  if (labels.codes.includes(-1)) return undefined;
  const present = new Set(Array.from(labels.codes, (code) => labels.levels[code]));
  const known = coded?.filter((level) => present.has(level));
  // Visits stand in their order in time, which the coefficients' alphabetical order does not follow.
  const isAlphabetical = known?.length !== present.size || known.join() === sortTexts([...present]).join();
  const levels = isAlphabetical ? inVisitOrder(column, present) : known;
  const places = new Map(levels.map((level, place) => [level, place]));
  const values = Float64Array.from(labels.codes, (code) => places.get(labels.levels[code]) as number);
  return { name: column.name, axis: { label, levels }, values };
}

export const plottedColumn = ({ table, rows, coding }: Design, name: string): PlottedColumn | undefined =>
  covariateIn(table, rows, coding.fixed, name);

/** The columns that terms read, without those of an offset. */
function predictorsOf(design: Design, codings: Coding[]): PlottedColumn[] {
  const names = new Set(codings.flatMap(({ terms }) => terms.flatMap(({ variables }) => variables)));
  return [...names].flatMap((name) => plottedColumn(design, name) ?? []);
}

export const isMeasured = ({ axis }: PlottedColumn): boolean => !axis.levels;

/** What a response is plotted against. */
export interface PlottedColumns {
  /** `time`, else the position of a serial correlation, else the variable of a random slope. */
  time?: PlottedColumn;
  /** The time, else each numeric predictor, else each other one. */
  shown: PlottedColumn[];
  predictors: PlottedColumn[];
  factors: PlottedColumn[];
}

const MOST_SHOWN = 5;

export function plottedColumns(design: Design): PlottedColumns {
  const { coding, serial } = design;
  const slopes = coding.groups.flatMap(({ parts }) => parts);
  const position = coding.serial &&
    serial && {
      name: coding.serial.position.label,
      axis: { label: coding.serial.position.label },
      values: serial.positions,
    };
  const time =
    (coding.options.time === undefined ? undefined : plottedColumn(design, coding.options.time)) ??
    (position && (plottedColumn(design, position.axis.label) ?? position)) ??
    predictorsOf(design, slopes).find(isMeasured);
  const predictors = predictorsOf(design, [coding.fixed]);
  const measured = predictors.filter(isMeasured);
  return {
    time,
    shown: time ? [time] : (measured.length > 0 ? measured : predictors).slice(0, MOST_SHOWN),
    predictors,
    factors: predictors.filter(({ axis }) => axis.levels),
  };
}
