// The errors' covariance as the user sees it: SDs and correlations, named by their visits and arms.

import { InputError } from "../errors.js";
import { positive, type Transform } from "../families/family.js";
import type { MixedCoding, SerialCoding } from "../model/design.js";
import { rowsOf } from "../numeric/matrix.js";
import type { ErrorParameters } from "./error-design.js";
import { correlationMatrix } from "./forms.js";
import { CovarianceLayout, isContinuous, logRatioOf, STRUCTURES } from "./structures.js";

/** A row of the table of parameters that describes the structure. */
export interface ErrorTerm {
  component: "dispersion" | "correlation";
  term: string;
  /** The arm, as in `arm = placebo`, where each has its own matrix. */
  group?: string;
  /** From the scale on which its interval is symmetric. */
  transform: Transform;
}

const FISHER_Z: Transform = { toReported: Math.tanh, toRaw: Math.atanh, range: [-1, 1] };
const LOG_DECAY: Transform = {
  toReported: (raw) => Math.exp(-Math.exp(raw)),
  toRaw: (phi) => Math.log(-Math.log(phi)),
  range: [0, 1],
};

const armLabel = ({ arm, arms }: SerialCoding, place: number): string | undefined =>
  arm && `${arm.label} = ${arms[place]}`;

/** Whether the structure's SDs are reported in place of the one `sigma`. */
export const hasOwnSds = ({ serial, variance }: MixedCoding): boolean =>
  serial !== undefined && !variance && new CovarianceLayout(serial).ratioCount > 0;

/**
 * An SD for each cell, and then each arm's correlations. Beside a `variance` formula, which gives the SD of the first cell,
 * the other cells have a ratio to that.
 */
export function errorTerms(coding: MixedCoding): ErrorTerm[] {
  const { serial, variance } = coding;
  if (!serial) return [];
  const { armCount, cellsInArm, form } = new CovarianceLayout(serial);
  const byArm = (component: ErrorTerm["component"], names: string[], transform: Transform) =>
    Array.from({ length: armCount }, (_, arm) => armLabel(serial, arm)).flatMap((group) =>
      names.map((term): ErrorTerm => ({ component, term, transform, ...(group && { group }) })),
    );
  const [ofVisit, ofArm] = variance ? ["ratio", "ratio"] : ["sd", "sigma"];
  const spreads = byArm(
    "dispersion",
    cellsInArm > 1 ? serial.visits.map((visit) => `${ofVisit}(${visit})`) : [ofArm],
    positive(),
  );
  return [
    ...spreads.slice(hasOwnSds(coding) ? 0 : 1),
    ...byArm("correlation", form.terms(serial.visits), isContinuous(serial) ? LOG_DECAY : FISHER_Z),
  ];
}

/** The values of `errorTerms`, each on the scale that its transform starts from. */
export function errorTermValues(coding: MixedCoding, { variance, correlation }: ErrorParameters): number[] {
  if (!coding.serial) return [];
  const layout = new CovarianceLayout(coding.serial);
  const ratios = [...correlation.subarray(0, layout.ratioCount)];
  const spreads = hasOwnSds(coding) ? [0, ...ratios].map((ratio) => ratio + variance[0] / 2) : ratios;
  const arms = Array.from({ length: layout.armCount }, (_, arm) =>
    layout.form.markov ? layout.rawOf(correlation, arm) : layout.reportedOf(correlation, arm).map(Math.atanh),
  );
  return [...spreads, ...arms.flatMap((values) => [...values])];
}

/** The inverse of `errorTermValues`. It gives `variance` only where the structure has its own SDs. */
export function errorParametersFrom(coding: MixedCoding, termValues: number[]): Partial<ErrorParameters> {
  const { serial } = coding;
  if (!serial) return {};
  const layout = new CovarianceLayout(serial);
  const { form } = layout;
  const [first, ...values] = hasOwnSds(coding) ? termValues : [0, ...termValues];
  const correlation = Float64Array.from(values, (value, i) => (i < layout.ratioCount ? value - first : value));
  for (let arm = 0; arm < layout.armCount && !form.markov; arm++) {
    const own = layout.rawOf(correlation, arm);
    own.set(form.raw(own.map(Math.tanh), layout.visitCount));
    if (own.every(Number.isFinite)) continue;
    const where = serial.arm ? ` for ${armLabel(serial, arm)}` : "";
    throw new InputError(`The correlations given${where} are impossible: their matrix is not positive definite.`);
  }
  return hasOwnSds(coding) ? { variance: Float64Array.of(2 * first), correlation } : { correlation };
}

/** The fitted covariance of the errors over the visits, for a row of weight 1. Random effects add to it. */
export interface ErrorMatrix {
  /** As in `arm = placebo`, where each arm has its own matrix. */
  arm?: string;
  visits: string[];
  /** Absent with a `variance` formula, since each row then has its own. */
  sds?: number[];
  correlations: number[][];
}

/** A matrix for each arm. There is none for `ar1` and `car1`, which need no list of visits. */
export function errorMatrices({ serial, variance }: MixedCoding, parameters: ErrorParameters): ErrorMatrix[] {
  if (!serial?.visits.length) return [];
  const { visits, position } = serial;
  const { correlation: block } = parameters;
  const layout = new CovarianceLayout(serial);
  const { form, visitCount: count } = layout;
  const places = visits.map((visit, a) => (position.levels ? a : Number(visit)));
  return Array.from({ length: layout.armCount }, (_, arm) => {
    const correlations = form.markov
      ? places.map((a) => places.map((b) => form.at(block[layout.firstOf(arm)], Math.abs(Math.round(a - b)))))
      : rowsOf({ rows: count, columns: count, values: correlationMatrix(form, layout.reportedOf(block, arm), count) });
    const sds = visits.map((_, a) => Math.exp(parameters.variance[0] / 2 + logRatioOf(block, layout.cellOf(arm, a))));
    return {
      ...(serial.arm && { arm: armLabel(serial, arm) }),
      visits: [...visits],
      ...(!variance && { sds }),
      correlations: correlations.map((row) => [...row]),
    };
  });
}

/** For a methods paragraph: "an unstructured covariance of the errors over visit within id". */
export function describeCorrelation({ serial, groups }: MixedCoding): string | undefined {
  if (!serial) return undefined;
  const { title } = STRUCTURES[serial.kind];
  const byArm = serial.arm ? `, estimated separately for each level of ${serial.arm.label}` : "";
  return `${title.startsWith("u") ? "an" : "a"} ${title} covariance of the errors over ${serial.position.label} within ${groups[serial.group].name}${byArm}`;
}
