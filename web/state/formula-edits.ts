// What the form's menus and tick boxes read from a formula, and how they change it. Each edit changes only the
// terms that were chosen.

import {
  childrenOf,
  type Expression,
  expandTerms,
  InputError,
  isBar,
  isCall,
  parseFormula,
  print,
  printName,
  type RandomTerm,
  randomTermOf,
} from "../../src/workbench.js";

/** Stands for a part of `Surv()` that has not been chosen yet. */
export const UNCHOSEN = "...";

/** The parts of a formula that the form shows. Parts that are no list of columns are spelled as in the formula. */
export interface FormulaParts {
  response?: string;
  responseColumns: string[];
  /** The arguments of `Surv()`, in an event formula. */
  outcome: string[];
  /** The columns that the fixed terms read. */
  predictors: string[];
  /** The grouping factor of the first random term, and the columns that its effects read. */
  cluster?: string;
  slopes: string[];
  /** Every column that the formula names. */
  columns: string[];
}

const columnsIn = (node: Expression): string[] =>
  node.kind === "name" ? [node.name] : childrenOf(node).flatMap(columnsIn);

/** `y ~ 1 | id` is read as `y ~ (1 | id)`, so that terms can be added beside it. */
function parse(formula: string): ReturnType<typeof parseFormula> {
  const { response, right } = parseFormula(formula.trim() ? formula : "~ 1");
  return isBar(right) ? parseFormula(write(response, `(${print(right)})`)) : { response, right };
}

function predictorsIn(node: Expression): string[] {
  const fixed = prune(node, (leaf) => (randomTermOf(leaf) ? undefined : leaf));
  if (!fixed) return [];
  const { inputs, products } = expandTerms(fixed);
  return [...new Set(products.flat().flatMap((place) => columnsIn(inputs[place])))];
}

function randomTermsIn(node: Expression): RandomTerm[] {
  const term = randomTermOf(node);
  if (term) return [term];
  return node.kind === "call" ? [] : childrenOf(node).flatMap(randomTermsIn);
}

/** The random terms that share the grouping factor of the first. */
function clusterBars(right: Expression): RandomTerm[] {
  const bars = randomTermsIn(right);
  return bars.filter((bar) => print(bar.right) === print(bars[0].right));
}

/** Nothing for text that is not a formula yet. Empty text counts as `~ 1`. */
export function formulaPartsOf(formula: string): FormulaParts | undefined {
  try {
    const { response, right } = parse(formula);
    const bars = clusterBars(right);
    const responseColumns = response ? columnsIn(response) : [];
    return {
      response: response && print(response),
      responseColumns,
      outcome: response && isCall(response, "Surv") ? childrenOf(response).map(print) : [],
      predictors: predictorsIn(right),
      cluster: bars[0] && print(bars[0].right),
      slopes: bars.flatMap(({ left }) => predictorsIn(left)),
      columns: [...responseColumns, ...columnsIn(right)],
    };
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** What is left of a sum of terms when each leaf is replaced by `edit`'s answer, or dropped if that is nothing. */
function prune(node: Expression, edit: (leaf: Expression) => Expression | undefined): Expression | undefined {
  if (randomTermOf(node)) return edit(node);
  if (node.kind === "parentheses") {
    const inner = prune(node.inner, edit);
    return inner === node.inner ? node : inner && { ...node, inner };
  }
  if (node.kind === "unary" && node.operator !== "!") {
    const operand = prune(node.operand, edit);
    return operand === node.operand ? node : operand && { ...node, operand };
  }
  if (node.kind !== "binary") return edit(node);
  const [left, right] = [prune(node.left, edit), prune(node.right, edit)];
  if (left === node.left && right === node.right) return node;
  const joined = left && right && { ...node, left, right };
  switch (node.operator) {
    case ":":
      return joined;
    case "-":
      // A leading minus binds more tightly than : does.
      if (left || !right) return joined ?? left;
      return expressionOf(right.kind === "binary" ? `-(${print(right)})` : `-${print(right)}`);
    case "^":
      return left && expandTerms(left).products.length > 1 ? joined : left;
    // Every nested term holds all the columns of its outer side, so it goes when any of them does.
    case "/":
      return left === node.left ? (joined ?? left) : left;
    case "%in%":
      return right === node.right ? joined : undefined;
    default:
      return joined ?? left ?? right;
  }
}

const write = (response: Expression | undefined, right: string): string =>
  `${response ? print(response) : ""} ~ ${right}`.trim();

function editLeaves(formula: string, edit: (leaf: Expression) => Expression | undefined): string {
  const { response, right } = parse(formula);
  const edited = prune(right, edit);
  return write(response, edited ? print(edited) : "1");
}

const unlessReading =
  (column: string) =>
  (leaf: Expression): Expression | undefined =>
    randomTermOf(leaf) || isCall(leaf, "offset") || !columnsIn(leaf).includes(column) ? leaf : undefined;

const expressionOf = (text: string): Expression => parse(`~ ${text}`).right;

/** New text for the effects or the grouping factor of a random term. Nothing removes the term. */
type BarEdit = { part: Expression; text: string } | undefined;

/** Edits the random terms of the first grouping factor. `edit` is told each term's place among them. */
function editBars(formula: string, edit: (bar: RandomTerm, place: number) => BarEdit): string {
  const bars = clusterBars(parse(formula).right);
  return editLeaves(formula, (leaf) => {
    const place = bars.findIndex(({ start }) => start === randomTermOf(leaf)?.start);
    if (place < 0) return leaf;
    const change = edit(bars[place], place);
    const { source, start, end } = leaf;
    return (
      change && expressionOf(source.slice(start, change.part.start) + change.text + source.slice(change.part.end, end))
    );
  });
}

/** Adds a fixed term before the random terms that end the formula, or in the place of a lone 1. */
function withTerm(node: Expression, term: string): string {
  if (node.kind === "binary" && node.operator === "+" && randomTermOf(node.right))
    return `${withTerm(node.left, term)} + ${print(node.right)}`;
  if (randomTermOf(node)) return `${term} + ${print(node)}`;
  return print(node) === "1" ? term : `${print(node)} + ${term}`;
}

export function setResponse(formula: string, response: string): string {
  return write(response ? expressionOf(response) : undefined, print(parse(formula).right));
}

/** Adds a column as a term, or takes out every fixed term that reads it. */
export function setPredictor(formula: string, column: string, isUsed: boolean): string {
  if (!isUsed) return editLeaves(formula, unlessReading(column));
  const { response, right } = parse(formula);
  return predictorsIn(right).includes(column) ? formula : write(response, withTerm(right, printName(column)));
}

/** Changes the first grouping factor, and keeps its effects. With no `cluster`, its random terms go. */
export function setCluster(formula: string, cluster: string): string {
  const { response, right } = parse(formula);
  if (clusterBars(right).length > 0)
    return editBars(formula, (bar) => (cluster ? { part: bar.right, text: cluster } : undefined));
  return cluster ? write(response, `${print(right)} + (1 | ${cluster})`) : formula;
}

/** Adds or removes a random slope. A new slope varies around a fixed one, which is added if there is none. */
export function setSlope(formula: string, column: string, isUsed: boolean): string {
  const name = printName(column);
  if (isUsed) {
    const widened = editBars(formula, ({ left }, place) => ({
      part: left,
      text: place === 0 ? withTerm(left, name) : print(left),
    }));
    return setPredictor(widened, column, true);
  }
  return editBars(formula, (bar) => {
    const left = prune(bar.left, unlessReading(column)) ?? expressionOf("1");
    const { intercept, products } = expandTerms(left);
    return intercept || products.length > 0 ? { part: bar.left, text: print(left) } : undefined;
  });
}

/** Sets the end of follow-up or the status in `Surv()`. An entry time stays. */
export function setOutcome(formula: string, part: "stop" | "status", text: string): string {
  const parts = formulaPartsOf(formula)?.outcome ?? [];
  while (parts.length < 2) parts.push(UNCHOSEN);
  parts[parts.length - (part === "stop" ? 2 : 1)] = text || UNCHOSEN;
  return setResponse(formula, `Surv(${parts.join(", ")})`);
}
