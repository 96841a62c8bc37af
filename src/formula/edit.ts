import { groupName, groupsOf } from "./groups.js";
import { parseExpression, parseFormula } from "./parse.js";
import { print, printName } from "./print.js";
import { childrenOf, type Excerpt, type Expression, isBar, summands } from "./syntax.js";
import { expandTerms } from "./terms.js";

/** Replaces spans that are in order and do not overlap. The rest of the text stays as the user wrote it. */
function splice(formula: string, spans: Pick<Excerpt, "start" | "end">[], text: string): string {
  return spans.reduceRight((edited, { start, end }) => edited.slice(0, start) + text + edited.slice(end), formula);
}

/** Puts the random term of `y ~ 1 | id` in parentheses, so that other terms can stand beside it. */
function parenthesized(formula: string): string {
  const { right } = parseFormula(formula);
  return isBar(right) ? splice(formula, [right], `(${formula.slice(right.start, right.end)})`) : formula;
}

/** Adds a fixed term, after the other fixed terms. */
export function addTerm(written: string, term: string): string {
  const formula = parenthesized(written);
  const { right } = parseFormula(formula);
  const parts = summands(right);
  const last = parts.findLast((part) => expandTerms(part).bars.length === 0);
  if (!last) return splice(formula, [{ start: right.end, end: right.end }], ` + ${term}`);
  if (last.kind === "number" && last.value === 1) return splice(formula, [last], term);
  return splice(formula, [{ start: last.end, end: last.end }], ` + ${term}`);
}

/**
 * Replaces an input of the fixed terms, such as `year` by `ns(year, 3)`, in its interactions too. Random terms and the
 * insides of other calls stay. If the formula has no such input, the replacement is added.
 */
export function replaceInput(formula: string, input: string, replacement: string): string {
  const label = print(parseExpression(input));
  const find = (node: Expression): Expression[] => {
    if (node.kind === "name" || node.kind === "call") return print(node) === label ? [node] : [];
    return isBar(node) ? [] : childrenOf(node).flatMap(find);
  };
  const found = find(parseFormula(formula).right);
  return found.length > 0 ? splice(formula, found, replacement) : addTerm(formula, replacement);
}

/** Gives the grouping factor named a random slope in `term`, correlated with its other effects. */
export function addRandomSlope(written: string, term: string, group: string): string {
  const formula = parenthesized(written);
  const { right } = parseFormula(formula);
  for (const bar of expandTerms(right).bars) {
    const groups = groupsOf(bar.right);
    // A slope would have to share the variance or the correlation of a tied term, so it gets a term of its own.
    if (bar.homogeneous || bar.structure === "cs" || !groups.some((each) => groupName(each) === group)) continue;
    const effects = formula.slice(bar.left.start, bar.left.end);
    const widened = effects === "1" ? term : `${effects} + ${term}`;
    if (groups.length === 1) return splice(formula, [bar.left], widened);
    const bars = formula.slice(bar.left.end, bar.right.start).trim();
    const apart = groups.map(
      (each) => `${groupName(each) === group ? widened : effects} ${bars} ${each.map(print).join(":")}`,
    );
    // Each of the new terms stands in what the old one stood in: parentheses, or a call such as diag().
    const [opening, closing] = [formula.slice(bar.written.start, bar.start), formula.slice(bar.end, bar.written.end)];
    return splice(formula, [bar], apart.join(`${closing} + ${opening}`));
  }
  return splice(formula, [{ start: right.end, end: right.end }], ` + (0 + ${term} | ${printName(group)})`);
}
