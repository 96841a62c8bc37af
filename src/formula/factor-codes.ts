import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { requireColumn } from "../table/lookup.js";
import type { Labels } from "../table/table.js";
import type { Input } from "./coding.js";
import { evaluate } from "./evaluate.js";
import { describe, type Frame, isVaried, readLabels } from "./frame.js";
import { listLevels } from "./level-names.js";
import { printNumber } from "./print.js";

export function tooManyLevels(label: string): InputError {
  return new InputError(
    `${label} has more than ${limits.factorLevels} levels, the limit for a factor among the terms. ` +
      "If it identifies subjects or clusters, it belongs after a bar, as in (1 | id).",
  );
}

/** Numbers as levels, spelled as R spells them. */
function labelNumbers(values: Float64Array, label: string): Labels {
  const places = new Map<number, number>();
  const codes = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    let code = places.get(values[i]);
    if (code === undefined) {
      code = places.size;
      if (code === limits.factorLevels) throw tooManyLevels(label);
      places.set(values[i], code);
    }
    codes[i] = code;
  }
  return { codes, levels: [...places.keys()].map(printNumber) };
}

/** A factor's text on each row, and whether the texts stand for numbers. */
export function readFactor({ label, recipe, logical, labels }: Input, frame: Frame): Labels & { numeric: boolean } {
  if (labels) return { codes: new Int32Array(evaluate(recipe, frame, label).values), levels: labels, numeric: false };
  const column = recipe.kind === "column" ? requireColumn(frame.table, recipe.name) : undefined;
  if (column && column.kind !== "number" && !isVaried(frame, column)) {
    return { ...readLabels(frame, column), numeric: false };
  }
  const { values } = evaluate(recipe, frame, label);
  if (!logical || (column?.kind === "number" && values.some((value) => value !== 0 && value !== 1)))
    return { ...labelNumbers(values, label), numeric: true };
  return { codes: new Int32Array(values), levels: ["FALSE", "TRUE"], numeric: false };
}

/** Each row's place among the factor's levels, as `places[codes[i]]`. A level that the factor lacks is refused. */
export function codeFactor(input: Input, frame: Frame): { codes: Int32Array; places: Int32Array } {
  const known = input.levels as string[];
  const { codes, levels, numeric } = readFactor(input, frame);
  const lookup = new Map(known.map((level, place) => [level, place]));
  const places = new Int32Array(levels.length);
  levels.forEach((level, code) => {
    // New rows may hold only those levels of a text column that look like numbers, such as 01 from 01, 02 and other.
    places[code] =
      lookup.get(level) ?? (numeric ? known.findIndex((text) => text !== "" && Number(text) === Number(level)) : -1);
  });
  for (let i = 0; i < codes.length; i++) {
    if (codes[i] >= 0 && places[codes[i]] >= 0) continue;
    const value = codes[i] < 0 ? "missing" : JSON.stringify(levels[codes[i]]);
    throw new InputError(
      `${input.label} is ${value} in ${describe(frame, i)}. The model knows the levels ${listLevels(known.filter(Boolean))}.`,
    );
  }
  return { codes, places };
}
