import { mean } from "../numeric/summary.js";
import type { DateUnit } from "../options/model.js";
import { checkUnambiguous } from "../table/ambiguity.js";
import { parseDate } from "../table/dates.js";
import type { Column } from "../table/table.js";
import { constant, operation, type Recipe } from "./coding.js";
import { evaluate } from "./evaluate.js";
import type { Frame } from "./frame.js";
import { listLevels } from "./level-names.js";
import { CONSTANTS, columnOf, isLogical } from "./names.js";
import { operations } from "./operations.js";
import { print, printNumber } from "./print.js";
import {
  type Binary,
  type Call,
  childrenOf,
  type Expression,
  formulaError,
  isCall,
  matchArguments,
  onlyArgument,
  withoutParentheses,
} from "./syntax.js";

/** The rows that a formula learns from, and how it reads them. */
export interface Sample extends Frame {
  /** The reference level of each factor named, by column. */
  reference?: Record<string, string>;
  dateUnit?: DateUnit;
  /** False when nothing is to be estimated from these rows, so that one is enough. */
  estimable?: boolean;
}

const DAYS_IN: Record<DateUnit, number> = { days: 1, weeks: 7, months: 365.25 / 12, years: 365.25 };
const LONGEST_RANGE = 1000;
const WHOLE_TERMS = ["factor", "as.factor", "relevel", "poly", "ns", "bs", "offset", "cbind", "Surv"];
const KNOWN =
  "I, log, log2, log10, log1p, exp, sqrt, abs, sin, cos, pmin, pmax, ifelse, mean, sd, scale, factor, poly, ns, bs and offset";

const not = (operand: Recipe) => operation("==", operand, constant(0));

/** The members of `c(…)` or `from:to`, or the expression alone. */
function membersOf(node: Expression, sample: Sample): Expression[] {
  const inner = withoutParentheses(node);
  if (isCall(inner, "c")) return childrenOf(inner).flatMap((member) => membersOf(member, sample));
  if (node.kind === "parentheses") return membersOf(inner, sample);
  if (node.kind !== "binary" || node.operator !== ":") return [node];
  const [from, to] = [numberOf(node.left, sample), numberOf(node.right, sample)];
  const length = Math.floor(Math.abs(to - from)) + 1;
  if (length > LONGEST_RANGE) throw formulaError(node, `A range has at most ${LONGEST_RANGE} numbers.`);
  const { source, start, end } = node;
  return Array.from({ length }, (_, k) => ({
    kind: "number",
    source,
    start,
    end,
    value: from + Math.sign(to - from) * k,
  }));
}

/** An argument that must be one number, the same for all rows. */
export function numberOf(node: Expression, sample: Sample): number {
  const recipe = learnRecipe(node, sample);
  if (recipe.kind !== "constant") throw formulaError(node, "A single number is needed here.");
  return recipe.value;
}

export function numbersOf(node: Expression, sample: Sample): number[] {
  return membersOf(node, sample).map((member) => numberOf(member, sample));
}

/** Constants as the texts of levels. */
export function textsOf(node: Expression, sample: Sample): string[] {
  return membersOf(node, sample).map((member) => {
    if (member.kind === "text") return member.value.normalize();
    const value = numberOf(member, sample);
    if (isLogical(member, sample.table)) return value ? "TRUE" : "FALSE";
    return printNumber(value);
  });
}

/** Operations on constants are worked out at once. */
function fold(node: Expression, name: string, ...operands: Recipe[]): Recipe {
  const values = operands.flatMap((operand) => (operand.kind === "constant" ? [operand.value] : []));
  if (values.length < operands.length) return operation(name, ...operands);
  const value = operations.get(name)?.value(values[0], values[1]) as number;
  if (!Number.isFinite(value)) throw formulaError(node, "This is not a finite number.");
  return constant(value);
}

function among(column: Column, members: Expression, sample: Sample): Recipe {
  const levels = textsOf(members, sample);
  if (column.kind === "text" && sample.estimable !== false) {
    checkUnambiguous(sample.table, column, true);
    const absent = levels.find((level) => !column.levels.includes(level));
    if (absent !== undefined) {
      throw formulaError(
        members,
        `Column ${column.name} never holds ${JSON.stringify(absent)}. It holds ${listLevels(column.levels)}.`,
      );
    }
  }
  return { kind: "among", name: column.name, levels };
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

/** A comparison of a text column with some levels, if that is what this is. */
function learnTextTest(node: Binary, sample: Sample): Recipe | undefined {
  const { operator, left, right } = node;
  if (!["==", "!=", "%in%"].includes(operator)) return undefined;
  const [onLeft, onRight] = [left, right].map((side) => columnOf(withoutParentheses(side), sample.table));
  const [column, levels] = onLeft?.kind === "text" || operator === "%in%" ? [onLeft, right] : [onRight, left];
  if (column?.kind !== "text") return undefined;
  if (operator !== "%in%" && membersOf(levels, sample).length !== 1)
    throw formulaError(node, "Use %in% for several values.");
  const test = among(column, levels, sample);
  return operator === "!=" ? not(test) : test;
}

function learnBinary(node: Binary, sample: Sample): Recipe {
  const { operator, left, right } = node;
  const textTest = learnTextTest(node, sample);
  if (textTest) return textTest;
  const first = learnRecipe(left, sample);
  if (operator === "%in%") {
    const tests = numbersOf(right, sample).map((value) => operation("==", first, constant(value)));
    return tests.reduce((either, test) => operation("|", either, test), constant(0));
  }
  if (!operations.has(operator)) throw formulaError(node, `The operator ${operator} cannot be used in a calculation.`);
  return fold(node, operator, first, learnRecipe(right, sample));
}

/** A second pass takes out the rounding error of the first, as in R. */
function exactMean(values: Float64Array): number {
  const rough = mean(values);
  return rough + mean(values.map((value) => value - rough));
}

function spread(node: Expression, values: Float64Array, centre: number): number {
  const found = Math.sqrt(values.reduce((total, value) => total + (value - centre) ** 2, 0) / (values.length - 1));
  if (found > 0 && found < Number.POSITIVE_INFINITY) return found;
  throw formulaError(node, `${print(node)} has no spread in the rows used, so it cannot be scaled.`);
}

function learnScale(call: Call, sample: Sample): Recipe {
  const [x, center, scale] = matchArguments(call, ["x", "center", "scale"]) as [Expression, Expression?, Expression?];
  const recipe = learnRecipe(x, sample);
  const { values } = evaluate(recipe, sample, print(x));
  const setting = (node: Expression | undefined, learn: () => number, off: number) => {
    if (node && !isLogical(node, sample.table)) return numberOf(node, sample);
    return !node || numberOf(node, sample) ? learn() : off;
  };
  const centre = setting(center, () => exactMean(values), 0);
  const unit = setting(scale, () => spread(x, values, centre), 1);
  return operation("/", operation("-", recipe, constant(centre)), constant(unit));
}

function learnCall(call: Call, sample: Sample): Recipe {
  const { name } = call;
  const learn = (node: Expression | undefined) => learnRecipe(node as Expression, sample);
  if (name === "I" || name === "as.numeric") return learn(onlyArgument(call));
  if (name === "scale") return learnScale(call, sample);
  if (name === "mean" || name === "sd") {
    const x = onlyArgument(call);
    const { values } = evaluate(learn(x), sample, print(x));
    return constant(name === "mean" ? exactMean(values) : spread(x, values, exactMean(values)));
  }
  if (name === "log") {
    const [x, base] = matchArguments(call, ["x", "base"]);
    const natural = fold(call, "log", learn(x));
    return base ? fold(call, "/", natural, fold(call, "log", learn(base))) : natural;
  }
  if (name === "ifelse") {
    const [test, yes, no] = matchArguments(call, ["test", "yes", "no"], 3).map(learn);
    return operation("+", operation("where", test, yes), operation("where", not(test), no));
  }
  const arity = name === "where" ? undefined : operations.get(name)?.arity;
  if (arity) return fold(call, name, ...matchArguments(call, ["x", "y"].slice(0, arity), arity).map(learn));
  if (WHOLE_TERMS.includes(name)) throw formulaError(call, `${name}() cannot be used here, or inside a calculation.`);
  const written = { ...call, end: call.start + name.length };
  throw formulaError(written, `There is no function ${name}. A formula knows ${KNOWN}.`);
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
      const column = columnOf(node, sample.table);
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
