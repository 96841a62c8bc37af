import { effectsOn, meanParts } from "../../model/effects.js";
import { dot } from "../../numeric/matrix.js";
import { mean } from "../../numeric/summary.js";
import { replaceRandomTerms } from "../fixes/edits.js";
import { bonferroni, chiSquareSkewness, twoSided, unskewed } from "../score-tests/evidence.js";
import type { Remedy, TestResult } from "../test-result.js";
import { ratioText } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { type Covariate, levelTest, variesWithin } from "./covariates.js";
import { describeEffects, type EffectMoments, effectMoments, TOO_LITTLE, VISIBLE } from "./effect-moments.js";
import { distinctValues } from "./time.js";

/** A group of clusters is compared with the rest if each has this many. Fewer tell almost nothing of a variance. */
const FEWEST_CLUSTERS = 5;
/** A fix gives each group its own effects, and past this many groups it is too slow to fit. */
const MOST_GROUPS = 12;

/** The clusters at one value of a predictor. */
interface ClusterGroup {
  value: number;
  label: string;
  /** How a formula picks them out. */
  condition: string;
}

/** The groups that a factor, or a number with two values, makes. Other numbers make none. */
function groupsBy(covariate: Covariate): ClusterGroup[] {
  const { levels, values, spelling } = covariate;
  if (levels) {
    const groups = levels.map((label, value) => ({ value, label, condition: levelTest(covariate, label) }));
    return groups.sort((a, b) => (a.label < b.label ? -1 : 1));
  }
  const both = distinctValues(values, 2) ?? [];
  return both.map((value, k) => ({
    value,
    label: String(Number(value.toPrecision(6))),
    condition: Number.isInteger(value) ? `${spelling} == ${value}` : `${spelling} ${k ? ">" : "<"} ${mean(both)}`,
  }));
}

/**
 * Compares an effect's variance in the clusters that `marks` has as 1 with that in the rest. A cluster with the posterior
 * mean m, which keeps the share s of the effect's variance, has the score u = m² − s in the log variance, and for normal
 * effects Var u = 2s². The scores' own spread is used where it is larger, so that heavy tails raise no flag.
 */
function compareVariances({ means, shares, absorbed }: EffectMoments, marks: Float64Array) {
  const scores = means.map((estimate, i) => estimate ** 2 - shares[i] + (absorbed?.[i] ?? 0));
  const weights = shares.map((share) => 2 * share * share);
  const centre = dot(marks, weights) / (2 * dot(shares, shares));
  const contrast = marks.map((mark) => mark - centre);
  const [normal, observed] = [shares, scores].map((each) => each.map((value, i) => value * contrast[i]));
  const sd = Math.sqrt(Math.max(2 * dot(normal, normal), dot(observed, observed)));
  /** One scoring step for the variance of the marked clusters, or of the rest, as a multiple of the common one. */
  const multipleOf = (mark: number) => {
    const own = marks.map((each) => +(each === mark));
    return Math.max(
      LEAST_MULTIPLE,
      1 +
        (2 *
          dot(
            own.map((each, i) => each * shares[i]),
            scores,
          )) /
          dot(own, weights),
    );
  };
  return {
    z: unskewed(dot(contrast, scores) / sd, chiSquareSkewness([normal])) || 0,
    ratio: () => Math.sqrt(multipleOf(1) / multipleOf(0)),
  };
}

/** A scoring step can take a variance below zero, so it is stopped at this multiple of the common one. */
const LEAST_MULTIPLE = 0.01;

/** For each predictor that divides the clusters into groups: do the random effects vary more in one than in the rest? */
export function effectsVariance(response: CheckedResponse): TestResult[] {
  const { groups, coding } = response.design;
  return response.repeated.flatMap((group) => {
    const dividing = response.variables.filter(
      (variable) =>
        !variesWithin(variable.values, groups[group]) &&
        !response.hasSlope(group, variable.name) &&
        groupsBy(variable).length > 1,
    );
    if (dividing.length === 0) return [];
    const names = coding.groups[group].names.slice(0, effectsOn(coding.groups[group], "fixed").size);
    const effects = names.flatMap((name, effect) => {
      const moments = effectMoments(response.workingModel(group), effect);
      return moments ? [{ name, moments }] : [];
    });
    return effects.length > 0 ? dividing.flatMap((variable) => varianceResult(response, group, variable, effects)) : [];
  });
}

function varianceResult(
  response: CheckedResponse,
  group: number,
  variable: Covariate,
  effects: { name: string; moments: EffectMoments }[],
): TestResult[] {
  const { name: factor, order, starts, clusterCount } = response.workingModel(group);
  const subject = { check: "effects-variance", term: variable.name, group: factor } as const;
  const groups = groupsBy(variable);
  if (groups.length > MOST_GROUPS)
    return response.skip(subject, `${variable.name} has more than ${MOST_GROUPS} levels`);
  const visible = effects.filter(({ moments }) => mean(moments.shares) >= VISIBLE);
  if (visible.length === 0) return response.skip(subject, TOO_LITTLE);
  // Of two groups, each is the other's rest.
  const comparisons = groups.slice(groups.length === 2 ? 1 : 0).flatMap(({ value, label }) => {
    const marks = new Float64Array(clusterCount).map((_, i) => +(variable.values[order[starts[i]]] === value));
    const count = dot(marks, marks);
    if (Math.min(count, clusterCount - count) < FEWEST_CLUSTERS) return [];
    return visible.map(({ name, moments }) => ({ name, label, ...compareVariances(moments, marks) }));
  });
  if (comparisons.length === 0)
    return response.skip(
      subject,
      `it takes ${FEWEST_CLUSTERS} clusters at one value of ${variable.name}, and as many at others`,
    );
  const { z, name } = comparisons.reduce((best, each) => (Math.abs(each.z) > Math.abs(best.z) ? each : best));
  return [
    {
      ...subject,
      target: "marginal",
      ...bonferroni(twoSided(z), comparisons.length),
      claim: `the variance of the random effects in ${factor} differs by ${variable.name}`,
      explain() {
        // A small variance is the easier to be sure of, so the surest group need not be the one that differs most.
        const [{ value, label }] = comparisons
          .filter((each) => each.name === name)
          .map(({ label, ratio }) => ({ label, value: ratio() }))
          .sort((a, b) => Math.abs(Math.log(b.value)) - Math.abs(Math.log(a.value)));
        const where = `where ${variable.name} is ${label}`;
        return {
          message: `The variance of ${describeEffects(name, factor)} differs by ${variable.name}: their SD is about ${ratioText(value)} times as large ${where} as elsewhere.`,
          effect: {
            value,
            measure: `SD of the effects ${where}, over that elsewhere`,
            negligible: Math.max(value, 1 / value) < 1.1,
          },
          advice: `Fit the model apart for each value of ${variable.name}.`,
        };
      },
      remedies: () => [effectsForEach(response, group, groups)],
    },
  ];
}

/** The factor's random terms, written once for each group with every column multiplied by that group's indicator. */
function effectsForEach(response: CheckedResponse, group: number, groups: ClusterGroup[]): Remedy {
  const coding = response.design.coding.groups[group];
  const labels = meanParts(coding).flatMap(({ terms }) => terms.map(({ label }) => label));
  const bars = coding.blocks[0] < effectsOn(coding, "fixed").size ? "||" : "|";
  const terms = groups.map(({ condition }) => {
    const columns = labels.map((label) => `as.numeric(${condition})${label === "(Intercept)" ? "" : `:${label}`}`);
    return `(0 + ${columns.join(" + ")} ${bars} ${response.spellGroup(group)})`;
  });
  return { change: { formula: replaceRandomTerms(response.formula, coding.name, terms.join(" + ")) } };
}
