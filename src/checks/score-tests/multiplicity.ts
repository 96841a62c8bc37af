import { symmetricEigen } from "../../numeric/eigen.js";
import { dot } from "../../numeric/matrix.js";
import { logGamma } from "../../numeric/special.js";
import { chiSquareQuantile, type ScoreCombination, TINY } from "./evidence.js";

/** One of a family of tests. `share` is its part of the chance of a false flag, relative to the others'. */
export interface FamilyMember {
  p: number;
  share: number;
  combination?: ScoreCombination;
}

/** Two χ² tests, by their places in the family, with the largest squared correlation between their components. */
interface Link {
  tests: [number, number];
  squared: number;
}

/** Tests that correlate less than this, squared, are flagged together so seldom that they count as independent. */
const WEAK = 0.1;
/** The pairs grow as the square of the tests, so those past this many count as independent, which flags a little less. */
const MOST_LINKED = 64;
/** The series in `jointExcess` converges as the powers of the squared correlation, so that is kept below 1. */
const STRONGEST = 0.98;

/** The square of the first canonical correlation between two tests' components. */
function squaredCorrelation(first: ScoreCombination, second: ScoreCombination): number {
  const tested = second.scores.slice(second.nuisanceCount);
  const covariances = tested.map((score) => first.scores.map((other) => first.covariance(other, score)));
  const right = second.weights().map((weights) => weights.subarray(second.nuisanceCount));
  const correlations = first.weights().map((weights) => {
    const withScores = covariances.map((row) => dot(weights, row));
    return right.map((other) => dot(other, withScores));
  });
  const squares = Float64Array.from(correlations.flatMap((row) => correlations.map((other) => dot(row, other))));
  return Math.max(...symmetricEigen(squares, correlations.length).values);
}

/** The strongest links that form no cycle, by Kruskal's algorithm. */
function spanningLinks(members: FamilyMember[]): Link[] {
  const links = members.slice(0, MOST_LINKED).flatMap(({ combination: first }, i) =>
    members.slice(0, i).flatMap(({ combination: second }, j): Link[] => {
      const squared = first && first.source === second?.source ? squaredCorrelation(first, second) : 0;
      return squared > WEAK ? [{ tests: [i, j], squared: Math.min(squared, STRONGEST) }] : [];
    }),
  );
  let trees = members.map((_, i) => i);
  return links
    .sort((a, b) => b.squared - a.squared)
    .filter(({ tests }) => {
      const [kept, joined] = tests.map((test) => trees[test]);
      trees = trees.map((tree) => (tree === joined ? kept : tree));
      return kept !== joined;
    });
}

/**
 * Yields gₖ = (k − 1)! xᵃ e⁻ˣ Lₖ₋₁⁽ᵃ⁾(x) / Γ(k + a) for k = 1, 2, …, where a = df/2 and 2x is the critical value.
 * Up to its sign, gₖ is the integral of the k-th Laguerre polynomial over the rejection region.
 */
function laguerreTails(p: number, df: number): () => number {
  const [a, x] = [df / 2, chiSquareQuantile(p, df) / 2];
  let [k, previous, current] = [0, 0, Math.exp(a * Math.log(x) - x - logGamma(a + 1))];
  return () => {
    const value = current;
    current = ((2 * k + 1 + a - x) * current - k * previous) / (k + 1 + a);
    previous = value;
    k++;
    return value;
  };
}

/**
 * P(both reject) − P(one)P(other) for two χ² tests with one canonical correlation ρ: Σₖ (½)ₖ/k! ρ²ᵏ gₖ g′ₖ, from the
 * Laguerre expansion of their joint density.
 */
export function jointExcess(levels: number[], dfs: number[], squared: number): number {
  const [first, second] = levels.map((level, k) => laguerreTails(level, dfs[k]));
  let total = 0;
  for (let k = 1, factor = squared / 2; factor > 1e-7; k++, factor *= (squared * (k - 0.5)) / k)
    total += factor * first() * second();
  return Math.max(0, Math.min(total, ...levels));
}

/**
 * Each test's p, adjusted for the family: the chance that a correct model gives any test as small a p for its share.
 * The chance that none rejects is taken as if they were independent, times the factor by which each pair on a spanning
 * tree of the most correlated tests departs from that. It is the product form of Hunter's (1976) bound.
 */
export function adjustForFamily(members: FamilyMember[]): number[] {
  const links = spanningLinks(members);
  const dfs = members.map(({ combination }) => combination?.weights().length ?? 1);
  return members.map(({ p, share }) => {
    const levels = members.map((other) => (p * other.share) / share);
    if (p < TINY) return levels.reduce((total, level) => total + level);
    if (levels.some((level) => level >= 0.5)) return 1;
    let logNone = levels.reduce((total, level) => total + Math.log1p(-level), 0);
    for (const { tests, squared } of links) {
      const pair = tests.map((test) => levels[test]);
      const excess = jointExcess(
        pair,
        tests.map((test) => dfs[test]),
        squared,
      );
      logNone += Math.log1p(excess / ((1 - pair[0]) * (1 - pair[1])));
    }
    return Math.max(p, -Math.expm1(logNone));
  });
}
