import { extent, valueAtRank } from "../numeric/summary.js";
import { HIGHEST_DEGREE, MOST_KNOTS } from "./basis.js";
import type { Basis, Input } from "./coding.js";
import { numberOf, numbersOf, wholeNumber } from "./constants.js";
import { evaluate } from "./evaluate.js";
import { print } from "./print.js";
import { learnRecipe, type Sample } from "./recipe.js";
import { type Call, type Expression, formulaError, matchArguments } from "./syntax.js";

const PARAMETERS: Record<string, string[]> = {
  poly: ["x", "degree", "raw"],
  ns: ["x", "df", "knots", "intercept", "Boundary.knots"],
  bs: ["x", "df", "knots", "degree", "intercept", "Boundary.knots"],
};

type Arguments = (name: string) => Expression | undefined;

/** Polynomials that are orthonormal on the sample, by the three-term recurrence. */
function learnPoly(call: Call, x: Float64Array, argument: Arguments, sample: Sample): Basis {
  const [order, raw] = [argument("degree"), argument("raw")];
  const degree = order ? wholeNumber(order, sample, 1, HIGHEST_DEGREE) : 1;
  const filled = (value: number) => new Array<number>(degree).fill(value);
  const basis = { kind: "poly" as const, centres: filled(0), ratios: filled(0), lengths: filled(1) };
  if (raw && numberOf(raw, sample)) return basis;
  const distinct = new Set<number>();
  for (let i = 0; i < x.length && distinct.size <= degree; i++) distinct.add(x[i]);
  if (distinct.size <= degree) {
    throw formulaError(
      call,
      `${print(call)} needs ${degree + 1} distinct values, and the rows used have ${distinct.size}.`,
    );
  }
  const current = new Float64Array(x.length).fill(1);
  const before = new Float64Array(x.length);
  let squares = x.length;
  for (let k = 0; k < degree; k++) {
    let moment = 0;
    for (let i = 0; i < x.length; i++) moment += (x[i] - x[0]) * current[i] * current[i];
    const centre = x[0] + moment / squares;
    let nextSquares = 0;
    for (let i = 0; i < x.length; i++) {
      const next = (x[i] - centre) * current[i] - basis.ratios[k] * before[i];
      before[i] = current[i];
      current[i] = next;
      nextSquares += next * next;
    }
    basis.centres[k] = centre;
    basis.lengths[k] = Math.sqrt(nextSquares);
    if (k + 1 < degree) basis.ratios[k + 1] = nextSquares / squares;
    squares = nextSquares;
  }
  return basis;
}

/** Knots at equally spaced quantiles. As in R, those on a boundary move an eighth of the way to the next knot. */
function quantileKnots(x: Float64Array, count: number, lower: number, upper: number): number[] {
  if (count === 0) return [];
  const all = x.slice().sort();
  const sorted = all.subarray(
    all.findIndex((value) => value >= lower),
    all.findLastIndex((value) => value <= upper) + 1,
  );
  const knots = Array.from({ length: count }, (_, k) =>
    valueAtRank(sorted, ((sorted.length - 1) * (k + 1)) / (count + 1)),
  );
  const first = knots.find((knot) => knot > lower) ?? lower;
  const raised = knots.map((knot) => (knot === lower ? lower + (first - lower) / 8 : knot));
  const last = raised.findLast((knot) => knot < upper) ?? upper;
  return raised.map((knot) => (knot === upper ? upper - (upper - last) / 8 : knot));
}

function learnSpline(call: Call, x: Float64Array, argument: Arguments, sample: Sample): Basis {
  const kind = call.name as "ns" | "bs";
  const [df, given, order, withIntercept, boundary] = ["df", "knots", "degree", "intercept", "Boundary.knots"].map(
    argument,
  );
  const degree = order ? wholeNumber(order, sample, 1, HIGHEST_DEGREE) : 3;
  const intercept = withIntercept !== undefined && numberOf(withIntercept, sample) !== 0;
  const ends = boundary ? numbersOf(boundary, sample) : x;
  if (boundary && ends.length !== 2) throw formulaError(boundary, "Boundary.knots takes two numbers, as in c(0, 10).");
  const [lower, upper] = extent(ends);
  if (!Number.isFinite(upper - lower)) throw formulaError(boundary ?? call, "The boundary knots must be finite.");
  if (!(lower < upper)) {
    throw formulaError(call, `${print(call)} has one value only, and so no range. Give knots and Boundary.knots.`);
  }
  const fewest = (kind === "ns" ? 1 : degree) + Number(intercept);
  const knots = given
    ? numbersOf(given, sample).sort((a, b) => a - b)
    : quantileKnots(x, df ? wholeNumber(df, sample, fewest, MOST_KNOTS) - fewest : 0, lower, upper);
  if (knots.length > MOST_KNOTS) throw formulaError(call, `A spline has at most ${MOST_KNOTS} knots.`);
  if (!knots.every((knot) => knot > lower && knot < upper)) {
    const advice = given ? "" : " Too many values are tied at one end for knots at quantiles: give knots = c(…).";
    throw formulaError(given ?? call, `The knots must lie strictly between ${lower} and ${upper}.${advice}`);
  }
  return { kind, lower, upper, knots, degree, intercept };
}

/** Learns the coefficients of `poly()`, or the knots of `ns()` or `bs()`. */
export function learnBasis(call: Call, sample: Sample): Input {
  const names = PARAMETERS[call.name];
  const matched = matchArguments(call, names);
  const argument: Arguments = (name) => matched[names.indexOf(name)];
  const x = argument("x") as Expression;
  const recipe = learnRecipe(x, sample);
  const { values } = evaluate(recipe, sample, print(x));
  const basis = (call.name === "poly" ? learnPoly : learnSpline)(call, values, argument, sample);
  return { label: print(call), recipe, basis };
}
