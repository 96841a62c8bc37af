import { frameOn, readLabels } from "../../formula/frame.js";
import { asFallback, heavierTails, otherScales } from "../fixes/scales.js";
import type { WorkingModel } from "../score-tests/working-model.js";
import type { TestResult } from "../test-result.js";
import { listed, rounded } from "../wording.js";
import type { CheckedResponse } from "./checked-response.js";
import { countTests, type DistributionTest, overdispersed } from "./counts.js";
import { clusterAt, type Extremes, outlyingRows, SMALL_CLUSTER } from "./outliers.js";
import { type Inflation, shapeOf, shapeTest } from "./shape.js";

/** A fault of the whole distribution is put down to the outliers if its p without them is above this. */
export const SURVIVES = 0.02;

/** Checks of the distribution of rows given their effects: its shape or dispersion, its zeros, and single rows. */
export function errorDistribution(response: CheckedResponse): TestResult[] {
  const working = response.workingModel();
  const found = outlyingRows(working);
  const outliers = typeof found === "object" ? outlierResult(response, found) : undefined;
  if (typeof found === "string") response.skip({ check: "outliers" }, found);
  const places = typeof found === "object" ? found.places : [];
  const general = response.family.discrete ? countTests(response, places) : shapeResults(response, places);
  for (const { result, withoutOutliers } of general) {
    if (!outliers || places.length === 0) continue;
    if (withoutOutliers > SURVIVES) result.yieldsTo = outliers;
    else outliers.yieldsTo ??= result;
  }
  return [...general.map(({ result }) => result), ...(outliers ? [outliers] : [])];
}

/** "45 (id 7, day 14)": a row by its number, its cluster and its visit. */
function describeRow({ design, finest, repeated, time }: CheckedResponse, row: number): string {
  const { levels, index } = design.groups[finest];
  const column = time && design.table.columns.get(time.name);
  const visit = column && readLabels(frameOn(design.table, design.rows.subarray(row, row + 1)), column);
  // A time with many decimals is cut short, since the row's number tells it from the others.
  const when = visit?.levels[visit.codes[0]].replace(/(\.\d{3})\d+$/, "$1");
  const parts = [
    repeated.length > 0 && `${design.coding.groups[finest].name} ${levels[index[row]]}`,
    when && `${time?.name} ${when}`,
  ].filter(Boolean);
  return `${design.rows[row] + 1}${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`;
}

/** So many outliers are named in a message. All are in `rows`. */
const NAMED = 5;

function outlierResult(response: CheckedResponse, { p, strength, places, distance }: Extremes): TestResult {
  const { design, order } = response.workingModel();
  const rows = places.map((place) => design.rows[order[place]] + 1);
  const named = () => places.map((place, k) => (k < NAMED ? describeRow(response, order[place]) : ""));
  const several = rows.length > 1;
  return {
    check: "outliers",
    target: "conditional",
    p,
    strength,
    claim: `any row is further out than chance allows among ${order.length}`,
    explain: () => ({
      message: `${several ? "Rows" : "Row"} ${listed(named(), NAMED)} ${several ? "lie up to" : "lies"} ${rounded(distance)} SDs from what the other rows predict, further than chance allows among ${order.length}.`,
      effect: {
        value: distance,
        measure: "SDs between the furthest row and its leave-one-out prediction",
        negligible: rows.length * distance ** 2 < 0.001 * order.length,
      },
      advice: "Check how these rows were recorded, and compare the fit without them.",
      rows,
    }),
    remedies: () =>
      response.family.discrete ? overdispersed(response) : [...heavierTails(response), ...otherScales(response)],
    rivals: true,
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

function shapeResults(response: CheckedResponse, outliers: number[]): DistributionTest[] {
  const working = response.workingModel();
  const { starts, residuals } = working;
  const { shares, third, fourth } = response.rowMoments();
  const inflation = inflationOf(working);
  const testOn = (kept: Float64Array) => shapeTest(shapeOf({ means: residuals, third, fourth }, kept, inflation));
  const test = testOn(shares);
  if (!test) return response.skip({ check: "error-distribution" }, "there are too few rows to show a shape");
  const kept = outliers.length ? shares.slice() : shares;
  for (const row of outliers) {
    const cluster = clusterAt(starts, row);
    if (starts[cluster + 1] - starts[cluster] <= SMALL_CLUSTER) kept.fill(0, starts[cluster], starts[cluster + 1]);
    kept[row] = 0;
  }
  const { p, strength, fault, value, measure, negligible } = test;
  const assumed = working.grid ? `the ${response.family.title} distribution` : "a normal distribution";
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
    remedies: () => [
      ...(fault === "heavy-tailed" ? heavierTails(response) : []),
      ...otherScales(response),
      ...asFallback(fault.startsWith("skewed") ? heavierTails(response) : []),
    ],
    rivals: true,
  };
  return [{ result, withoutOutliers: outliers.length ? (testOn(kept)?.p ?? 1) : p }];
}
