import type { Input } from "../../../formula/coding.js";
import { columnsRead } from "../../../formula/evaluate.js";
import { completeRows } from "../../../formula/frame.js";
import { zeros } from "../../../numeric/matrix.js";
import { requireColumn } from "../../../table/lookup.js";
import type { Table } from "../../../table/table.js";
import { codeDesign } from "../../coding/rows.js";
import type { Design, MixedCoding } from "../../design.js";
import { mapAuxiliary } from "../../design.js";
import { randomOf } from "../../effects.js";
import type { Cohort, JointCoding, JointDesign } from "../design.js";
import { codeStrata } from "./covariates.js";
import { bySubject, type Gathered, gather, joined, ownedRows } from "./gather.js";
import { checkVisitTimes, codeOutcomes } from "./outcomes.js";

/** A marker that none of the new subjects has been measured on. */
function unmeasured(coding: MixedCoding, table: Table, missing: number): Design {
  const none = new Float64Array(0);
  return {
    coding,
    table,
    rows: new Int32Array(0),
    dropped: { missing, weightless: 0 },
    y: none,
    time: none,
    groups: [],
    fixed: zeros(0, coding.fixed.names.length),
    random: [zeros(0, coding.groups[0].names.length)],
    ...mapAuxiliary(
      (name) =>
        coding[name] && {
          fixed: zeros(0, coding[name].names.length),
          random: randomOf([zeros(0, coding.groups[0].names.length)], coding, name),
        },
    ),
  };
}

function gatherFor(
  coding: JointCoding,
  visits: Table,
  events: Table | undefined,
  outcomes: Input[],
  keep?: (id: string) => boolean,
): Gathered {
  const { markers, time, covariates, strata } = coding;
  const both = joined(visits, events);
  const find = (table: Table, named: { name: string }[]) => [
    ...new Set(named.map(({ name }) => requireColumn(table, name))),
  ];
  const read = (inputs: Input[]) => inputs.flatMap(({ recipe }) => columnsRead(recipe));
  const trajectories = markers.flatMap(({ fixed, groups }) => [fixed, ...groups[0].parts]);
  const needs = {
    group: markers[0].groups[0],
    time,
    trajectories: find(
      visits,
      trajectories.flatMap(({ variables }) => variables),
    ),
    outcomes: find(both, read(outcomes)),
    covariates: find(both, [...covariates.coding.variables, ...read(strata.inputs)]),
  };
  return gather(visits, events, needs, keep, coding.subset);
}

function cohortOf(coding: JointCoding, gathered: Gathered): Cohort {
  const { roster, time, subjects, states, droppedSubjects } = gathered;
  const { visits, ids } = roster;
  const rows = ownedRows(gathered);
  const markers = coding.markers.map((marker) => {
    const needed = [time, ...marker.response.columns.map((name) => requireColumn(visits, name))];
    const isMeasured = completeRows(visits, needed, rows).length > 0;
    const design = isMeasured
      ? codeDesign(marker, visits, rows)
      : unmeasured(marker, visits, rows?.length ?? visits.rowCount);
    return bySubject(design, gathered);
  });
  return { coding, ids, markers, subjects, strata: codeStrata(coding.strata, subjects), states, droppedSubjects };
}

/** New subjects, coded as the fitting ones were. They need no `Surv()` columns, and their markers may be missing. */
export function codeCohort(coding: JointCoding, visits: Table, events?: Table): Cohort {
  return cohortOf(coding, gatherFor(coding, visits, events, []));
}

/** The same with their outcomes. `keep` chooses subjects. */
export function codeJointDesign(
  coding: JointCoding,
  visits: Table,
  events?: Table,
  { keep }: { keep?: (id: string) => boolean } = {},
): JointDesign {
  const { entry, stop, status } = coding.outcome;
  const gathered = gatherFor(coding, visits, events, [...(entry ? [entry] : []), stop, status], keep);
  const cohort = cohortOf(coding, gathered);
  const outcomes = codeOutcomes(coding.outcome, gathered.outcomes);
  for (const marker of cohort.markers) checkVisitTimes(marker, outcomes.stop, stop.label);
  return { ...cohort, ...outcomes, source: { visits, events } };
}
