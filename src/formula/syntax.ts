import { InputError } from "../errors.js";

/** Some characters of a formula's text. */
export interface Excerpt {
  source: string;
  start: number;
  end: number;
}

export interface Argument {
  name?: string;
  value: Expression;
}

/** `namespace` is the package in `splines::ns(x)`. It shows in the names of terms, and changes nothing else. */
export type Call = Excerpt & { kind: "call"; name: string; namespace?: string; args: Argument[] };
export type Binary = Excerpt & { kind: "binary"; operator: string; left: Expression; right: Expression };

/** A piece of a formula, as written. */
export type Expression =
  | (Excerpt & { kind: "number"; value: number })
  | (Excerpt & { kind: "text"; value: string })
  | (Excerpt & { kind: "name"; name: string })
  | (Excerpt & { kind: "parentheses"; inner: Expression })
  | (Excerpt & { kind: "unary"; operator: string; operand: Expression })
  | Binary
  | Call;

export function childrenOf(node: Expression): Expression[] {
  if (node.kind === "binary") return [node.left, node.right];
  if (node.kind === "call") return node.args.map((argument) => argument.value);
  if (node.kind === "unary") return [node.operand];
  return node.kind === "parentheses" ? [node.inner] : [];
}

export function withoutParentheses(node: Expression): Expression {
  return node.kind === "parentheses" ? withoutParentheses(node.inner) : node;
}

export function isCall<Name extends string>(node: Expression, ...names: Name[]): node is Call & { name: Name } {
  return node.kind === "call" && names.includes(node.name as Name);
}

/** Where a call's function is named. */
export const nameSpan = ({ source, start }: Call): Excerpt => ({ source, start, end: source.indexOf("(", start) });

/** A random term without its parentheses: `effects | group` or `effects || group`. */
export const isBar = (node: Expression): node is Binary & { operator: "|" | "||" } =>
  node.kind === "binary" && (node.operator === "|" || node.operator === "||");

/** The parts that `+` joins at the top of an expression. */
export const summands = (node: Expression): Expression[] =>
  node.kind === "binary" && node.operator === "+" ? [...summands(node.left), node.right] : [node];

/** Characters shown on either side of a fault. */
const CONTEXT = 60;
/** Starts the line of a message that quotes the formula. */
export const QUOTE_LEAD = "  formula: ";

/** An error that shows the formula, with the offending characters underlined. */
export function formulaError({ source, start, end }: Excerpt, message: string): InputError {
  const shown = (from: number, to: number) =>
    source
      .slice(Math.max(0, from), to)
      .replace(/[\p{C}\p{Z}]/gu, " ")
      .normalize();
  const stop = Math.min(end, start + CONTEXT);
  const before = (start > CONTEXT ? "…" : "") + shown(start - CONTEXT, start);
  const marked = shown(start, stop);
  const after = shown(stop, stop + CONTEXT) + (source.length > stop + CONTEXT ? "…" : "");
  const underline = " ".repeat(QUOTE_LEAD.length + before.length) + "^".repeat(Math.max(1, marked.length));
  return new InputError(`${message}\n${QUOTE_LEAD}${before}${marked}${after}\n${underline}`);
}

/** A call's arguments by name. Unnamed ones fill the places in `names` that are still free, as in R. */
export function matchArguments(call: Call, names: string[], required = 1): (Expression | undefined)[] {
  const matched: (Expression | undefined)[] = names.map(() => undefined);
  const usage = `${call.name}(${names.join(", ")})`;
  for (const { name, value } of call.args) {
    if (name === undefined) continue;
    const place = names.indexOf(name);
    if (place < 0) throw formulaError(value, `There is no argument ${name} in ${usage}.`);
    if (matched[place]) throw formulaError(value, `The argument ${name} is given twice.`);
    matched[place] = value;
  }
  for (const { name, value } of call.args) {
    if (name !== undefined) continue;
    const place = matched.indexOf(undefined);
    if (place < 0) throw formulaError(value, `There are too many arguments for ${usage}.`);
    matched[place] = value;
  }
  const lacking = matched.indexOf(undefined);
  if (lacking >= 0 && lacking < required)
    throw formulaError(call, `The argument ${names[lacking]} of ${usage} is missing.`);
  return matched;
}

export function onlyArgument(call: Call): Expression {
  return matchArguments(call, ["x"])[0] as Expression;
}
