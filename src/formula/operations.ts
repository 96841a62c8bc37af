import { normalCdf, normalDensity, normalQuantile } from "../numeric/distributions.js";
import { logistic } from "../numeric/special.js";

/** A function of one or two numbers, with its derivative for forward-mode differentiation. */
export interface Operation {
  arity: number;
  value(a: number, b: number): number;
  /** ∂/∂a and ∂/∂b. Absent for a function that is constant between its jumps. */
  partials?: ((a: number, b: number) => number)[];
  /** The result is TRUE or FALSE, as 1 or 0. */
  logical?: boolean;
  /** There is a jump or a corner where a = b, or with one operand where a = 0. */
  breaks?: boolean;
}

type Binary = Operation["value"];

const one = () => 1;
const smooth = (value: Binary, ...partials: Binary[]): Operation => ({ arity: partials.length, value, partials });
const cornered = (value: Binary, ...partials: Binary[]): Operation => ({ ...smooth(value, ...partials), breaks: true });

/** An undefined operand leaves the answer undefined, where JavaScript would say false. */
function test(holds: (a: number, b: number) => boolean): Operation {
  const value: Binary = (a, b) => (Number.isNaN(a) || Number.isNaN(b) ? Number.NaN : Number(holds(a, b)));
  return { arity: 2, value, logical: true, breaks: true };
}

/** `&` and `|`. One operand can decide, with 0 for `&` or 1 for `|`, even if the other is undefined. */
function connective(decisive: number): Operation {
  const decides = (a: number) => !Number.isNaN(a) && Number(a !== 0) === decisive;
  const value: Binary = (a, b) =>
    decides(a) || decides(b) ? decisive : Number.isNaN(a) || Number.isNaN(b) ? Number.NaN : 1 - decisive;
  return { arity: 2, value, logical: true };
}

/** The nearer of the two numbers with so many decimals, or in a tie the even one: R rounds 2.5 to 2. */
function round(x: number, digits: number): number {
  const unit = 10 ** Math.abs(Math.round(digits));
  const scaled = digits < 0 ? x / unit : x * unit;
  const unscaled = (whole: number) => (digits < 0 ? whole * unit : whole / unit);
  const [down, up] = [unscaled(Math.floor(scaled)), unscaled(Math.ceil(scaled))];
  // Adding 0 turns −0 into 0.
  return 0 + (x - down < up - x || (x - down === up - x && Math.floor(scaled) % 2 === 0) ? down : up);
}

/** What a formula can compute row by row from one or two numbers. */
// biome-ignore format: a table
export const operations = new Map<string, Operation>([
  ["+", smooth((a, b) => a + b, one, one)],
  ["-", smooth((a, b) => a - b, one, () => -1)],
  ["*", smooth((a, b) => a * b, (_, b) => b, (a) => a)],
  ["/", smooth((a, b) => a / b, (_, b) => 1 / b, (a, b) => -a / (b * b))],
  ["^", smooth((a, b) => (b === 2 ? a * a : a ** b), (a, b) => (b === 0 ? 0 : b * a ** (b - 1)), (a, b) => a ** b * Math.log(a))],
  ["%%", smooth((a, b) => a - b * Math.floor(a / b), one, (a, b) => -Math.floor(a / b))],
  ["%/%", { arity: 2, value: (a, b) => Math.floor(a / b) }],
  ["==", test((a, b) => a === b)],
  ["!=", test((a, b) => a !== b)],
  ["<", test((a, b) => a < b)],
  ["<=", test((a, b) => a <= b)],
  [">", test((a, b) => a > b)],
  [">=", test((a, b) => a >= b)],
  ["&", connective(0)],
  ["|", connective(1)],
  ["log", smooth(Math.log, (a) => 1 / a)],
  ["log2", smooth(Math.log2, (a) => Math.LOG2E / a)],
  ["log10", smooth(Math.log10, (a) => Math.LOG10E / a)],
  ["log1p", smooth(Math.log1p, (a) => 1 / (1 + a))],
  ["exp", smooth(Math.exp, Math.exp)],
  ["sqrt", smooth(Math.sqrt, (a) => 0.5 / Math.sqrt(a))],
  ["sin", smooth(Math.sin, Math.cos)],
  ["cos", smooth(Math.cos, (a) => -Math.sin(a))],
  ["tan", smooth(Math.tan, (a) => 1 / Math.cos(a) ** 2)],
  ["asin", smooth(Math.asin, (a) => 1 / Math.sqrt(1 - a * a))],
  ["acos", smooth(Math.acos, (a) => -1 / Math.sqrt(1 - a * a))],
  ["atan", smooth(Math.atan, (a) => 1 / (1 + a * a))],
  ["sinh", smooth(Math.sinh, Math.cosh)],
  ["cosh", smooth(Math.cosh, Math.sinh)],
  ["tanh", smooth(Math.tanh, (a) => 1 / Math.cosh(a) ** 2)],
  ["asinh", smooth(Math.asinh, (a) => 1 / Math.hypot(1, a))],
  ["atanh", smooth(Math.atanh, (a) => 1 / (1 - a * a))],
  ["expm1", smooth(Math.expm1, Math.exp)],
  ["plogis", smooth(logistic, (a) => logistic(a) * logistic(-a))],
  ["qlogis", smooth((a) => Math.log(a / (1 - a)), (a) => 1 / (a * (1 - a)))],
  ["pnorm", smooth(normalCdf, normalDensity)],
  ["qnorm", smooth(normalQuantile, (a) => 1 / normalDensity(normalQuantile(a)))],
  ["floor", { arity: 1, value: Math.floor }],
  ["ceiling", { arity: 1, value: Math.ceil }],
  ["trunc", { arity: 1, value: Math.trunc }],
  ["round", { arity: 2, value: round }],
  ["sign", { arity: 1, value: Math.sign, breaks: true }],
  ["is.na", { arity: 1, value: (a) => Number(Number.isNaN(a)), logical: true }],
  ["abs", cornered(Math.abs, Math.sign)],
  ["pmin", cornered(Math.min, (a, b) => Number(a <= b), (a, b) => Number(a > b))],
  ["pmax", cornered(Math.max, (a, b) => Number(a >= b), (a, b) => Number(a < b))],
  // Saved models of version 1 hold ifelse() as a sum of two of these: b where a is not 0, else 0.
  ["where", smooth((a, b) => (a === 0 ? 0 : Number.isNaN(a) ? a : b), () => 0, (a) => Number(a !== 0))],
]);

/** A function of three or more numbers, or of a list of them. */
export interface ListOperation {
  fewest: number;
  value(operands: Float64Array): number;
}

/** The place, from 0, of the interval that holds x. `right` closes the right end of each, and `closed` both outer ends. */
function interval(operands: Float64Array): number {
  const [x, right, closed] = operands;
  const [first, last] = [3, operands.length - 1];
  const isInside = x > operands[first] && x < operands[last];
  if (!isInside && !(x === operands[first] && (closed || !right)) && !(x === operands[last] && (closed || right))) {
    return Number.NaN;
  }
  let end = first + 1;
  while (end < last && (right ? x > operands[end] : x >= operands[end])) end++;
  return end - first - 1;
}

export const listOperations = new Map<string, ListOperation>([
  [
    "ifelse",
    { fewest: 3, value: (operands) => (Number.isNaN(operands[0]) ? Number.NaN : operands[operands[0] ? 1 : 2]) },
  ],
  ["%in%", { fewest: 1, value: (operands) => Number(operands.indexOf(operands[0], 1) > 0) }],
  ["cut", { fewest: 5, value: interval }],
]);
