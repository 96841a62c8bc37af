import type { Expression } from "./syntax.js";
import { bareName } from "./tokens.js";

const RESERVED = new Set("if else repeat while function for in next break NULL NaN NA".split(" "));
const TIGHT = new Set(["/", "^", ":", "%%", "%/%"]);

/** A column's name as a formula spells it: in backticks, unless R would take it without. */
export function printName(name: string): string {
  const bare = bareName(name, 0) === name && !/^(_|\.\d)/.test(name) && !RESERVED.has(name);
  return bare ? name : `\`${name.replace(/[\\`]/g, "\\$&")}\``;
}

/** As R prints a number: 15 significant digits, in scientific notation when that is shorter. */
export function printNumber(value: number): string {
  if (Number.isInteger(value) && Math.abs(value) < 1e5) return String(value);
  if (!Number.isFinite(value)) return String(value).replace("inity", "");
  const rounded = Number(value.toPrecision(15));
  const scientific = rounded.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  const fixed = String(rounded);
  return fixed.length <= scientific.length && !fixed.includes("e") ? fixed : scientific;
}

/** An expression as R prints it, whatever spacing it was typed with. */
export function print(node: Expression): string {
  switch (node.kind) {
    case "number":
      return printNumber(node.value);
    case "text":
      return `"${node.value.replace(/[\\"]/g, "\\$&")}"`;
    case "name":
      return printName(node.name);
    case "parentheses":
      return `(${print(node.inner)})`;
    case "unary":
      return node.operator + print(node.operand);
    case "binary":
      return print(node.left) + (TIGHT.has(node.operator) ? node.operator : ` ${node.operator} `) + print(node.right);
    case "call": {
      const args = node.args.map(
        ({ name, value }) => (name === undefined ? "" : `${printName(name)} = `) + print(value),
      );
      return `${node.namespace ? `${node.namespace}::` : ""}${printName(node.name)}(${args.join(", ")})`;
    }
  }
}
