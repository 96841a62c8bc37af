import { followsTrajectory, lastVisits } from "../../model/joint/coding/follow-up.js";
import type { JointDesign } from "../../model/joint/design.js";
import { eventCoding, processesOf } from "../../model/joint/processes.js";
import { extent } from "../../numeric/summary.js";

/** Visits that end within this share of follow-up leave most of the hazard to the marker's extrapolated course. */
const EARLY_SHARE = 0.25;
/** With this many events to each distinct time, the times were rounded or found at visits. */
const TIED_EVENTS = 10;

const counted = (count: number, noun: string): string => `${count} ${noun}${count > 1 ? "s" : ""}`;

const brief = (time: number): number => Number(time.toPrecision(3));

/** What the model assumed about the data, or left out of them. */
export function designNotes(design: JointDesign): string[] {
  const { coding, ids, markers, states, episodes, stop, cause, droppedSubjects, laterVisits } = design;
  const { options, baseline, outcome, time } = coding;
  const [, lastVisit] = extent(lastVisits(markers, ids.length));
  const eventTimes = stop.filter((_, subject) => cause[subject] >= 0);
  const distinct = new Set(eventTimes).size;
  const idle = episodes ? ids.filter((_, i) => episodes.starts[i] === episodes.starts[i + 1]).length : 0;
  const isCoarse =
    !options.baseline && processesOf(coding).some((process) => eventCoding(coding, process).baseline.kind !== "spline");
  return [
    states.carried.length > 0 &&
      `Between visits the hazard takes ${states.carried.join(", ")} at the value last recorded.`,
    droppedSubjects > 0 &&
      `${counted(droppedSubjects, "subject")} ${droppedSubjects > 1 ? "were" : "was"} dropped for a missing event time, status or covariate.`,
    laterVisits > 0 &&
      (options.laterVisits === "use"
        ? `The marker's model includes ${counted(laterVisits, "visit")} after the event or censoring, and assumes that the event does not change the marker's course.`
        : `Left out for coming after the event or censoring: ${counted(laterVisits, "visit")}.`),
    idle > 0 && `Never at risk of the recurrent event, for having no row in the episodes: ${counted(idle, "subject")}.`,
    followsTrajectory(coding) &&
      lastVisit < EARLY_SHARE * baseline.horizon &&
      `The visits end at ${time} = ${brief(lastVisit)}, but ${outcome.stop.label} runs to ${brief(baseline.horizon)}, so the hazard rests on the marker's course far past them. Check that both are in one unit; association "effects" needs no such course.`,
    distinct > 0 &&
      eventTimes.length >= TIED_EVENTS * distinct &&
      `The ${eventTimes.length} events fall on ${counted(distinct, "distinct time")}, which the model takes as exact.`,
    isCoarse && "The event times are too few for a spline baseline, so it is piecewise constant.",
  ].filter((note) => typeof note === "string");
}
