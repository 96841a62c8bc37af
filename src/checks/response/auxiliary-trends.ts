import type { AuxiliaryName } from "../../model/design.js";
import { effectsOn } from "../../model/effects.js";
import { standardized } from "../../numeric/columns.js";
import type { CheckName } from "../diagnosis.js";
import { withTerms } from "../fixes/edits.js";
import { bonferroni, oneSided, twoSided } from "../score-tests/evidence.js";
import type { Deviate } from "../score-tests/row-scores.js";
import type { Explanation, Remedy, TestResult } from "../test-result.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, indicator, reads } from "./covariates.js";
import { distinctValues } from "./time.js";

/** Something other than the mean that may change with a predictor: the variance, the dispersion, the chance of a zero. */
export interface TrendCheck {
  check: CheckName;
  /** The option whose formula describes it, if there is one. */
  option?: AuxiliaryName;
  /** The tests of a trend in a column. Each that is extreme counts. */
  test(values: Float64Array): Deviate[];
  /** Completes "No sign that …", for a predictor as a sentence names it. */
  claim(subject: string): string;
  /** `deviates` are those of the column, or of each level of a factor. */
  explain(covariate: Covariate, subject: string, deviates: Deviate[]): Explanation;
  /** Beside more terms for the option. */
  otherRemedies?(): Remedy[];
}

/** Each level is tested against the rest, and a fix would spend a coefficient on each. */
const MOST_LEVELS = 24;

export const isTestable = ({ levels = [] }: Covariate): boolean => levels.length <= MOST_LEVELS;

/** The model with more terms in the formula of an auxiliary predictor. */
export function withAuxiliaryTerms(
  { design }: CheckedResponse,
  option: AuxiliaryName | undefined,
  terms: string[],
): Remedy[] {
  const formulas: Partial<Record<AuxiliaryName, string>> = design.coding.options;
  return option && terms.length > 0 ? [{ change: { [option]: withTerms(formulas[option], ...terms) } }] : [];
}

/** One result from the most extreme of some deviates, allowing for their number. */
export function trendResult(
  trend: TrendCheck,
  covariate: Covariate,
  subject: string,
  deviates: Deviate[],
  remedies: () => Remedy[],
): TestResult[] {
  if (deviates.length === 0) return [];
  const strongest = twoSided(Math.max(...deviates.map(({ z }) => Math.abs(z))));
  return [
    {
      check: trend.check,
      term: covariate.name,
      target: "conditional",
      ...bonferroni(strongest, deviates.length),
      combination: deviates.length === 1 ? deviates[0].combination : undefined,
      claim: trend.claim(subject),
      explain: () => trend.explain(covariate, subject, deviates),
      remedies,
      rivals: true,
    },
  ];
}

/** The predictors of the model that the option's formula does not read. */
export const openCovariates = ({ design, variables }: CheckedResponse, option?: AuxiliaryName): Covariate[] =>
  variables.filter(({ name }) => !option || !reads([design.coding[option]], name));

/** Tests each predictor that the formula lacks for a trend, and each number that it has as a straight line for a bend. */
export function trendResults(response: CheckedResponse, trend: TrendCheck): TestResult[] {
  const { check, option, test } = trend;
  const adding = (term: string) => () => [
    ...withAuxiliaryTerms(response, option, [term]),
    ...(trend.otherRemedies?.() ?? []),
  ];
  const open = openCovariates(response, option);
  return response.variables.flatMap((covariate) => {
    const { name, spelling, values, levels = [] } = covariate;
    if (open.includes(covariate)) {
      if (!isTestable(covariate))
        return response.skip({ check, term: name }, `${name} has more than ${MOST_LEVELS} levels`);
      const deviates =
        levels.length > 2 ? levels.flatMap((_, level) => test(indicator(covariate, level))) : test(values);
      return trendResult(trend, covariate, name, deviates, adding(spelling));
    }
    const own =
      (option && response.design.coding[option]?.terms.filter(({ variables }) => variables.includes(name))) || [];
    if (levels.length > 0 || own.length !== 1 || own[0].columns.length !== 1 || distinctValues(values, 2)) return [];
    const squared = { ...covariate, values: standardized(values).scores.map((x) => x * x) };
    return trendResult(
      trend,
      squared,
      `the distance of ${name} from its mean`,
      test(squared.values),
      adding(`I(${spelling}^2)`),
    );
  });
}

/** Something other than the mean that may differ between clusters. */
export interface ClusterCheck {
  check: CheckName;
  option: AuxiliaryName;
  /** As a sentence names it. */
  what: string;
  /** The estimate is the variance between clusters, on the scale of the option's formula. */
  test(group: number): Deviate | undefined;
  explain(sd: number): Pick<Explanation, "effect" | "advice"> & { size: string };
}

/** Tests each grouping factor that has no effect in the option's formula for one. */
export function clusterResults(
  response: CheckedResponse,
  { check, option, what, test, explain }: ClusterCheck,
): TestResult[] {
  const { groups } = response.design.coding;
  return response.repeated.flatMap((group): TestResult[] => {
    const { name } = groups[group];
    if (effectsOn(groups[group], option).size > 0) return [];
    const deviate = test(group);
    if (!deviate) return response.skip({ check, group: name }, "its clusters have too few rows to differ in that");
    return [
      {
        check,
        group: name,
        target: "conditional",
        ...oneSided(deviate.z),
        claim: `${what} differs between levels of ${name}`,
        explain() {
          const { size, ...rest } = explain(Math.sqrt(Math.max(deviate.estimate, 0)));
          return { message: `T${what.slice(1)} differs between levels of ${name}: ${size}.`, ...rest };
        },
        remedies: () =>
          withAuxiliaryTerms(response, option, [`(1 | ${response.spellGroup(group)})`]).map(({ change }) => ({
            change: { ...change, varianceLink: undefined, method: undefined, df: undefined },
          })),
      },
    ];
  });
}

/** How far the trend takes its predictor: between the furthest levels of a factor, or over two SDs of a number. */
export function trendSize({ values, levels }: Covariate, deviates: Deviate[]): { size: number; between: string } {
  const estimates = deviates.map(({ estimate }) => estimate);
  if (!levels)
    return { size: estimates[0] * 2 * standardized(values).sd, between: "where it is high as where it is low" };
  const all = levels.length === 2 ? [0, estimates[0]] : estimates.map((each) => each * (1 - 1 / levels.length));
  const [most, least] = [Math.max(...all), Math.min(...all)];
  const [high, low] = [most, least].map((each) => levels[all.indexOf(each)]);
  return { size: most - least, between: `where it is ${high} as where it is ${low}` };
}
