import type { AtRisk, Episodes, EventCoding, EventCovariates, JointCoding, JointDesign } from "./design.js";

/** An event process has its own formula and its own time at risk. The causes of the terminal event share one. */
export type Process = 0 | 1;

export const TERMINAL = 0;
export const RECURRENT = 1;

/** One of a model's hazards. */
export interface Hazard {
  process: Process;
  /** Its place among the hazards of its process. */
  cause: number;
  /** The `cause` of its rows in tables. A single terminal event has none. */
  label?: string;
}

/** The terminal process is always listed, so that a process is also a place in the list, but it may have no hazard. */
export const processesOf = ({ recurrent }: JointCoding): Process[] => (recurrent ? [TERMINAL, RECURRENT] : [TERMINAL]);

/** The causes of the terminal event, then the recurrent event. */
export function hazardsOf({ causes, recurrent }: JointCoding): Hazard[] {
  const terminal = causes.map(
    (label, cause): Hazard => ({ process: TERMINAL, cause, ...(causes.length > 1 && { label }) }),
  );
  return recurrent ? [...terminal, { process: RECURRENT, cause: 0, label: "recurrent" }] : terminal;
}

/** The places in that list of one process's hazards. */
export const placesOfHazards = (coding: JointCoding, process: Process): number[] =>
  hazardsOf(coding).flatMap((hazard, h) => (hazard.process === process ? h : []));

export const eventCoding = (coding: JointCoding, process: Process): EventCoding =>
  process === RECURRENT ? (coding.recurrent as EventCoding) : coding;

export const eventCovariates = (cohort: AtRisk, process: Process): EventCovariates =>
  process === RECURRENT ? (cohort.episodes as Episodes) : cohort;

/** The times of the terminal events in ascending order, or in a model without one, of the recurrences. */
export function eventTimesOf({ coding, stop, cause, episodes }: JointDesign): Float64Array {
  if (coding.causes.length > 0 || !episodes) return stop.filter((_, subject) => cause[subject] >= 0).sort();
  return episodes.to.filter((_, episode) => episodes.recurs[episode]).sort();
}

/** Only what the hazards depend on, to be sent to another thread. */
export function atRiskOf({ coding, subjects, periods, strata, states, episodes, entry }: AtRisk): AtRisk {
  return { coding, subjects, periods, strata, states, episodes, entry };
}
