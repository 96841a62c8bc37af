import type { DateUnit, MixedOptions } from "../options/model.js";
import { parseDate } from "../table/dates.js";
import type { Column } from "../table/table.js";
import { constant, operation, type Recipe } from "./coding.js";
import { learnComparison } from "./comparisons.js";
import type { Frame } from "./frame.js";
import { learnCall } from "./functions.js";
import { CONSTANTS, namedColumn } from "./names.js";
import { operations } from "./operations.js";
import { type Binary, type Expression, formulaError } from "./syntax.js";

/** The rows that a formula learns from, and how it reads them. */
export interface Sample extends Frame, Pick<MixedOptions, "reference" | "contrasts" | "dateUnit"> {
  /** False when nothing is to be estimated from these rows, so that one is enough. */
  estimable?: boolean;
}

const DAYS_IN: Record<DateUnit, number> = { days: 1, weeks: 7, months: 365.25 / 12, years: 365.25 };

/** Operations on constants are worked out at once. */
export function fold(node: Expression, name: string, ...operands: Recipe[]): Recipe {
  const values = operands.flatMap((operand) => (operand.kind === "constant" ? [operand.value] : []));
  if (values.length < operands.length) return operation(name, ...operands);
  const value = operations.get(name)?.value(values[0], values[1]) as number;
  // Inf may be written, as a break of cut() for example, but must not arise from finite numbers.
  if (Number.isNaN(value) || (!Number.isFinite(value) && values.every(Number.isFinite))) {
    throw formulaError(node, "This is not a finite number.");
  }
  return constant(value);
}

/** Text in quotes serves as a number when it is one, or a date. */
function quotedNumber(node: Expression & { kind: "text" }, { dateUnit = "days" }: Sample): Recipe {
  const isDate = /^\d{4}-\d\d-\d\d$/.test(node.value);
  const value = isDate ? parseDate(node.value, "dmy") / DAYS_IN[dateUnit] : Number(node.value.trim() || "?");
  if (Number.isFinite(value)) return constant(value);
  if (isDate) throw formulaError(node, "The calendar has no such day.");
  throw formulaError(
    node,
    "Text can only be compared with a text column, by ==, != or %in%. A column's name goes in `backticks`.",
  );
}

function learnBinary(node: Binary, sample: Sample): Recipe {
  const comparison = learnComparison(node, sample);
  if (comparison) return comparison;
  const operator = node.operator === "&&" || node.operator === "||" ? node.operator[0] : node.operator;
  if (!operations.has(operator)) throw formulaError(node, `The operator ${operator} cannot be used in a calculation.`);
  return fold(node, operator, learnRecipe(node.left, sample), learnRecipe(node.right, sample));
}

/** Turns an expression into arithmetic on the table's columns, learning means and spreads from the sample. */
export function learnRecipe(node: Expression, sample: Sample): Recipe {
  switch (node.kind) {
    case "number":
      if (!Number.isFinite(node.value)) throw formulaError(node, "This is not a finite number.");
      return constant(node.value);
    case "text":
      return quotedNumber(node, sample);
    case "name": {
      const column = namedColumn(node, sample.table);
      return column ? columnRecipe(column, sample) : constant(CONSTANTS.get(node.name) as number);
    }
    case "parentheses":
      return learnRecipe(node.inner, sample);
    case "unary": {
      const operand = learnRecipe(node.operand, sample);
      return node.operator === "!"
        ? fold(node, "==", operand, constant(0))
        : fold(node, node.operator, constant(0), operand);
    }
    case "binary":
      return learnBinary(node, sample);
    case "call":
      return learnCall(node, sample);
  }
}

export function columnRecipe({ kind, name }: Column, { dateUnit = "days" }: Sample): Recipe {
  return kind === "date" ? { kind: "column", name, days: DAYS_IN[dateUnit] } : { kind: "column", name };
}
