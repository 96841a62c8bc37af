import { addTerm } from "../../formula/edit.js";
import { meanParts } from "../../model/effects.js";
import { componentCount } from "../../model/mixture.js";
import { dot } from "../../numeric/matrix.js";
import { mean, sum } from "../../numeric/summary.js";
import { otherScales } from "../fixes/scales.js";
import { efficientScores } from "../score-tests/evidence.js";
import type { Remedy, TestResult } from "../test-result.js";
import { listed, rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { describeEffects, type EffectMoments, effectMoments, TOO_LITTLE, VISIBLE } from "./effect-moments.js";
import { SURVIVES } from "./error-distribution.js";
import { type Extremes, extremes } from "./outliers.js";
import { type ShapeTest, shapeOf, shapeTest } from "./shape.js";

/** Below this, a non-Gaussian response leaves posteriors too far from normal for the moments of a normal sample. */
const CLEAR = 0.65;
/** Such posteriors must together tell as much of the kurtosis as this many known effects would. */
const FEWEST_KNOWN = 5;

/**
 * Normal deviates of the third and fourth moments, freed of the first two, from their own spread over the clusters.
 * The variance that normal posteriors would give is the least allowed, in case rare patterns are absent.
 */
function studentized({ means, shares }: EffectMoments, kept: Float64Array, higher: Float64Array[]): number[] {
  const only = (values: Float64Array) => values.map((value, i) => (kept[i] > 0 ? value : 0));
  const lower = [only(means), only(means.map((mean, i) => mean * mean - shares[i]))];
  return higher.map((moment, k) => {
    const columns = [...lower, only(moment)];
    const totals = columns.map(sum);
    const { components, sds } = efficientScores((i, j) => dot(columns[i], columns[j]), totals, 2);
    const normal = (k ? 24 : 6) * kept.reduce((total, share) => total + share ** (3 + k), 0);
    return components.length ? (components[0] * sds[0]) / Math.max(sds[0], Math.sqrt(normal)) : 0;
  });
}

/** For each random effect: is it normal over the clusters, and does any one cluster stand out? */
export function effectsDistribution(response: CheckedResponse): TestResult[] {
  return response.design.coding.groups.flatMap(({ names }, group) =>
    names.flatMap((name, effect) => effectResults(response, group, name, effect)),
  );
}

function outlyingClusters({ means, shares, absorbed }: EffectMoments): Extremes | undefined {
  const deviates = new Float64Array(means.length).fill(Number.NaN);
  let spent = 0;
  for (let i = 0; i < means.length; i++) {
    const variance = shares[i] - (absorbed?.[i] ?? 0);
    if (!(variance > VISIBLE)) continue;
    // Where the posterior is not normal, a mean can move far while the variance hardly shrinks.
    deviates[i] = means[i] / Math.sqrt(absorbed ? variance : Math.max(variance, 0.8));
    spent += 1 - variance / shares[i];
  }
  return extremes(deviates, absorbed ? { spent } : { leastScale: 1 });
}

/** Mixtures of normals with one and two more components. */
function mixtures({ design }: CheckedResponse): Remedy[] {
  const effectsMixture = componentCount(design.coding);
  return [1, 2].map((more) => ({
    change: { effectsMixture: effectsMixture + more, method: undefined, df: undefined },
  }));
}

/** More outlying clusters than this are a distribution, and not a few exceptions. */
const MOST_EXCEPTIONS = 3;

/** A fixed effect for each outlying cluster, which takes it out of the random effects' distribution. */
function ownCoefficients(response: CheckedResponse, group: number, effect: string, clusters: string[]): Remedy[] {
  const { columns } = response.design.coding.groups[group];
  if (columns.length > 1 || clusters.length === 0 || clusters.length > MOST_EXCEPTIONS) return [];
  const isOfMean = meanParts(response.design.coding.groups[group]).some(({ terms }) =>
    terms.some(({ label }) => label === effect),
  );
  if (!isOfMean) return [];
  const slope = effect === "(Intercept)" ? "" : `:${effect}`;
  const terms = clusters.map((id) => `as.numeric(${response.spellGroup(group)} == ${JSON.stringify(id)})${slope}`);
  return [{ change: { formula: addTerm(response.formula, terms.join(" + ")) } }];
}

/** An outlying cluster moves the estimates more than an outlying row does, so its test gets twice the share of the level. */
const CLUSTER_SHARE = 2;

function effectResults(response: CheckedResponse, place: number, term: string, effect: number): TestResult[] {
  const working = response.workingModel(place);
  const moments = effectMoments(working, effect);
  if (!moments) return [];
  const { shares, third, fourth } = moments;
  const visible = mean(shares);
  const testOn = (kept: Float64Array): ShapeTest | undefined => {
    const shape = shapeOf(moments, kept);
    if (!third || !fourth || visible >= CLEAR) return shapeTest(shape);
    const worth = kept.reduce((total, share) => total + share ** 4, 0);
    return worth < FEWEST_KNOWN ? undefined : shapeTest(shape, studentized(moments, kept, [third, fourth]));
  };
  const { name: group, design } = working;
  const [test, found] = visible < VISIBLE ? [] : [testOn(shares), outlyingClusters(moments)];
  if (!test) response.skip({ check: "effects-distribution", term, group }, TOO_LITTLE);
  if (!found) response.skip({ check: "outliers", term, group }, TOO_LITTLE);
  const what = describeEffects(term, group);
  const common = { term, group, target: "marginal" } as const;

  const shape: TestResult | undefined = test && {
    check: "effects-distribution",
    ...common,
    p: test.p,
    strength: test.strength,
    claim: `${what} depart from a normal distribution`,
    explain: () => ({
      message: `Beside a normal distribution, ${what} are ${test.fault}: the ${test.measure} of their estimates is ${rounded(test.value)}, where 0 is expected.`,
      effect: { value: test.value, measure: `${test.measure} of the estimated effects`, negligible: test.negligible },
      advice: `Look for a missing predictor that describes a whole ${group}. Marginal means rest on this shape; conditional ones hardly do.`,
    }),
    remedies: () => [...mixtures(response), ...otherScales(response)],
  };
  const clusters = found?.places.map((place) => design.groups[working.group].levels[place]) ?? [];
  const outliers: TestResult | undefined = found && {
    check: "outliers",
    ...common,
    share: CLUSTER_SHARE,
    p: found.p,
    strength: found.strength,
    claim: `any of ${what} is further out than chance allows`,
    explain: () => ({
      message: `Among ${what}, ${clusters.length > 1 ? "those" : "that"} of ${listed(clusters)} ${clusters.length > 1 ? "lie up to" : "lies"} ${rounded(found.distance)} SDs from the rest, further than chance allows among ${shares.length}.`,
      effect: {
        value: found.distance,
        measure: "SDs between the furthest cluster and the others",
        negligible: clusters.length * found.distance ** 2 < 0.001 * shares.length,
      },
      advice: "Check what sets these clusters apart, and read their influence.",
      clusters,
    }),
    remedies: () => [
      ...(outliers?.yieldsTo ? [] : ownCoefficients(response, place, term, clusters)),
      ...mixtures(response).slice(0, 1),
    ],
  };
  if (shape && outliers && found?.places.length) {
    const kept = shares.slice();
    for (const place of found.places) kept[place] = 0;
    if ((testOn(kept)?.p ?? 1) > SURVIVES) shape.yieldsTo = outliers;
    else outliers.yieldsTo = shape;
  }
  return [shape, outliers].filter((result) => result !== undefined);
}
