import { InputError } from "../../../errors.js";
import { describeRow } from "../../../table/lookup.js";
import type { Design } from "../../design.js";
import { meanParts } from "../../effects.js";
import { associations } from "../associations.js";
import type { Episodes, JointCoding, JointDesign } from "../design.js";
import { type Gathered, withoutVisits } from "./gather.js";
import { isAfter, type Outcomes } from "./outcomes.js";
import { refuseMixedUnits } from "./time-units.js";

/** Each subject's last time at which some marker was measured, or −∞. */
export function lastVisits(markers: Design[], count: number): Float64Array {
  const last = new Float64Array(count).fill(Number.NEGATIVE_INFINITY);
  for (const { time, groups } of markers) {
    const { index } = groups[0];
    for (let j = 0; time && j < index.length; j++) last[index[j]] = Math.max(last[index[j]], time[j]);
  }
  return last;
}

/** Each subject's last time at risk of the recurrent event, or 0. */
export const lastEpisodes = ({ starts, to }: Episodes): Float64Array =>
  Float64Array.from(starts.subarray(1), (end, subject) => (end > starts[subject] ? to[end - 1] : 0));

function checkEpisodes(coding: JointCoding, ids: string[], episodes: Episodes, outcomes: Outcomes): void {
  const { starts, from } = episodes;
  const { entry, stop } = outcomes;
  const last = lastEpisodes(episodes);
  const label = `${coding.recurrent?.outcome.stop.label} of the episodes`;
  refuseMixedUnits({ label, last }, { label: coding.outcome.stop.label, ...outcomes });
  for (const [subject, id] of ids.entries()) {
    const who = `${coding.markers[0].groups[0].name} ${id}`;
    if (isAfter(last[subject], stop[subject])) {
      throw new InputError(
        `${who} has an episode that lasts to ${last[subject]}, after its follow-up ended: ${coding.outcome.stop.label} is ${stop[subject]}. Episodes count from the same origin as the event, and in the same unit.`,
      );
    }
    if (entry && last[subject] > 0 && isAfter(entry[subject], from[starts[subject]])) {
      throw new InputError(
        `${who} has an episode that starts at ${from[starts[subject]]}, before its entry at ${entry[subject]}.`,
      );
    }
  }
}

function laterVisitError(
  { outcome, time }: JointCoding,
  markers: Design[],
  { stop, cause }: Outcomes,
  late: number[],
): InputError {
  const subject = late[0];
  const examples = markers.flatMap(({ time: times, groups: [{ index, levels }], table, rows, coding }) => {
    const j = index.findIndex((own, k) => own === subject && isAfter(times?.[k] ?? 0, stop[subject]));
    if (j < 0) return [];
    const ending = cause[subject] < 0 ? "the end of its follow-up" : "its event";
    return `${coding.groups[0].name} ${levels[subject]} has a visit after ${ending}: ${time} is ${times?.[j]} in ${describeRow(table, rows[j])}, but ${outcome.stop.label} is ${stop[subject]}.`;
  });
  const others = late.length > 1 ? ` In all, ${late.length} of the ${stop.length} subjects have such visits.` : "";
  const reason = late.some((each) => cause[each] >= 0)
    ? "If the event is not fatal and the visits went on"
    : "If the visits did go on after censoring";
  return new InputError(
    `${examples[0]}${others} ${reason}, set the option laterVisits to "ignore" to leave them out, or to "use" if the marker keeps its course. Otherwise check the times, their unit and their origin.`,
  );
}

/**
 * Sets the markers' visits against the ends of follow-up. `outcomes` is absent without a terminal event: then a subject
 * is followed to its last episode or visit. `codeMarkers` is called again if some visits are to be left out.
 */
export function alignFollowUp(
  coding: JointCoding,
  gathered: Gathered,
  { markers, episodes }: Pick<JointDesign, "markers" | "episodes">,
  outcomes: Outcomes | undefined,
  codeMarkers: (gathered: Gathered) => Design[],
): Pick<JointDesign, "markers" | "laterVisits"> & Outcomes {
  const { ids } = gathered.roster;
  const { laterVisits: rule = "refuse" } = coding.options;
  const last = lastVisits(markers, ids.length);
  const visits = { label: `${coding.time} of the visits`, last, isExtrapolated: followsTrajectory(coding) };
  const { label } = coding.outcome.stop;
  if (!outcomes) {
    const ends = { stop: lastEpisodes(episodes as Episodes), cause: new Int32Array(ids.length).fill(-1) };
    refuseMixedUnits(visits, { label, ...ends });
    return { markers, laterVisits: 0, ...ends, stop: ends.stop.map((time, subject) => Math.max(time, last[subject])) };
  }
  const { stop } = outcomes;
  refuseMixedUnits(visits, { label, ...outcomes });
  if (episodes) checkEpisodes(coding, ids, episodes, outcomes);
  const late = [...ids.keys()].filter((subject) => isAfter(last[subject], stop[subject]));
  if (late.length === 0) return { markers, laterVisits: 0, ...outcomes };
  if (rule === "refuse") throw laterVisitError(coding, markers, outcomes, late);
  const rows = new Set(
    markers.flatMap(({ rows, time, groups }) => [
      ...rows.filter((_, j) => isAfter(time?.[j] ?? 0, stop[groups[0].index[j]])),
    ]),
  );
  return {
    markers: rule === "use" ? markers : codeMarkers(withoutVisits(gathered, rows)),
    laterVisits: rows.size,
    ...outcomes,
  };
}

/** Whether some hazard reads a marker whose course changes with time. */
export function followsTrajectory({ associations: all, markers, time }: JointCoding): boolean {
  return all.some(({ kind, marker }) => {
    const { fixed, groups } = markers[marker];
    const isTimed = [fixed, ...meanParts(groups[0])].some(({ variables }) =>
      variables.some(({ name }) => name === time),
    );
    return isTimed && !associations[kind].effects;
  });
}
