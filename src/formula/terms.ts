import { limits } from "../limits.js";
import { print } from "./print.js";
import { bareRandomTerm, type RandomTerm, randomTermOf } from "./random-terms.js";
import {
  type Binary,
  type Expression,
  formulaError,
  isBar,
  isCall,
  onlyArgument,
  withoutParentheses,
} from "./syntax.js";

/** The right side of a formula, with its operators worked out as R does. */
export interface Terms {
  /** The expression that was expanded. */
  whole: Expression;
  intercept: boolean;
  /** What the terms are products of, such as `x` or `log(x)`, in order of first appearance. */
  inputs: Expression[];
  /** Each term's inputs, ascending. Main effects come first, then two-way interactions, and so on. */
  products: number[][];
  /** The argument of each `offset()`. */
  offsets: Expression[];
  /** The random terms, such as `(x | id)` or `cs(x | id)`. */
  bars: RandomTerm[];
}

type Products = Map<string, number[]>;

function union(left: number[], right: number[]): number[] {
  return [...new Set([...left, ...right])].sort((a, b) => a - b);
}

function add(products: Products, product: number[], at: Expression): void {
  products.set(product.join(), product);
  if (products.size > limits.matrixColumns) {
    throw formulaError(at, `This expands to more than ${limits.matrixColumns} terms, which is the limit.`);
  }
}

function interact(left: Iterable<number[]>, right: Products, at: Expression, into: Products = new Map()): Products {
  for (const first of left) for (const second of right.values()) add(into, union(first, second), at);
  return into;
}

function power(base: Products, node: Binary): Products {
  const { right } = node;
  if (right.kind !== "number" || !Number.isInteger(right.value) || right.value < 1) {
    throw formulaError(right, "The order of interactions is a whole number from 1 up. Arithmetic goes inside I().");
  }
  if (base.size === 1) {
    throw formulaError(
      node,
      `Outside I(), ^ crosses terms and does nothing to one. For a power, write I(${print(node)}).`,
    );
  }
  let crossed = base;
  for (let order = 1; order < Math.min(right.value, base.size); order++) {
    const before = crossed.size;
    crossed = interact(base.values(), crossed, node);
    if (crossed.size === before) break;
  }
  return crossed;
}

/** Expands `+ - * : / ^ %in%`, `0` and `1`, and sets offsets and random terms aside. */
export function expandTerms(whole: Expression): Terms {
  const terms: Terms = { whole, intercept: true, inputs: [], products: [], offsets: [], bars: [] };
  const places = new Map<string, number>();

  function input(node: Expression): Products {
    const label = print(node);
    if (!places.has(label)) places.set(label, terms.inputs.push(node) - 1);
    const place = places.get(label) as number;
    return new Map([[String(place), [place]]]);
  }

  function operand(node: Expression, removing: boolean): Products {
    const products = expand(node, removing, true);
    if (products.size === 0) throw formulaError(node, "There is no term here to cross. Arithmetic goes inside I().");
    return products;
  }

  function combine(node: Binary, removing: boolean, crossing: boolean): Products {
    const { operator } = node;
    if (operator === "+" || operator === "-") {
      const left = expand(node.left, removing, crossing);
      for (const [key, product] of expand(node.right, removing !== (operator === "-"), crossing)) {
        if (operator === "+") add(left, product, node);
        else left.delete(key);
      }
      return left;
    }
    if (isBar(node)) throw formulaError(node, "A random term goes in parentheses, as in y ~ x + (1 | id).");
    if (!["*", ":", "/", "^", "%in%"].includes(operator)) {
      throw formulaError(node, `To use ${operator} in a term, write I(${print(node)}).`);
    }
    const left = operand(node.left, removing);
    if (operator === "^") return power(left, node);
    const right = operand(node.right, removing);
    if (operator === ":") return interact(left.values(), right, node);
    if (operator === "*") return interact(left.values(), right, node, new Map([...left, ...right]));
    if (operator === "/") return interact([[...left.values()].reduce(union)], right, node, left);
    return interact([[...right.values()].reduce(union)], left, node);
  }

  function expand(node: Expression, removing: boolean, crossing: boolean): Products {
    const inner = withoutParentheses(node);
    const random = node === whole ? (bareRandomTerm(node) ?? randomTermOf(node)) : randomTermOf(node);
    if (random || isCall(inner, "offset")) {
      if (removing || crossing) throw formulaError(node, "A random term or an offset can only be added, with +.");
      if (random) terms.bars.push(random);
      else if (inner.kind === "call") {
        const offset = onlyArgument(inner);
        if (!terms.offsets.some((other) => print(other) === print(offset))) terms.offsets.push(offset);
      }
    } else if (inner.kind === "binary") return combine(inner, removing, crossing);
    else if (inner.kind === "number") {
      if (inner.value !== 0 && inner.value !== 1) {
        throw formulaError(inner, "The only numbers that stand as terms are 0 and 1. Arithmetic goes inside I().");
      }
      terms.intercept = (inner.value === 1) !== removing;
    } else if (inner.kind === "text") {
      throw formulaError(inner, "A column's name goes in `backticks`, not in quotes.");
    } else if (inner.kind !== "unary" || inner.operator === "!") return input(inner);
    else if (inner.operator === "+") return expand(inner.operand, removing, crossing);
    else expand(inner.operand, !removing, crossing);
    return new Map();
  }

  terms.products = [...expand(whole, false, false).values()].sort((a, b) => a.length - b.length);
  return terms;
}

/** The expressions that a model matrix and its offset are computed from. */
export function expressionsOf({ inputs, products, offsets }: Terms): Expression[] {
  const used = new Set(products.flat());
  return [...inputs.filter((_, place) => used.has(place)), ...offsets];
}
