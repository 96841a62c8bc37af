import { type Control, checkpoint } from "../control.js";
import { clusterConfounding } from "./cluster-confounding.js";
import type { CheckName } from "./diagnosis.js";
import { effects } from "./effects.js";
import { errors } from "./errors.js";
import { link } from "./link.js";
import { nonlinearity } from "./nonlinearity.js";
import type { Probe } from "./probe.js";
import { randomSlope } from "./random-slope.js";
import type { Response } from "./response.js";
import { serialCorrelation } from "./serial-correlation.js";
import { variance } from "./variance.js";

/** Each way to probe a response, with the checks that it answers. Those that leave the most in memory come last. */
const BATTERY: [(response: Response) => Probe[], ...CheckName[]][] = [
  [nonlinearity, "nonlinearity"],
  [clusterConfounding, "cluster-confounding"],
  [effects, "effects-distribution", "outliers"],
  [link, "link"],
  [randomSlope, "random-slope"],
  [serialCorrelation, "serial-correlation"],
  [variance, "variance"],
  [errors, "error-distribution", "dispersion", "zeros", "outliers"],
];

/** Beyond the fixed effects, the checks need this many rows. */
const FEWEST_ROWS = 8;
/** With more random effects than this for one factor, quadrature is out of reach. */
const MOST_INTEGRATED = 8;

/** Why a response cannot be checked, if it cannot. */
export function obstacle({ design, family }: Response): string | undefined {
  const { label } = design.coding.response;
  if (design.y.length < design.fixed.columns + FEWEST_ROWS) return `${label} has too few rows to be checked.`;
  if (family.name === "gaussian" || design.random.every(({ columns }) => columns <= MOST_INTEGRATED)) return undefined;
  return `${label} is not checked: it has more than ${MOST_INTEGRATED} random effects for one grouping factor.`;
}

/** Runs the checks `wanted`, or all, on one response. */
export async function probeResponse(response: Response, control: Control, wanted?: Set<CheckName>): Promise<Probe[]> {
  const probes: Probe[] = [];
  if (obstacle(response)) return probes;
  for (const [done, [run, ...checks]] of BATTERY.entries()) {
    if (wanted && !checks.some((check) => wanted.has(check))) continue;
    await checkpoint(control, { task: wanted ? "Checking a fix" : "Checking", done, total: BATTERY.length });
    probes.push(...run(response));
  }
  return probes;
}
