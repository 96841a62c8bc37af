import { type Control, checkpoint } from "../../control.js";
import type { CheckName } from "../diagnosis.js";
import type { TestResult } from "../test-result.js";
import type { CheckedResponse } from "./checked-response.js";
import { clusterConfounding } from "./cluster-confounding.js";
import { effectsDistribution } from "./effects-distribution.js";
import { errorDistribution } from "./error-distribution.js";
import { linkFunction } from "./link.js";
import { nonlinearity } from "./nonlinearity.js";
import { randomSlope } from "./random-slope.js";
import { serialCorrelation } from "./serial-correlation.js";
import { unequalVariance } from "./variance.js";

/** Each way to result a response, with the checks that it answers. Those that leave the most in memory come last. */
const BATTERY: [(response: CheckedResponse) => TestResult[], ...CheckName[]][] = [
  [nonlinearity, "nonlinearity"],
  [clusterConfounding, "cluster-confounding"],
  [effectsDistribution, "effects-distribution", "outliers"],
  [linkFunction, "link"],
  [randomSlope, "random-slope"],
  [serialCorrelation, "serial-correlation"],
  [unequalVariance, "variance"],
  [errorDistribution, "error-distribution", "dispersion", "zeros", "outliers"],
];

/** Beyond the fixed effects, the checks need this many rows. */
const FEWEST_ROWS = 8;
/** With more random effects than this for one factor, quadrature is out of reach. */
const MOST_INTEGRATED = 8;

/** Why a response cannot be checked, if it cannot. */
export function whyUnchecked({ design, family }: CheckedResponse): string | undefined {
  const { label } = design.coding.response;
  if (design.y.length < design.fixed.columns + FEWEST_ROWS) return `${label} has too few rows to be checked.`;
  if (family.name === "gaussian" || design.random.every(({ columns }) => columns <= MOST_INTEGRATED)) return undefined;
  return `${label} is not checked: it has more than ${MOST_INTEGRATED} random effects for one grouping factor.`;
}

/** Runs the checks `wanted`, or all, on one response. */
export async function testResponse(
  response: CheckedResponse,
  control: Control,
  wanted?: Set<CheckName>,
): Promise<TestResult[]> {
  const results: TestResult[] = [];
  if (whyUnchecked(response)) return results;
  for (const [done, [run, ...checks]] of BATTERY.entries()) {
    if (wanted && !checks.some((check) => wanted.has(check))) continue;
    await checkpoint(control, { task: wanted ? "Checking a fix" : "Checking", done, total: BATTERY.length });
    results.push(...run(response));
  }
  return results;
}
