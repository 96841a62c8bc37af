import { type Excerpt, formulaError } from "./syntax.js";

export interface Token extends Excerpt {
  kind: "number" | "name" | "text" | "symbol" | "end";
  /** Without quotes or backticks. */
  text: string;
}

const SPACE = /\s*/y;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?L?/y;
const SYMBOL = /%in%|%\/%|%%|\*\*|::|\|\||&&|[<>=!]=|[-+*/^:~|&!<>=(),]/y;
const QUOTED = /`(?:[^`\\]|\\.)*`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/sy;
// Compiling a pattern with Unicode classes takes longer than a small fit, so plain names do without.
const ASCII_NAME = /[A-Za-z._][\w.]*(?![\w.\u0080-\uffff])/y;

function match(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(source)?.[0];
}

/** The name, without backticks, that starts at this character. */
export function bareName(source: string, at: number): string | undefined {
  return match(ASCII_NAME, source, at) ?? match(/[\p{L}._][\p{L}\p{M}\p{N}._]*/uy, source, at);
}

function tokenAt(source: string, start: number): Token {
  const token = (kind: Token["kind"], written: string, text = written) =>
    ({ kind, text, source, start, end: start + written.length }) satisfies Token;
  if (start === source.length) return token("end", "");
  const symbol = match(SYMBOL, source, start);
  if (symbol) return token("symbol", symbol, symbol === "**" ? "^" : symbol);
  const number = match(NUMBER, source, start);
  if (number) return token("number", number);
  if ("`\"'".includes(source[start])) {
    const quoted = match(QUOTED, source, start);
    if (!quoted) throw formulaError(token("text", source[start]), `This ${source[start]} is never closed.`);
    return token(quoted[0] === "`" ? "name" : "text", quoted, quoted.slice(1, -1).replace(/\\([\\`"'])/g, "$1"));
  }
  const name = bareName(source, start);
  if (name) return token("name", name);
  const code = (source.codePointAt(start) as number).toString(16).toUpperCase().padStart(4, "0");
  throw formulaError(
    token("symbol", source[start]),
    `This character (U+${code}) has no meaning in a formula. If it is part of a column's name, put the name in \`backticks\`.`,
  );
}

/** The words and symbols of a formula. The last is of kind `end`. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; ; ) {
    const token = tokenAt(source, at + (match(SPACE, source, at) as string).length);
    tokens.push(token);
    if (token.kind === "end") return tokens;
    at = token.end;
  }
}
