import type { EventCoding, JointDesign } from "../../model/joint/design.js";
import { eventCoding, eventCovariates, type Hazard, RECURRENT } from "../../model/joint/processes.js";
import { type Covariate, covariatesOf } from "../response/covariates.js";
import type { Remedy, TestResult } from "../test-result.js";
import type { TestedFeature } from "./scores.js";

/** With fewer events than this, a score's normal approximation cannot be trusted. */
export const FEWEST_EVENTS = 12;
/** A product of two predictors is tested if there are this many events for each of its coefficients. */
const EVENTS_PER_COLUMN = 30;

/** A way in which the hazard might be wrong, and the term that would show it. */
export interface HazardAlternative
  extends TestedFeature,
    Pick<TestResult, "check" | "term" | "marker" | "claim" | "remedies" | "rivals"> {
  /** What a flag says, before the size; and a size of its own, from the estimates of the term. */
  fault: string;
  size?(estimates: Float64Array): { value: number; measure: string; text: string } | undefined;
  advice: string;
  /** The model may hold the term already, and there is then nothing to test. */
  mayBeHeld?: boolean;
  /** Why it cannot be tested, if it cannot. */
  obstacle?: string;
}

/** One hazard under examination: that of a cause of the terminal event, or of the recurrent event. */
export interface CheckedHazard extends Hazard {
  design: JointDesign;
  event: EventCoding;
  /** What the messages call it. */
  name: string;
  /** In ascending order. */
  eventTimes: Float64Array;
  /** Its predictors, each with a value for each subject. Those named in `carried` have only their first. */
  covariates: Covariate[];
  carried: string[];
  /** The remedy that edits its formula. */
  withFormula(edit: (formula: string) => string): Remedy;
}

export function checkedHazard(design: JointDesign, hazard: Hazard): CheckedHazard {
  const { coding, stop, episodes } = design;
  const { process, cause, label } = hazard;
  const event = eventCoding(coding, process);
  const { subjects, periods } = eventCovariates(design, process);
  const frame = {
    table: subjects,
    vary: { column: coding.time, values: stop.map((time) => time || event.baseline.horizon) },
  };
  const recurs = process === RECURRENT && episodes;
  const option = recurs ? "recurrent" : "event";
  return {
    ...hazard,
    design,
    event,
    name: recurs ? "the hazard of recurrence" : `the hazard${label === undefined ? "" : ` of status ${label}`}`,
    eventTimes: (recurs
      ? recurs.to.filter((_, k) => recurs.recurs[k])
      : stop.filter((_, i) => design.cause[i] === cause)
    ).sort(),
    covariates: covariatesOf(frame, event.covariates.coding).filter(({ name }) => name !== coding.time),
    carried: periods.carried,
    withFormula: (edit) => ({ change: { [option]: edit(coding.options[option] ?? "") } }),
  };
}

export const whyTooThin = ({ eventTimes }: CheckedHazard, columns: number): string | undefined =>
  columns * EVENTS_PER_COLUMN > eventTimes.length
    ? `there are fewer than ${EVENTS_PER_COLUMN} events for each of its coefficients`
    : undefined;
