import { print } from "./print.js";
import { type Expression, formulaError } from "./syntax.js";

/** Each * doubles the number of grouping factors. This allows the full crossing of six columns. */
const MOST_CROSSINGS = 32;

/**
 * The grouping factors after a bar, each as its names. As in lme4, `a/b` gives `a` and `b:a`, and `a*b` gives `a`, `b`
 * and `a:b`.
 */
export function groupsOf(node: Expression): Expression[][] {
  if (node.kind === "parentheses") return groupsOf(node.inner);
  if (node.kind === "call" && node.name === "interaction") {
    const factors = node.args.filter(({ name }) => name === undefined).map(({ value }) => value);
    if (factors.length > 0) return [factors];
  }
  if (node.kind !== "binary" || ![":", "/", "*", "+"].includes(node.operator)) return [[node]];
  const [left, right] = [groupsOf(node.left), groupsOf(node.right)];
  if (node.operator === "+") return [...left, ...right];
  if (left.length * right.length > MOST_CROSSINGS) {
    throw formulaError(node, `This crosses more than ${MOST_CROSSINGS} pairs of grouping factors, which is the limit.`);
  }
  const crossed = left.flatMap((first) => right.map((second) => [...first, ...second]));
  if (node.operator === ":") return crossed;
  if (node.operator === "*") return [...left, ...right, ...crossed];
  const inward = (groups: Expression[][], side: Expression) =>
    groups.length === 1 && side.kind !== "name" ? [groups[0].toReversed()] : groups;
  const outer = inward(left, node.left);
  return [...outer, ...inward(right, node.right).map((inner) => [...inner, ...outer[outer.length - 1]])];
}

/** A grouping factor's name: without backticks. */
export function groupName(group: Expression[]): string {
  return group.map((node) => (node.kind === "name" ? node.name : print(node))).join(":");
}
