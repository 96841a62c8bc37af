import { HIGHEST_DEGREE, MOST_KNOTS, widthOf } from "../formula/basis.js";
import type { Basis, CodedTerm, Coding, Input } from "../formula/coding.js";
import { namesRead } from "../formula/evaluate.js";
import { limits } from "../limits.js";
import { isRecord } from "../table/table.js";
import { daysInUnit, expression } from "./expression.js";
import {
  checked,
  choice,
  converted,
  demand,
  demandAscending,
  demandLength,
  either,
  type Field,
  finite,
  flag,
  list,
  optional,
  real,
  record,
  text,
  whole,
} from "./field.js";

function basis(): Field<Basis> {
  const terms = list(finite(), 1, HIGHEST_DEGREE);
  const poly = checked(
    record({ kind: choice("poly"), centres: terms, ratios: terms, lengths: terms }),
    ({ centres, ratios, lengths }, path) => {
      demandLength(centres, lengths.length, `${path}.centres`);
      demandLength(ratios, lengths.length, `${path}.ratios`);
      demand(Math.min(...lengths) > 0, `${path}.lengths`, "be positive");
    },
  );
  const spline = checked(
    record({
      kind: choice("ns", "bs"),
      lower: finite(),
      upper: finite(),
      knots: list(finite(), 0, MOST_KNOTS),
      degree: whole(1, HIGHEST_DEGREE),
      intercept: flag(),
    }),
    ({ lower, upper, knots }, path) => {
      demandAscending(knots, `${path}.knots`, false);
      demand(
        lower < Math.min(upper, ...knots) && upper > Math.max(...knots),
        `${path}.knots`,
        "lie between lower and upper",
      );
    },
  );
  return either((value) => isRecord(value) && value.kind === "poly", poly, spline);
}

export function input(): Field<Input> {
  const stored = record({
    label: text(),
    value: expression(),
    basis: optional(basis()),
    levels: optional(list(text(), 1, 2 * limits.matrixColumns)),
    logical: optional(flag()),
    labels: optional(list(text(), 1)),
    contrasts: optional(choice("sum", "helmert", "poly")),
  });
  return converted(
    stored,
    ({ value, ...rest }, path): Input => {
      demand(!rest.basis || !rest.levels, path, "have a basis or levels, not both");
      demand(rest.levels || !(rest.labels || rest.contrasts), path, "have levels if it has labels or contrasts");
      return { ...rest, recipe: value };
    },
    ({ recipe, ...rest }) => ({ ...rest, value: recipe }),
  );
}

type StoredTerm = Pick<CodedTerm, "label" | "inputs" | "slots" | "centred">;

/** Checks that the terms fill each of `width` columns once, and that coding a row takes a bounded amount of memory. */
function readTerms(terms: StoredTerm[], inputs: Input[], width: number, path: string): CodedTerm[] {
  let products = 0;
  const coded = terms.map((term, t) => {
    const factors = term.inputs.map((place) => inputs[place]);
    demand(factors.every(Boolean), `${path}[${t}].inputs`, "be places among the inputs");
    const cells = factors.reduce((total, each) => total * (each.levels?.length ?? widthOf(each)), 1);
    demandLength(term.slots, cells, `${path}[${t}].slots`);
    const { centred = [] } = term;
    const hasContrasts = (place: number) => term.inputs.includes(place) && inputs[place].contrasts;
    demand(centred.every(hasContrasts), `${path}[${t}].centred`, "be inputs of the term that have contrasts");
    const columnCount = (place: number) =>
      centred.includes(place) ? (inputs[place].levels as string[]).length - 1 : widthOf(inputs[place]);
    products += term.inputs.reduce((total, place) => total * columnCount(place), 1);
    return { ...term, columns: term.slots.filter((slot) => slot >= 0), variables: namesRead(factors) };
  });
  const filled = coded.flatMap(({ columns }) => columns).sort((a, b) => a - b);
  demand(filled.length === width && filled.every((column, i) => column === i), path, "fill each column once");
  const expanded = inputs.reduce((total, each) => total + widthOf(each), 0);
  demand(Math.max(products, expanded) <= 2 * limits.matrixColumns, path, "stay within the limit on columns");
  return coded;
}

/** How rows become a model matrix. */
export function modelMatrix(): Field<Coding> {
  const most = limits.matrixColumns;
  const columns = list(text(), 0, most);
  const terms = list(
    record({
      label: text(),
      inputs: list(whole(), 0, most),
      slots: list(whole(-1, most)),
      centred: optional(list(whole(), 1, most)),
    }),
  );
  const stored = record({
    columns,
    reads: list(
      record({ name: text(), levels: optional(list(text())), days: daysInUnit(), optional: optional(flag()) }),
    ),
    inputs: list(input()),
    terms,
    offset: optional(expression()),
    aliasing: optional(
      record({
        columns,
        terms,
        relations: list(record({ column: whole(), weights: list(real()), slack: real() }), 1, most),
      }),
    ),
  });
  return converted(
    stored,
    ({ columns: names, reads, inputs, terms: kept, offset, aliasing }, path): Coding => {
      const coding: Coding = {
        names,
        aliased: [],
        terms: readTerms(kept, inputs, names.length, `${path}.terms`),
        variables: reads,
        inputs,
        ...(offset && { offset }),
      };
      if (!aliasing) return coding;
      const { columns: all, relations } = aliasing;
      for (const [i, { column, weights }] of relations.entries()) {
        demand(column < all.length, `${path}.aliasing.relations[${i}].column`, "be a place among the columns");
        demandLength(weights, column + 1, `${path}.aliasing.relations[${i}].weights`);
      }
      const allTerms = readTerms(aliasing.terms, inputs, all.length, `${path}.aliasing.terms`);
      return {
        ...coding,
        aliased: relations.map(({ column }) => all[column]),
        complete: { names: all, terms: allTerms, aliases: relations },
      };
    },
    ({ names, variables, complete, ...rest }) => ({
      ...rest,
      columns: names,
      reads: variables,
      aliasing: complete && { columns: complete.names, terms: complete.terms, relations: complete.aliases },
    }),
  );
}
