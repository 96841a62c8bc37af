import { transforms } from "../fixes/transforms.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { TestResult } from "../test-result.js";
import { listed, rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { countResults } from "./counts.js";
import { clusterAt, type Extremes, outlyingRows, SMALL_CLUSTER } from "./outliers.js";
import { type Inflation, shapeOf, shapeTest } from "./shape.js";

/** A fault of the whole distribution is put down to the outliers if its p without them is above this. */
export const SURVIVES = 0.02;

/** Checks of the distribution of rows given their effects: its shape or dispersion, its zeros, and single rows. */
export function errorDistribution(response: CheckedResponse): TestResult[] {
  if (!response.hasDistribution) return [];
  const working = response.workingModel();
  const found = outlyingRows(working);
  const outliers = found && outlierResult(working, found);
  const places = found?.places ?? [];
  const general = response.family.discrete ? countResults(response, places) : shapeResults(response, places);
  for (const { result, withoutOutliers } of general) {
    if (!outliers || places.length === 0) continue;
    if (withoutOutliers > SURVIVES) result.yieldsTo = outliers;
    else outliers.yieldsTo ??= result;
  }
  return [...general.map(({ result }) => result), ...(outliers ? [outliers] : [])];
}

function outlierResult({ design, order }: WorkingModel, { p, strength, places, distance }: Extremes): TestResult {
  const rows = places.map((place) => design.rows[order[place]] + 1);
  const several = rows.length > 1;
  return {
    check: "outliers",
    target: "conditional",
    p,
    strength,
    claim: `any row is further out than chance allows among ${order.length}`,
    explain: () => ({
      message: `${several ? "Rows" : "Row"} ${listed(rows)} ${several ? "lie up to" : "lies"} ${rounded(distance)} SDs from what the other rows predict, further than chance allows among ${order.length}.`,
      effect: {
        value: distance,
        measure: "SDs between the furthest row and its leave-one-out prediction",
        negligible: rows.length * distance ** 2 < 0.001 * order.length,
      },
      advice: "Check how these rows were recorded, and compare the fit without them.",
      rows,
    }),
  };
}

/** How much the correlation of a cluster's residuals adds to the variance of their third and fourth powers. */
function inflationOf({ starts, basis: { columns, values } }: WorkingModel): Inflation {
  const [own, all] = [new Float64Array(2), new Float64Array(2)];
  for (let i = 0; i < starts.length - 1; i++) {
    const isSmall = starts[i + 1] - starts[i] <= SMALL_CLUSTER;
    for (let j = starts[i]; j < starts[i + 1]; j++) {
      for (let k = isSmall ? starts[i] : j; k <= j; k++) {
        let entry = j === k ? 1 : 0;
        for (let a = 0; a < columns; a++) entry -= values[j * columns + a] * values[k * columns + a];
        const sums = j === k ? own : all;
        const cube = entry * entry * entry;
        sums[0] += cube;
        sums[1] += cube * entry;
      }
    }
  }
  return { third: Math.max(0.5, 1 + (2 * all[0]) / own[0]), fourth: 1 + (2 * all[1]) / own[1] };
}

function shapeResults(
  response: CheckedResponse,
  outliers: number[],
): { result: TestResult; withoutOutliers: number }[] {
  const working = response.workingModel();
  const { starts, residuals } = working;
  const { shares, third, fourth } = response.rowMoments();
  const inflation = inflationOf(working);
  const testOn = (kept: Float64Array) => shapeTest(shapeOf({ means: residuals, third, fourth }, kept, inflation));
  const test = testOn(shares);
  if (!test) return [];
  const kept = outliers.length ? shares.slice() : shares;
  for (const row of outliers) {
    const cluster = clusterAt(starts, row);
    if (starts[cluster + 1] - starts[cluster] <= SMALL_CLUSTER) kept.fill(0, starts[cluster], starts[cluster + 1]);
    kept[row] = 0;
  }
  const { p, strength, fault, value, measure, negligible } = test;
  const assumed = working.grid ? `the ${response.family.name} distribution` : "a normal distribution";
  const result: TestResult = {
    check: "error-distribution",
    target: "conditional",
    p,
    strength,
    claim: `the errors depart from ${assumed}`,
    explain: () => ({
      message: `Beside ${assumed}, the errors are ${fault}: their residuals' ${measure} is ${rounded(value)}, where 0 is expected.`,
      effect: { value, measure: `${measure} of the residuals`, negligible },
      advice: "The fixed effects are seldom harmed, but prediction intervals are: try another scale or family.",
    }),
    remedies: () => (fault === "skewed to the right" ? transforms(response) : []),
    rivals: true,
  };
  return [{ result, withoutOutliers: outliers.length ? (testOn(kept)?.p ?? 1) : p }];
}
