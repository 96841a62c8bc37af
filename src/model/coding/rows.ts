import { InputError } from "../../errors.js";
import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import type { Coded } from "../../formula/apply.js";
import { applyCoding } from "../../formula/apply.js";
import type { Coding } from "../../formula/coding.js";
import { columnsRead, evaluate } from "../../formula/evaluate.js";
import { completeRows, type Frame, frameOn } from "../../formula/frame.js";
import type { Matrix } from "../../numeric/matrix.js";
import { requireColumn } from "../../table/lookup.js";
import type { Column, Table } from "../../table/table.js";
import type { AuxiliaryName, Design, GroupCoding, Grouping, MixedCoding, Predictors } from "../design.js";
import { AUXILIARY_NAMES, mapAuxiliary } from "../design.js";
import { randomOf } from "../effects.js";
import { codeGroup } from "./groups.js";
import { codeResponse, readWeights } from "./response.js";
import { codeSerial } from "./visits.js";

function noRowsLeft(table: Table, columns: Column[], among?: Int32Array): InputError {
  if ((among?.length ?? table.rowCount) === 0) return new InputError("The data have no rows.");
  const counts = [...new Set(columns)].map((column) => ({
    name: column.name,
    count: completeRows(table, [column], among).length,
  }));
  const empty = counts.filter(({ count }) => count === 0).map(({ name }) => name);
  const gappy = counts.filter(({ count }) => count < (among?.length ?? table.rowCount)).map(({ name }) => name);
  const cause =
    empty.length > 0 ? `every row lacks ${empty.join(" and ")}` : `each row lacks one of ${gappy.join(", ")}`;
  return new InputError(`No row is left once those with missing values are dropped: ${cause}.`);
}

/** The rows that have all the columns and a positive weight, with their weights. */
export function usableRows(
  table: Table,
  columns: Column[],
  weigh: (frame: Frame) => Float64Array | undefined,
  among?: Int32Array,
): Pick<Design, "rows" | "dropped" | "weights"> {
  const complete = completeRows(table, columns, among);
  if (complete.length === 0) throw noRowsLeft(table, columns, among);
  const weights = weigh(frameOn(table, complete));
  const missing = (among?.length ?? table.rowCount) - complete.length;
  if (!weights?.includes(0)) return { rows: complete, weights, dropped: { missing, weightless: 0 } };
  const rows = complete.filter((_, i) => weights[i] > 0);
  if (rows.length === 0) throw new InputError("No row is left: the weights or the trials are all zero.");
  return {
    rows,
    weights: weights.filter((weight) => weight > 0),
    dropped: { missing, weightless: complete.length - rows.length },
  };
}

/** What a design holds beside its model matrices. */
export function codeObservations(
  coding: MixedCoding,
  family: Family,
  frame: Frame,
  groups: Grouping[],
  weights?: Float64Array,
): Pick<Design, "y" | "weights" | "censoring" | "limits" | "serial" | "time"> {
  const { response, serial, time } = coding;
  return {
    ...codeResponse(response, weights, family, frame),
    serial: serial && codeSerial(serial, groups[serial.group], coding.groups[serial.group].name, frame),
    time: time && evaluate(time.recipe, frame, time.label).values,
  };
}

/** The codings of all the model matrices. */
export const predictorCodings = (coding: MixedCoding): Coding[] => [
  coding.fixed,
  ...coding.groups.flatMap(({ parts }) => parts),
  ...AUXILIARY_NAMES.flatMap((name) => coding[name] ?? []),
];

const variablesOf = (coding: MixedCoding): string[] =>
  predictorCodings(coding).flatMap(({ variables }) =>
    variables.filter(({ optional }) => !optional).map(({ name }) => name),
  );

/** From each predictor's X, and for each grouping factor a matrix with the columns of all its effects. */
export function assemblePredictors(
  coding: MixedCoding,
  coded: { fixed: Coded } & Partial<Record<AuxiliaryName, Coded>>,
  effects: Matrix[],
): Predictors {
  return {
    fixed: coded.fixed.matrix,
    offset: coded.fixed.offset,
    random: randomOf(effects, coding, "fixed"),
    ...mapAuxiliary((name) => coded[name] && { fixed: coded[name].matrix, random: randomOf(effects, coding, name) }),
  };
}

export function applyPredictors(coding: MixedCoding, frame: Frame): Predictors {
  const auxiliary = mapAuxiliary((name) => coding[name] && applyCoding(coding[name], frame));
  const effects = coding.groups.map(({ parts }) => applyCoding(parts, frame).matrix);
  return assemblePredictors(coding, { fixed: applyCoding(coding.fixed, frame), ...auxiliary }, effects);
}

/** The model without the formula for its dispersion, if no fitted mean depends on that. New rows then need fewer columns. */
export function forMeans(coding: MixedCoding): MixedCoding {
  const isNeeded = chooseFamily(coding.options).moments !== undefined;
  return isNeeded ? coding : { ...coding, variance: undefined, dispersion: undefined };
}

/** New rows, which need no response or grouping column. Those with a missing predictor are left out of `rows`. */
export function codePredictors(whole: MixedCoding, table: Table): Predictors & { rows: Int32Array } {
  const coding = forMeans(whole);
  const rows = completeRows(
    table,
    variablesOf(coding).map((name) => requireColumn(table, name)),
  );
  return { rows, ...applyPredictors(coding, frameOn(table, rows)) };
}

/** Each row's level of a grouping factor, spelled as in `Grouping.levels`. A missing id is refused. */
export function groupLabels(group: Pick<GroupCoding, "columns">, table: Table, rows: Int32Array): string[] {
  const { levels, index } = codeGroup(group, { table, rows });
  return Array.from(index, (level) => levels[level]);
}

/** New rows with their responses, coded as the fitting rows were. `among` ascends. */
export function codeDesign(coding: MixedCoding, table: Table, among?: Int32Array): Design {
  const { options, response, serial, time } = coding;
  const family = chooseFamily(options);
  const names = [
    ...response.columns,
    ...variablesOf(coding),
    ...coding.groups.flatMap(({ columns }) => columns),
    ...[serial?.position, serial?.arm, time]
      .flatMap((input) => (input ? columnsRead(input.recipe) : []))
      .map(({ name }) => name),
    ...(options.weights === undefined ? [] : [options.weights]),
  ];
  const columns = names.map((name) => requireColumn(table, name));
  const { rows, dropped, weights } = usableRows(
    table,
    columns,
    (frame) => readWeights(response, options.weights, family, frame),
    among,
  );
  const frame = frameOn(table, rows);
  const groups = coding.groups.map((group) => codeGroup(group, frame));
  return {
    coding,
    table,
    rows,
    dropped,
    groups,
    ...applyPredictors(coding, frame),
    ...codeObservations(coding, family, frame, groups, weights),
  };
}
