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
function test(holds: (a: number, b: number) => boolean, breaks: boolean): Operation {
  const value: Binary = (a, b) => (Number.isNaN(a) || Number.isNaN(b) ? Number.NaN : Number(holds(a, b)));
  return { arity: 2, value, logical: true, breaks };
}

/** Everything that a formula can compute row by row. */
// biome-ignore format: a table
export const operations = new Map<string, Operation>([
  ["+", smooth((a, b) => a + b, one, one)],
  ["-", smooth((a, b) => a - b, one, () => -1)],
  ["*", smooth((a, b) => a * b, (_, b) => b, (a) => a)],
  ["/", smooth((a, b) => a / b, (_, b) => 1 / b, (a, b) => -a / (b * b))],
  ["^", smooth((a, b) => (b === 2 ? a * a : a ** b), (a, b) => (b === 0 ? 0 : b * a ** (b - 1)), (a, b) => a ** b * Math.log(a))],
  ["%%", smooth((a, b) => a - b * Math.floor(a / b), one, (a, b) => -Math.floor(a / b))],
  ["%/%", { arity: 2, value: (a, b) => Math.floor(a / b) }],
  ["==", test((a, b) => a === b, true)],
  ["!=", test((a, b) => a !== b, true)],
  ["<", test((a, b) => a < b, true)],
  ["<=", test((a, b) => a <= b, true)],
  [">", test((a, b) => a > b, true)],
  [">=", test((a, b) => a >= b, true)],
  ["&", test((a, b) => a !== 0 && b !== 0, false)],
  ["|", test((a, b) => a !== 0 || b !== 0, false)],
  ["log", smooth(Math.log, (a) => 1 / a)],
  ["log2", smooth(Math.log2, (a) => Math.LOG2E / a)],
  ["log10", smooth(Math.log10, (a) => Math.LOG10E / a)],
  ["log1p", smooth(Math.log1p, (a) => 1 / (1 + a))],
  ["exp", smooth(Math.exp, Math.exp)],
  ["sqrt", smooth(Math.sqrt, (a) => 0.5 / Math.sqrt(a))],
  ["sin", smooth(Math.sin, Math.cos)],
  ["cos", smooth(Math.cos, (a) => -Math.sin(a))],
  ["abs", cornered(Math.abs, Math.sign)],
  ["pmin", cornered(Math.min, (a, b) => Number(a <= b), (a, b) => Number(a > b))],
  ["pmax", cornered(Math.max, (a, b) => Number(a >= b), (a, b) => Number(a < b))],
  // The halves of ifelse(): b where a is not 0, else 0, even if b is undefined there.
  ["where", smooth((a, b) => (a === 0 ? 0 : Number.isNaN(a) ? a : b), () => 0, (a) => Number(a !== 0))],
]);
