import { InputError } from "../errors.js";
import { refuseUndetermined } from "../formula/apply.js";
import { isText } from "../formula/frame.js";
import { listLevels } from "../formula/level-names.js";
import { codeStrata } from "../model/joint/coding/covariates.js";
import { framedAt, periodEnds } from "../model/joint/coding/states.js";
import { cellsOf, takeCells } from "../model/joint/coding/subject-columns.js";
import type { AtRisk, EventCoding, EventCovariates, JointDesign, States } from "../model/joint/design.js";
import { hazardCodings } from "../model/joint/links.js";
import { labelsOf } from "../table/labels.js";
import { findColumn } from "../table/lookup.js";
import type { Column, Table } from "../table/table.js";

/** A level or a number. */
export type Setting = string | number | boolean;

/** A number with more distinct values than this is a measurement, and not the code of a treatment. */
const MOST_ARMS = 8;

/** The covariates over time that some hazard reads: the markers', the terminal event's and the recurrent event's. */
const statesOf = ({ states, periods, episodes }: AtRisk): States[] => [
  states,
  periods,
  ...(episodes ? [episodes.periods] : []),
];

/** The covariate of that name in each table that has it, among those that the hazards depend on. */
export function covariateColumns(design: JointDesign, name: string): Column[] {
  const { time } = design.coding;
  const columns = statesOf(design).flatMap(({ table }) => findColumn(table, name) ?? []);
  if (columns.length > 0 && columns[0].name !== time) return columns;
  const names = new Set(
    statesOf(design).flatMap(({ table }) => [...table.columns.keys()].filter((own) => own !== time)),
  );
  throw new InputError(
    `${name} is not a covariate of the markers or of the event. ${names.size ? `They are: ${[...names].join(", ")}.` : "The model has none."}`,
  );
}

/** The values of a treatment, the reference first. */
export function armsOf(design: JointDesign, name: string): Setting[] {
  const [column] = covariateColumns(design, name);
  const inputs = [...hazardCodings(design.coding), ...design.coding.markers.map(({ fixed }) => fixed)].flatMap(
    (part) => part.inputs,
  );
  const factor = inputs.find(({ recipe, levels }) => levels && recipe.kind === "column" && recipe.name === column.name);
  if (factor?.levels) return factor.levels;
  const values = isText(column) ? column.levels : [...new Set(column.values)].sort((a, b) => a - b);
  if (values.length <= MOST_ARMS) return values;
  throw new InputError(
    `${column.name} has ${values.length} different values. Say which to compare, as in at: { ${column.name}: [${values[0]}, ${values.at(-1)}] }.`,
  );
}

/** The column with one value in every row. */
function constantColumn(column: Column, value: Setting, rowCount: number): Column {
  const label = typeof value === "boolean" ? String(value).toUpperCase() : String(value);
  const { codes, levels } = labelsOf(column);
  const row = codes.findIndex((code) => levels[code] === label);
  if (row >= 0) return takeCells(column, new Int32Array(rowCount).fill(row));
  if (column.kind === "number" && label.trim() !== "" && Number.isFinite(Number(label))) {
    return { kind: "number", name: column.name, values: new Float64Array(rowCount).fill(Number(label)) };
  }
  throw new InputError(`${column.name} cannot be set to ${JSON.stringify(label)}. It holds ${listLevels(levels)}.`);
}

/** The same subjects from time 0, as they would be with some covariates set to the same value for all of them. */
export function withSettings(design: JointDesign, settings: Map<string, Setting>): AtRisk {
  const { coding, states, episodes, stop } = design;
  const set = (table: Table): Table => ({
    ...table,
    columns: new Map(
      [...table.columns].map(([name, column]) => [
        name,
        settings.has(name) ? constantColumn(column, settings.get(name) as Setting, table.rowCount) : column,
      ]),
    ),
  });
  const setStates = (own: States): States => ({ ...own, table: set(own.table) });
  const frameOf = (own: States) => framedAt(own, coding.time, periodEnds(own, stop, coding.baseline.horizon));
  const setEvent = (own: EventCovariates, { covariates, strata }: EventCoding): EventCovariates => {
    const periods = setStates(own.periods);
    refuseUndetermined(covariates.coding, frameOf(periods));
    const firsts = [...periods.table.columns.values()].map((column) =>
      takeCells(column, periods.starts.subarray(0, -1)),
    );
    const subjects = { ...own.subjects, columns: new Map(firsts.map((column) => [column.name, column])) };
    return { subjects, periods, strata: codeStrata(strata, subjects) };
  };
  const markerStates = setStates(states);
  for (const { fixed } of coding.markers) refuseUndetermined(fixed, frameOf(markerStates));
  return {
    coding,
    ...setEvent(design, coding),
    states: markerStates,
    episodes: episodes && coding.recurrent && { ...episodes, ...setEvent(episodes, coding.recurrent) },
  };
}

/** Subjects who are alike in every covariate that is not set: one of each kind, and the share of all subjects that it has. */
export interface Patterns {
  subjects: Int32Array;
  shares: Float64Array;
}

/** In an order that does not depend on that of the subjects. */
export function patternsOf(design: JointDesign, set: Set<string>): Patterns {
  const { length } = design.ids;
  const parts = statesOf(design).flatMap(({ table, starts }) =>
    [...table.columns.values()]
      .filter(({ name }) => !set.has(name))
      .map((column) => {
        const cells = cellsOf(column);
        return (subject: number) => (isText(column) ? column.levels[cells[starts[subject]]] : cells[starts[subject]]);
      }),
  );
  const kinds = new Map<string, { subject: number; count: number }>();
  for (let subject = 0; subject < length; subject++) {
    const key = JSON.stringify(parts.map((part) => part(subject)));
    const kind = kinds.get(key) ?? { subject, count: 0 };
    kind.count++;
    kinds.set(key, kind);
  }
  const sorted = [...kinds].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, kind]) => kind);
  return {
    subjects: Int32Array.from(sorted, ({ subject }) => subject),
    shares: Float64Array.from(sorted, ({ count }) => count / length),
  };
}
