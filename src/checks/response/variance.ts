import { errorDesign, errorVariances } from "../../covariance/error-design.js";
import { quantile, sortedSample, spreadOf, standardized } from "../../numeric/columns.js";
import { dot, take, times } from "../../numeric/matrix.js";
import { withTerms } from "../fixes/edits.js";
import { otherScales } from "../fixes/scales.js";
import type { CovarianceChange } from "../score-tests/covariance-change.js";
import { changeTest } from "../score-tests/covariance-test.js";
import { chiSquareSkewness, evidenceOf, type ScoreCombination, twoSided, unskewed } from "../score-tests/evidence.js";
import type { Explanation, Remedy, TestResult } from "../test-result.js";
import { ratioText } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, indicator, reads } from "./covariates.js";
import { distinctValues } from "./time.js";

/** Each level is tested against the rest, and a fix would spend a coefficient on each. */
const MOST_LEVELS = 24;

/** For a continuous response: does the errors' spread change with a predictor, or with the fitted value? */
export function unequalVariance(response: CheckedResponse): TestResult[] {
  const { coding } = response.design;
  const isInFormula = ({ name }: Covariate) => reads([coding.variance], name);
  const open = response.variables.filter((variable) => !isInFormula(variable));
  const test = trendTest(response);
  const widened = (terms: string[]): Remedy[] =>
    terms.length > 0 ? [{ change: { [response.spreadOption]: withTerms(response.spreadFormula, ...terms) } }] : [];
  const result = (variable: Covariate, subject: string, remedies: () => Remedy[]): TestResult[] => {
    const { name, levels = [] } = variable;
    const place = { check: "variance", term: name } as const;
    if (levels.length > MOST_LEVELS) return response.skip(place, `${name} has more than ${MOST_LEVELS} levels`);
    const tests =
      levels.length > 2 ? levels.flatMap((_, level) => test(indicator(variable, level))) : test(variable.values);
    if (tests.length === 0) return [];
    const { p, strength } = twoSided(Math.max(...tests.map(({ z }) => Math.abs(z))));
    return [
      {
        ...place,
        target: "conditional",
        ...evidenceOf(p * tests.length, strength),
        combination: tests.length === 1 ? tests[0].combination : undefined,
        claim: `the error variance changes with ${subject}`,
        explain: () => explain(response, variable, subject),
        remedies,
        rivals: true,
      },
    ];
  };
  // A number that the variance already depends on is tested for a bend: by its distance from its mean.
  const bends = response.variables.filter(
    (variable) => isInFormula(variable) && !variable.levels && isStraight(variable),
  );
  function isStraight({ name, values }: Covariate): boolean {
    const own = coding.variance?.terms.filter(({ variables }) => variables.includes(name)) ?? [];
    return own.length === 1 && own[0].columns.length === 1 && !distinctValues(values, 2);
  }
  const squared = (variable: Covariate) => ({
    ...variable,
    values: standardized(variable.values).scores.map((x) => x * x),
  });
  const fitted = (): Covariate => ({ name: "fitted", spelling: "", width: 0, values: fittedWithout(response) });
  return [
    ...open.flatMap((variable) => result(variable, variable.name, () => widened([variable.spelling]))),
    ...bends.flatMap((variable) =>
      result(squared(variable), `the distance of ${variable.name} from its mean`, () =>
        widened([`I(${variable.spelling}^2)`]),
      ),
    ),
    ...result(fitted(), "the fitted value", () => [
      ...otherScales(response),
      ...widened(open.filter(({ levels = [] }) => levels.length <= MOST_LEVELS).map(({ spelling }) => spelling)),
    ]),
  ];
}

/** Each row's conditional mean from the other rows, which its own error cannot move; failing that, xβ̂. */
function fittedWithout(response: CheckedResponse): Float64Array {
  const { design, parameters } = response;
  const { grid, residuals, order, basis } = response.workingModel();
  const isLeftOut = !grid && !design.serial && parameters.factors.some(({ values }) => values.some(Boolean));
  if (!isLeftOut) return times(design.fixed, parameters.fixed, design.offset);
  // Each row's error variance is overwritten by its mean.
  const fitted = errorVariances(errorDesign(design), parameters);
  const [first] = fitted;
  for (let j = 0, at = 0; j < order.length; j++) {
    let share = 1;
    for (let a = 0; a < basis.columns; a++, at++) share -= basis.values[at] * basis.values[at];
    const row = order[j];
    fitted[row] = design.y[row] - (Math.sqrt(fitted[row]) * residuals[j]) / Math.max(share, 1e-12);
  }
  return spreadOf(fitted).sd ** 2 > 1e-10 * first ? fitted : fitted.fill(0);
}

/** The normal deviate for a log variance linear in x, studentized for heavy tails as by Koenker (1981). */
function trendTest(
  response: CheckedResponse,
): (values: Float64Array) => { z: number; combination?: ScoreCombination }[] {
  const working = response.workingModel();
  const { shares, second } = response.rowMoments();
  const tails = Math.max(1, dot(second, second) / (2 * dot(shares, shares)));
  const scored = (weights: Float64Array): CovarianceChange => ({
    pairs: [],
    diagonal: weights,
    score: dot(weights, second) / 2,
  });
  return (values) => {
    const diagonal = take(values, working.order);
    standardized(diagonal, diagonal);
    const { components, combination } = working.grid
      ? {
          ...changeTest(working, [scored(new Float64Array(shares.length).fill(1))], [scored(diagonal)]),
          combination: undefined,
        }
      : response.covarianceTests().test([{ pairs: [], diagonal }]);
    // The score is about Σ λⱼχ²₁, where λⱼ is the row's x times the share of its variance that its residual keeps.
    const skewness = chiSquareSkewness([diagonal.map((x, j) => x * shares[j])]);
    return components.map((z) => ({ z: unskewed(z / Math.sqrt(tails), skewness), combination }));
  };
}

/** Compares the residuals' SD between the levels of a factor, or the outer quarters of a number. */
function explain(response: CheckedResponse, { values, levels }: Covariate, subject: string): Explanation {
  const { order } = response.workingModel();
  const { shares, second } = response.rowMoments();
  const sorted = sortedSample(values);
  const [low, high] = [quantile(sorted, 0.25), quantile(sorted, 0.75)];
  const names = levels ?? ["low", "high"];
  const [excess, total] = [new Float64Array(names.length), new Float64Array(names.length)];
  for (let j = 0; j < order.length; j++) {
    const value = values[order[j]];
    const isHigh = value > high || (value === high && (high > low || high > sorted[0]));
    const bin = levels ? value : isHigh ? 1 : value <= low ? 0 : -1;
    if (bin < 0) continue;
    excess[bin] += second[j];
    total[bin] += shares[j];
  }
  const spreads = Array.from(excess, (sum, bin) => Math.max(1e-6, 1 + sum / total[bin] || 1));
  const [most, least] = [Math.max(...spreads), Math.min(...spreads)];
  const value = Math.sqrt(most / least);
  const [wide, narrow] = [most, least].map((spread) => names[spreads.indexOf(spread)]);
  const where = `where it is ${wide} as where it is ${narrow}`;
  return {
    message: `The error variance changes with ${subject}: residuals spread ${ratioText(value)} times as wide ${where}.`,
    effect: { value, measure: `ratio of residual SDs, ${subject} ${wide} over ${narrow}`, negligible: value < 1.1 },
    advice: "Standard errors and prediction intervals assume the fitted spread: try another scale or family.",
  };
}
