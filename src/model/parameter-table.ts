import { errorTerms, errorTermValues } from "../covariance/fitted.js";
import { criticalValue, twoSidedP } from "../numeric/distributions.js";
import type { Matrix } from "../numeric/matrix.js";
import { logistic } from "../numeric/special.js";
import type { Component } from "./blocks.js";
import { blocksOf, plainBlockNames } from "./blocks.js";
import { contrastDf } from "./degrees-of-freedom.js";
import { correlationKeys, factorEntries } from "./effects.js";
import { componentSlopes, componentsOf, meanTerm, weightTerm } from "./mixture.js";
import type { ResponseModel, Unbounded } from "./parameters.js";

/** A row of `parameters()`. There is no `se` for a variance on the boundary, or for a value that was given. */
export interface Parameter {
  component: Component;
  term: string;
  group?: string;
  /** The 1-based position in the formula array, with several markers. */
  marker?: number;
  /** The status value, with competing risks. */
  cause?: string;
  estimate: number;
  se?: number;
  /** A Wald interval, formed on a scale that keeps it within the parameter's range. */
  lower?: number;
  upper?: number;
  /** For the fixed effects of a Gaussian mixed model, by the options `df` and `se`. */
  df?: number;
  /** For coefficients: estimate / se, and its two-sided p-value. */
  statistic?: number;
  p?: number;
}

type Label = Pick<Parameter, "component" | "term" | "group" | "marker" | "cause">;

/** The standard error of a quantity with these slopes along the directions of the estimates. */
export const lengthOf = (slopes: number[]): number =>
  Math.sqrt(slopes.reduce((total, slope) => total + slope * slope, 0));

export function coefficientRow(label: Label, estimate: number, se: number, level: number, df?: number): Parameter {
  if (!se) return { ...label, estimate };
  const reach = criticalValue(level, df) * se;
  const statistic = estimate / se;
  return {
    ...label,
    estimate,
    se,
    lower: estimate - reach,
    upper: estimate + reach,
    ...(df && { df }),
    statistic,
    p: twoSidedP(statistic, df),
  };
}

/** A parameter reported as f(raw), with the interval of `raw` mapped through f. */
function transformedRow(
  label: Label,
  f: (raw: number) => number,
  raw: number,
  rawSe: number,
  level: number,
): Parameter {
  const estimate = f(raw);
  if (!rawSe) return { ...label, estimate };
  const reach = criticalValue(level) * rawSe;
  const ends = [f(raw - reach), f(raw + reach)];
  const se = rawSe * (Math.abs(f(raw + 1e-4) - f(raw - 1e-4)) / 2e-4);
  return { ...label, estimate, se, lower: Math.min(...ends), upper: Math.max(...ends) };
}

/** `var(a)` or `cov(a,b)`. */
export const covarianceTerm = (names: string[], row: number, column: number): string =>
  row === column ? `var(${names[row]})` : `cov(${names[column]},${names[row]})`;

/** The entries of D = ΛΛᵀ, given Λ and its slopes. Effects correlate if they have equal `keys`. */
export function covarianceRows(
  { name, names, keys }: { name: string; names: string[]; keys: unknown[] },
  factor: Matrix,
  slopes: Matrix[],
  level: number,
): Parameter[] {
  const { rows, columns } = factorEntries(keys, true);
  const product = (left: Matrix, a: number, right: Matrix, b: number): number => {
    let total = 0;
    for (let c = 0; c < left.columns; c++)
      total += left.values[a * left.columns + c] * right.values[b * left.columns + c];
    return total;
  };
  return rows.map((a, k) => {
    const b = columns[k];
    const label: Label = { component: "random", group: name, term: covarianceTerm(names, a, b) };
    const estimate = product(factor, a, factor, b);
    const se = lengthOf(slopes.map((slope) => product(factor, a, slope, b) + product(slope, a, factor, b)));
    if (!se || !estimate) return { ...label, estimate };
    if (a === b) return { ...transformedRow(label, Math.exp, Math.log(estimate), se / estimate, level), estimate, se };
    return {
      ...label,
      estimate,
      se,
      lower: estimate - criticalValue(level) * se,
      upper: estimate + criticalValue(level) * se,
    };
  });
}

/** An infinite estimate, with its one-sided profile interval if that is known at this level, or NaN for none at all. */
function unboundedRow(label: Label, { sign, limit }: Unbounded, level: number): Parameter {
  const estimate = sign * Number.POSITIVE_INFINITY;
  if (limit === undefined || level !== 0.95) return { ...label, estimate };
  return { ...label, estimate, lower: Math.min(estimate, limit), upper: Math.max(estimate, limit) };
}

/** An interval that is this many standard errors wide comes from a parameter that has run to one end of its range. */
const AT_AN_END = 1000;

/** At an end of a finite range the delta method gives a tiny standard error of arbitrary size, so the row has none. */
function withinRange(row: Parameter, range: readonly number[] | undefined): Parameter {
  const { component, term, estimate, se = 0, lower = 0, upper = 0 } = row;
  return range?.every(Number.isFinite) && upper - lower > AT_AN_END * se ? { component, term, estimate } : row;
}

/** What describes one response, of a mixed model or a marker: all but D. */
export function responseRows(
  { coding, parameters, directions, dfBasis, unbounded }: ResponseModel,
  level: number,
): Parameter[] {
  const blocks = blocksOf(coding);
  const rows = plainBlockNames(coding).flatMap((name) => {
    const { component, terms, transform } = blocks[name];
    return terms.map((term, i) => {
      const open = unbounded?.find(({ block, index }) => block === name && index === i);
      if (open) return unboundedRow({ component, term }, open, level);
      const raw = parameters[name][i];
      const se = lengthOf(directions.map((direction) => direction[name][i]));
      if (transform)
        return withinRange(transformedRow({ component, term }, transform.toReported, raw, se, level), transform.range);
      const contrast = name === "fixed" && dfBasis && parameters.fixed.map((_, j) => +(i === j));
      const df = contrast ? contrastDf(dfBasis, contrast) : undefined;
      return coefficientRow({ component, term }, raw, se, level, df);
    });
  });
  const model = { coding, parameters, directions, unbounded };
  return [...rows, ...errorRows(model, level), ...mixtureRows(model, level)];
}

/** Each component's weight and means. A mean is not tested against zero: with one normal, the weights have no meaning. */
function mixtureRows(
  { coding, parameters, directions, unbounded }: Omit<ResponseModel, "family">,
  level: number,
): Parameter[] {
  if (parameters.mixture.length === 0) return [];
  const slopes = directions.map(({ mixture }) => componentSlopes(parameters, mixture));
  return componentsOf(parameters).flatMap(({ weight, mean }, k) => {
    const logitSe = lengthOf(slopes.map((slope) => slope[k].weight)) / (weight * (1 - weight));
    const logit = Math.log(weight / (1 - weight));
    const means = coding.groups[0].names.map((name, a) => {
      const open = unbounded?.find(({ block, index }) => block === "mixture" && index === k * mean.length + a);
      if (open) return unboundedRow({ component: "mixture", term: meanTerm(k, name) }, open, level);
      const se = lengthOf(slopes.map((slope) => slope[k].mean[a]));
      return transformedRow({ component: "mixture", term: meanTerm(k, name) }, (value) => value, mean[a], se, level);
    });
    return [transformedRow({ component: "mixture", term: weightTerm(k) }, logistic, logit, logitSe, level), ...means];
  });
}

/** A share of a standard error, short enough for a central difference to give the slope. */
const STEP = 1e-4;

/** The SDs and correlations of the option `correlation`. Each may depend on several parameters. */
function errorRows({ coding, parameters, directions }: Omit<ResponseModel, "family">, level: number): Parameter[] {
  if (!coding.serial) return [];
  const values = errorTermValues(coding, parameters);
  const moving = directions.filter(({ variance, correlation }) => variance.some(Boolean) || correlation.some(Boolean));
  const slopes = moving.map((direction) => {
    const length = STEP / Math.max(1, ...direction.correlation.map(Math.abs));
    const [upper, lower] = [length, -length].map((step) => {
      const move = (name: "variance" | "correlation") =>
        parameters[name].map((raw, i) => raw + step * direction[name][i]);
      return errorTermValues(coding, { variance: move("variance"), correlation: move("correlation") });
    });
    return upper.map((value, i) => (value - lower[i]) / (2 * length));
  });
  return errorTerms(coding).map(({ transform, ...label }, i) =>
    transformedRow(label, transform.toReported, values[i], lengthOf(slopes.map((slope) => slope[i])), level),
  );
}

/** Every parameter of a mixed model: the coefficients, then D, then the rest. */
export function parameterTable(model: ResponseModel, level = 0.95): Parameter[] {
  const { coding, parameters, directions } = model;
  const rows = responseRows(model, level);
  const random = coding.groups.flatMap((group, g) =>
    covarianceRows(
      { ...group, keys: correlationKeys(group) },
      parameters.factors[g],
      directions.map(({ factors }) => factors[g]),
      level,
    ),
  );
  rows.splice(parameters.fixed.length + parameters.zero.length, 0, ...random);
  return rows;
}
