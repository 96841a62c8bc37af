import { InputError } from "../../../errors.js";
import { checkFactorOptions } from "../../../formula/factor-options.js";
import { limits } from "../../../limits.js";
import type { JointOptions, Plain } from "../../../options/model.js";
import type { Table } from "../../../table/table.js";
import { buildDesign, inputsOf } from "../../coding/build.js";
import type { Design } from "../../design.js";
import { refuseTiedTerms } from "../../tied-terms.js";
import type { EventTables, JointCoding, JointDesign } from "../design.js";
import { hazardCodings } from "../links.js";
import { effectNames } from "../parameters.js";
import { learnAssociations } from "./association-plan.js";
import { type LearnedEvent, learnRecurrent, learnTerminal, noTerminal } from "./events.js";
import { alignFollowUp } from "./follow-up.js";
import { bySubject, type Gathered, type GatheredEvent, gather, joined, ownedRows } from "./gather.js";
import { markerOptions } from "./marker-options.js";
import { planJoint, planNeeds, planSubset } from "./plan.js";
import { refuseStrayEpisodes } from "./roster.js";
import { checkCarried, checkSlopes } from "./trajectories.js";

function checkMarkers(coding: JointCoding): void {
  const labels = coding.markers.map(({ response }) => response.label);
  const twice = labels.find((label, m) => labels.indexOf(label) < m);
  if (twice) throw new InputError(`${twice} is the response of two formulas. Each marker has one.`);
  const { length } = effectNames(coding);
  if (length > limits.randomEffects) {
    throw new InputError(`The markers have ${length} random effects in all; the limit is ${limits.randomEffects}.`);
  }
}

/** The visits, the events and a model's options, as the numbers that the likelihood takes. `keep` chooses subjects. */
export function buildJointDesign(
  visits: Table,
  options: Plain<JointOptions>,
  { events, episodes }: EventTables = {},
  { keep }: { keep?: (id: string) => boolean } = {},
): JointDesign {
  const source = { visits, events, episodes };
  const perMarker = markerOptions(options);
  const plan = planJoint(options);
  if (plan.recurrent && !episodes?.rowCount)
    throw new InputError("The option recurrent needs the table episodes, with a row for each interval at risk.");
  const needs = planNeeds(options, plan, visits, source);
  const subset = planSubset(options, needs, visits, events);
  refuseStrayEpisodes(needs.group, visits, source);
  const gathered = gather(visits, source, needs, keep, subset);
  const { roster, time, states, droppedSubjects, excluded } = gathered;
  const terminal = plan.terminal && learnTerminal(plan.terminal, gathered, options);
  const recurrent =
    plan.recurrent && learnRecurrent(plan.recurrent, gathered.recurrent as GatheredEvent, time.name, options);
  if (recurrent && terminal?.causes.includes("recurrent")) {
    throw new InputError(
      'A cause of the terminal event is called "recurrent", which is what tables call the recurrent event. Rename it.',
    );
  }

  const codeMarkers = (rows: Gathered) =>
    perMarker.map((own) => bySubject(buildDesign(visits, own, { rows: ownedRows(rows), sharesReference: true }), rows));
  const measured = codeMarkers(gathered);
  for (const { coding } of measured) refuseTiedTerms(coding, "a joint model");
  const describe = (designs: Design[]): JointCoding => {
    const markers = designs.map((marker) => marker.coding);
    return {
      options,
      markers,
      time: time.name,
      associations: learnAssociations(plan.associations, markers, (terminal ?? (recurrent as LearnedEvent)).sample),
      ...(terminal?.coding ?? noTerminal(recurrent as LearnedEvent, gathered)),
      causes: terminal?.causes ?? [],
      ...(recurrent && { recurrent: recurrent.coding }),
      ...(subset && { subset }),
    };
  };
  const rows = { markers: measured, episodes: recurrent?.episodes };
  const followUp = alignFollowUp(describe(measured), gathered, rows, terminal?.outcomes, codeMarkers);
  const coding = describe(followUp.markers);
  const { subjects, periods } = gathered.terminal;
  const strata = terminal?.strata ?? new Int32Array(roster.ids.length);
  const design = {
    coding,
    ids: roster.ids,
    subjects,
    periods,
    strata,
    states,
    ...rows,
    ...followUp,
    droppedSubjects,
    excluded,
    source,
  };
  checkMarkers(coding);
  checkCarried(gathered);
  checkSlopes(design);
  const inputs = [...coding.markers.flatMap(inputsOf), ...hazardCodings(coding).flatMap((part) => part.inputs)];
  checkFactorOptions(options, inputs, joined(visits, subjects, recurrent?.episodes.subjects));
  return design;
}
