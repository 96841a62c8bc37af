import { InputError } from "../../../errors.js";
import { chooseFamily } from "../../../families/index.js";
import { namesRead } from "../../../formula/evaluate.js";
import { completeRows } from "../../../formula/frame.js";
import { zeros } from "../../../numeric/matrix.js";
import { findColumn, requireColumn } from "../../../table/lookup.js";
import type { Column, Table } from "../../../table/table.js";
import { codeDesign, predictorCodings } from "../../coding/rows.js";
import type { Design, MixedCoding } from "../../design.js";
import { mapAuxiliary } from "../../design.js";
import { meanParts, randomOf } from "../../effects.js";
import type { Cohort, EventCoding, EventTables, JointCoding, JointDesign } from "../design.js";
import { modifiersOf } from "../links.js";
import { codeStrata } from "./covariates.js";
import { alignFollowUp } from "./follow-up.js";
import { bySubject, type EventNeeds, type Gathered, gather, joined, ownedRows } from "./gather.js";
import { codeEpisodes, codeOutcomes, readTimes } from "./outcomes.js";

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

const findAll = (table: Table, names: string[]): Column[] => [
  ...new Set(names.map((name) => requireColumn(table, name))),
];

/**
 * Without `withOutcome`, only the start of each row is read. It tells when a covariate changed, so data in which none
 * does need not have it.
 */
function eventNeeds(
  coding: JointCoding,
  { outcome, covariates, strata }: EventCoding,
  table: Table,
  withOutcome: boolean,
): EventNeeds {
  const { entry, stop, status } = outcome;
  const hasStart = entry && (withOutcome || namesRead([entry]).every((name) => findColumn(table, name)));
  const times = hasStart ? [entry, ...(withOutcome ? [stop] : [])] : undefined;
  const variables = [covariates.coding, ...modifiersOf(coding)].flatMap((part) =>
    part.variables.map(({ name }) => name),
  );
  return {
    clock: times && {
      columns: findAll(table, namesRead(times)),
      times: (rows) => times.map((time) => readTimes(time, rows)),
    },
    outcomes: withOutcome ? findAll(table, namesRead([...(times ?? [stop]), status])) : [],
    covariates: findAll(table, [...variables, ...namesRead(strata.inputs)]),
  };
}

function gatherFor(
  coding: JointCoding,
  visits: Table,
  tables: EventTables,
  withOutcome: boolean,
  keep?: (id: string) => boolean,
): Gathered {
  const { markers, time, causes, recurrent } = coding;
  const { events, episodes } = tables;
  if (recurrent && !episodes) {
    throw new InputError(
      "This model has a recurrent event, whose history tells of each subject's frailty. Give the option episodes, with the intervals at risk so far. A table without rows says that there are none.",
    );
  }
  if (episodes && !recurrent)
    throw new InputError("Option episodes is for a model with a recurrent event, and this one has none.");
  // The hazards read only the mean's predictor. A predicted course of the marker may need its other predictors too.
  const trajectories = markers.flatMap((marker) =>
    !withOutcome && chooseFamily(marker.options).moments
      ? predictorCodings(marker)
      : [marker.fixed, ...meanParts(marker.groups[0])],
  );
  const listed = episodes?.rowCount ? episodes : undefined;
  const needs = {
    group: markers[0].groups[0],
    time,
    trajectories: findAll(
      visits,
      trajectories.flatMap(({ variables }) => variables.map(({ name }) => name)),
    ),
    terminal: causes.length
      ? eventNeeds(coding, coding, joined(visits, events), withOutcome)
      : { outcomes: [], covariates: [] },
    recurrent: recurrent && eventNeeds(coding, recurrent, joined(visits, events, listed), listed !== undefined),
  };
  return gather(visits, tables, needs, keep, coding.subset);
}

function codeMarkers(coding: JointCoding, gathered: Gathered): Design[] {
  const { table: visits } = gathered.roster.visits;
  const rows = ownedRows(gathered);
  return coding.markers.map((marker) => {
    const needed = [gathered.time, ...marker.response.columns.map((name) => requireColumn(visits, name))];
    const isMeasured = completeRows(visits, needed, rows).length > 0;
    const design = isMeasured
      ? codeDesign(marker, visits, rows)
      : unmeasured(marker, visits, rows?.length ?? visits.rowCount);
    return bySubject(design, gathered);
  });
}

function cohortOf(coding: JointCoding, gathered: Gathered): Cohort {
  const { roster, terminal, recurrent, states, droppedSubjects } = gathered;
  const { subjects, periods } = terminal;
  const episodes =
    coding.recurrent &&
    recurrent &&
    codeEpisodes(coding.recurrent.outcome, recurrent, codeStrata(coding.recurrent.strata, recurrent.subjects));
  const strata = codeStrata(coding.strata, subjects);
  return {
    coding,
    ids: roster.ids,
    markers: codeMarkers(coding, gathered),
    subjects,
    periods,
    strata,
    states,
    episodes,
    droppedSubjects,
  };
}

/** New subjects, coded as the fitting ones were. They need no `Surv()` columns, and their markers may be missing. */
export function codeCohort(coding: JointCoding, visits: Table, tables: EventTables): Cohort {
  return cohortOf(coding, gatherFor(coding, visits, tables, false));
}

/** The same with their outcomes. `keep` chooses subjects. */
export function codeJointDesign(
  coding: JointCoding,
  visits: Table,
  { events, episodes }: EventTables = {},
  { keep }: { keep?: (id: string) => boolean } = {},
): JointDesign {
  const source = { visits, events, episodes };
  const gathered = gatherFor(coding, visits, source, true, keep);
  const cohort = cohortOf(coding, gathered);
  const outcomes = coding.causes.length ? codeOutcomes(coding.outcome, gathered.terminal) : undefined;
  return {
    ...cohort,
    ...alignFollowUp(coding, gathered, cohort, outcomes, (rows) => codeMarkers(coding, rows)),
    source,
  };
}
