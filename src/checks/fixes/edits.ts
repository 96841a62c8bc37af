import { addTerm } from "../../formula/edit.js";
import { groupName, groupsOf } from "../../formula/groups.js";
import { parseFormula } from "../../formula/parse.js";
import { print } from "../../formula/print.js";
import { isBar, summands } from "../../formula/syntax.js";
import { expandTerms } from "../../formula/terms.js";

/**
 * Puts `term` in the place of a grouping factor's random terms, or removes them if there is none. A term that also
 * stands for other factors, as `(1 | a/b)` does, is written out for those.
 */
export function replaceRandomTerms(formula: string, group: string, term?: string): string {
  const { right } = parseFormula(formula);
  const text = ({ start, end }: { start: number; end: number }) => formula.slice(start, end);
  let replacement = term;
  const parts = summands(right).flatMap((part) => {
    const { bars, inputs } = expandTerms(part);
    const groups = bars.length === 1 && inputs.length === 0 ? groupsOf(bars[0].right) : [];
    if (!groups.some((each) => groupName(each) === group)) return [text(part)];
    const [{ left, operator }] = bars;
    const others = groups.filter((each) => groupName(each) !== group);
    const written = others.map((each) => `(${text(left)} ${operator} ${each.map(print).join(":")})`);
    if (replacement) written.push(replacement);
    replacement = undefined;
    return written;
  });
  return formula.slice(0, right.start) + (parts.join(" + ") || "1");
}

/** A one-sided formula, such as that of `variance`, with more terms. An absent one is `~ 1`. */
export const withTerms = (formula = "~ 1", ...terms: string[]): string =>
  terms.reduce((edited, term) => (term.startsWith("(1 |") ? withRandomTerm : addTerm)(edited, term), formula);

/** The formula with its left side rewritten. */
export function withResponse(formula: string, rewrite: (response: string) => string): string {
  const { start = 0, end = 0 } = parseFormula(formula).response ?? {};
  return formula.slice(0, start) + rewrite(formula.slice(start, end)) + formula.slice(end);
}

/** The formula with one more random term, at its end. A right side that is one bare random term gets parentheses. */
export function withRandomTerm(formula: string, term: string): string {
  const { right } = parseFormula(formula);
  const text = formula.slice(right.start, right.end);
  return `${formula.slice(0, right.start)}${isBar(right) ? `(${text})` : text} + ${term}`;
}
