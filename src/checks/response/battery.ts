import { checkpoint } from "../../control.js";
import { InputError } from "../../errors.js";
import type { CheckName } from "../diagnosis.js";
import { notRunBecause, type TestResult, type TestRun } from "../test-result.js";
import type { TimeLimit } from "../time-limit.js";
import type { CheckedResponse } from "./checked-response.js";
import { clusterConfounding } from "./cluster-confounding.js";
import { clusterVariance } from "./cluster-variance.js";
import { unequalDispersion } from "./dispersion.js";
import { effectsDistribution } from "./effects-distribution.js";
import { effectsVariance } from "./effects-variance.js";
import { errorDistribution } from "./error-distribution.js";
import { interaction } from "./interaction.js";
import { linkFunction } from "./link.js";
import { nonlinearity } from "./nonlinearity.js";
import { offsetCoefficient } from "./offset.js";
import { proportionalOdds } from "./proportional-odds.js";
import { groupInteraction, randomSlope } from "./random-slope.js";
import { responseType } from "./response-type.js";
import { serialCorrelation } from "./serial-correlation.js";
import { unequalVariance } from "./variance.js";
import { visitCovariance } from "./visit-covariance.js";
import { zeroPart } from "./zero-part.js";

/** One way to test a response. */
interface Check {
  run(response: CheckedResponse): TestResult[];
  /** The checks that it answers, which are listed if it cannot run. */
  names: CheckName[];
  /** Absent if it is for every model. */
  appliesTo?(response: CheckedResponse): boolean;
  /** It needs the distribution of a single row, which a prior weight leaves undefined in most families. */
  needsDistribution?: boolean;
}

const isContinuous = ({ family }: CheckedResponse): boolean => !family.discrete;
const hasClusters = ({ repeated }: CheckedResponse): boolean => repeated.length > 0;

/** Those that leave the most in memory come last. */
const BATTERY: Check[] = [
  { run: responseType, names: ["response-type"], appliesTo: isContinuous },
  { run: nonlinearity, names: ["nonlinearity"] },
  { run: interaction, names: ["interaction"] },
  { run: offsetCoefficient, names: ["offset"], appliesTo: ({ design }) => design.offset !== undefined },
  { run: clusterConfounding, names: ["cluster-confounding"], appliesTo: hasClusters },
  { run: effectsDistribution, names: ["effects-distribution", "outliers"] },
  { run: effectsVariance, names: ["effects-variance"], appliesTo: hasClusters },
  { run: linkFunction, names: ["link"] },
  { run: randomSlope, names: ["random-slope"], appliesTo: hasClusters },
  { run: groupInteraction, names: ["group-interaction"], appliesTo: ({ repeated }) => repeated.length > 1 },
  { run: serialCorrelation, names: ["serial-correlation"], appliesTo: hasClusters },
  { run: visitCovariance, names: ["covariance"], appliesTo: hasClusters },
  { run: unequalVariance, names: ["variance"], appliesTo: isContinuous, needsDistribution: true },
  {
    run: clusterVariance,
    names: ["cluster-variance"],
    appliesTo: (response) => (isContinuous(response) || response.family.categorical === true) && hasClusters(response),
    needsDistribution: true,
  },
  {
    run: errorDistribution,
    names: ["error-distribution", "outliers"],
    appliesTo: isContinuous,
    needsDistribution: true,
  },
  {
    run: errorDistribution,
    names: ["dispersion", "zeros", "outliers"],
    appliesTo: ({ family }) => family.discrete,
    needsDistribution: true,
  },
  {
    run: unequalDispersion,
    names: ["dispersion"],
    appliesTo: ({ family, isBinary }) => family.discrete && family.dispersion !== undefined && !isBinary,
    needsDistribution: true,
  },
  {
    run: zeroPart,
    names: ["zero-part"],
    appliesTo: ({ family }) => family.zeroModel !== undefined,
    needsDistribution: true,
  },
  {
    run: proportionalOdds,
    names: ["proportional-odds"],
    appliesTo: ({ family }) => family.categorical === true,
    needsDistribution: true,
  },
];

/** Beyond the fixed effects, the checks need this many rows. */
const FEWEST_ROWS = 8;
/** With more random effects than this for one factor, quadrature is out of reach. */
const MOST_INTEGRATED = 8;

/** Why a response cannot be checked at all, if it cannot. */
export function whyUnchecked({ design, isLinear }: CheckedResponse): string | undefined {
  if (design.y.length < design.fixed.columns + FEWEST_ROWS) return `${design.coding.response.label} has too few rows`;
  if (isLinear || design.random.every(({ columns }) => columns <= MOST_INTEGRATED)) return undefined;
  return `a grouping factor has more than ${MOST_INTEGRATED} random effects`;
}

function whyNotRun(check: Check, response: CheckedResponse, limit: TimeLimit): string | undefined {
  if (check.needsDistribution && !response.hasDistribution)
    return "a weight of w stands for the information of w rows, which gives a single row no distribution";
  return limit.isSpent() ? "time ran out" : undefined;
}

/** A check's results, or why it failed: the search for some cluster's effects may. */
function attempt(check: Check, response: CheckedResponse): TestResult[] | string {
  try {
    return check.run(response);
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** Runs every check that applies to one response. `obstacle` is a reason why none can run. */
export async function testResponse(
  response: CheckedResponse,
  limit: TimeLimit,
  obstacle = whyUnchecked(response),
): Promise<TestRun> {
  const run: TestRun = { results: [], notRun: [] };
  const checks = BATTERY.filter(({ appliesTo }) => appliesTo?.(response) ?? true);
  for (const [done, check] of checks.entries()) {
    await checkpoint(limit.control, { task: "Checking", done, total: checks.length });
    const outcome = obstacle ?? whyNotRun(check, response, limit) ?? attempt(check, response);
    if (typeof outcome !== "string") run.results.push(...outcome);
    else {
      const unlisted = check.names.filter((name) => !run.notRun.some((each) => each.check === name));
      run.notRun.push(...unlisted.map((name) => notRunBecause({ check: name }, outcome)));
    }
  }
  run.notRun.push(...response.notRun);
  return run;
}
