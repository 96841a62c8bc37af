import { InputError } from "../errors.js";
import { limits } from "../limits.js";
import { type Argument, type Call, childrenOf, type Expression, formulaError, nameSpan } from "./syntax.js";
import { type Token, tokenize } from "./tokens.js";

/** `response ~ right`, as written. */
interface Formula {
  response?: Expression;
  right: Expression;
}

/** R's operators, from the loosest to the tightest. */
const PRECEDENCE = [
  ["|", "||"],
  ["&", "&&"],
  ["not"],
  ["==", "!=", "<", "<=", ">", ">="],
  ["+", "-"],
  ["*", "/"],
  ["%%", "%/%", "%in%"],
  [":"],
  ["sign"],
  ["^"],
];
/** How tightly an operator binds, from 1. It is 0 for any other symbol. */
const bindingOf = (operator: string): number => PRECEDENCE.findIndex((level) => level.includes(operator)) + 1;

/** A sum of n terms is a tree n high, which later stages walk by recursion. */
const TALLEST = limits.matrixColumns + limits.formulaDepth;

/** The R packages whose functions a formula follows. Another package's function of the same name may differ. */
const NAMESPACES = ["base", "stats", "splines", "survival", "lme4"];

/** Precedence climbing. */
class Parser {
  private readonly tokens: Token[];
  private at = 0;
  private depth = 0;

  constructor(private readonly source: string) {
    if (typeof source !== "string") throw new InputError('A formula is text, such as "y ~ x + (1 | id)".');
    if (source.length > limits.formulaLength) {
      throw new InputError(`The formula has ${source.length} characters; the limit is ${limits.formulaLength}.`);
    }
    this.tokens = tokenize(source);
  }

  take(symbol: string): boolean {
    const found = this.sees(symbol);
    if (found) this.at++;
    return found;
  }

  /** An expression that ends at the end of the text or at a `~`. */
  side(): Expression {
    const side = this.expression(1);
    if (!this.sees("~")) this.finish();
    for (let level = [side], height = 0; level.length > 0; level = level.flatMap(childrenOf)) {
      if (++height > TALLEST) throw formulaError(side, `The formula has more than ${limits.matrixColumns} terms.`);
    }
    return side;
  }

  finish(): void {
    if (this.tokens[this.at].kind !== "end") throw this.misplaced();
  }

  private sees(symbol: string, ahead = 0): boolean {
    const token = this.tokens[this.at + ahead];
    return token.kind === "symbol" && token.text === symbol;
  }

  private misplaced(): InputError {
    const token = this.tokens[this.at];
    if (this.sees(")")) return formulaError(token, "This ) closes nothing.");
    if (this.sees("=")) return formulaError(token, "Write == to compare, and ~ between the response and the terms.");
    if (token.kind === "symbol") return formulaError(token, `A ${token.text} cannot stand here.`);
    return formulaError(
      token,
      "An operator such as + is missing here. A column's name that has spaces or starts with a digit goes in `backticks`.",
    );
  }

  private close(open: Token): number {
    if (this.take(")")) return this.tokens[this.at - 1].end;
    throw this.tokens[this.at].kind === "end" ? formulaError(open, "This ( is never closed.") : this.misplaced();
  }

  private expression(loosest: number): Expression {
    if (++this.depth > limits.formulaDepth) {
      throw formulaError(this.tokens[this.at], `The formula is nested more than ${limits.formulaDepth} deep.`);
    }
    let left = this.operand();
    for (;;) {
      const { kind, text: operator } = this.tokens[this.at];
      const binding = kind === "symbol" ? bindingOf(operator) : 0;
      if (binding < loosest) break;
      this.at++;
      const right = this.expression(operator === "^" ? binding : binding + 1);
      left = { kind: "binary", source: this.source, start: left.start, end: right.end, operator, left, right };
    }
    this.depth--;
    return left;
  }

  private operand(): Expression {
    const token = this.tokens[this.at++];
    const { source, start, end, kind, text } = token;
    if (kind === "end") throw formulaError(token, "The formula ends where a term should follow.");
    if (kind === "number") return { kind, source, start, end, value: Number.parseFloat(text) };
    if (kind === "text") return { kind, source, start, end, value: text };
    if (kind === "name" && this.take("::")) return this.qualifiedCall(token);
    if (kind === "name") return this.sees("(") ? this.call(token) : { kind, source, start, end, name: text };
    if (text === "(") {
      const inner = this.expression(1);
      return { kind: "parentheses", source, start, end: this.close(token), inner };
    }
    if (text !== "-" && text !== "+" && text !== "!")
      throw formulaError(token, `A term is missing before this ${text}.`);
    const operand = this.expression(bindingOf(text === "!" ? "not" : "sign"));
    return { kind: "unary", source, start, end: operand.end, operator: text, operand };
  }

  /** A call such as `splines::ns(x, 2)`, from its function's name on. */
  private qualifiedCall(namespace: Token): Call {
    if (this.tokens[this.at].kind !== "name" || !this.sees("(", 1)) {
      throw formulaError(namespace, "After a package and :: comes a function, as in splines::ns(x, 2).");
    }
    const call = { ...this.call(this.tokens[this.at++]), start: namespace.start, namespace: namespace.text };
    if (NAMESPACES.includes(namespace.text)) return call;
    throw formulaError(
      nameSpan(call),
      `There is no function ${namespace.text}::${call.name}. A formula knows functions of ${NAMESPACES.join(", ")}.`,
    );
  }

  private call({ source, start, text: name }: Token): Call {
    const open = this.tokens[this.at++];
    const args: Argument[] = [];
    if (!this.sees(")")) {
      do {
        const { kind, text } = this.tokens[this.at];
        const named = kind === "name" && this.sees("=", 1);
        if (named) this.at += 2;
        args.push({ name: named ? text : undefined, value: this.expression(1) });
      } while (this.take(","));
    }
    return { kind: "call", source, start, end: this.close(open), name, args };
  }
}

/** Reads `response ~ terms` or `~ terms`. */
export function parseFormula(source: string): Formula {
  const parser = new Parser(source);
  let response: Expression | undefined;
  if (!parser.take("~")) {
    response = parser.side();
    if (!parser.take("~")) throw formulaError(response, "A formula needs a ~ before its terms.");
  }
  const right = parser.side();
  parser.finish();
  return { response, right };
}

/** Reads text that has no `~`, such as `ar1(visit)`. */
export function parseExpression(source: string): Expression {
  const parser = new Parser(source);
  const expression = parser.side();
  parser.finish();
  return expression;
}
