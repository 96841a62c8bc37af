import { print } from "./print.js";
import type { Expression } from "./syntax.js";

/** The grouping factors after a bar, each as its names: `a/b` gives `a` and `b:a`, as in lme4. */
export function groupsOf(node: Expression): Expression[][] {
  if (node.kind === "parentheses") return groupsOf(node.inner);
  if (node.kind !== "binary" || (node.operator !== ":" && node.operator !== "/")) return [[node]];
  const [left, right] = [groupsOf(node.left), groupsOf(node.right)];
  if (node.operator === ":") return left.length + right.length === 2 ? [[...left[0], ...right[0]]] : [[node]];
  const inward = (groups: Expression[][], side: Expression) =>
    groups.length === 1 && side.kind !== "name" ? [groups[0].toReversed()] : groups;
  const outer = inward(left, node.left);
  return [...outer, ...inward(right, node.right).map((inner) => [...inner, ...outer[outer.length - 1]])];
}

/** A grouping factor's name: without backticks. */
export function groupName(group: Expression[]): string {
  return group.map((node) => (node.kind === "name" ? node.name : print(node))).join(":");
}
