import { InputError } from "../../../errors.js";
import { checkFactorOptions } from "../../../formula/factor-options.js";
import { limits } from "../../../limits.js";
import type { Association, JointOptions, MixedOptions, Plain } from "../../../options/model.js";
import type { Table } from "../../../table/table.js";
import { buildDesign, inputsOf } from "../../coding/build.js";
import type { JointCoding, JointDesign } from "../design.js";
import { effectNames } from "../parameters.js";
import { codeStrata, learnCovariates, learnStrata } from "./covariates.js";
import { bySubject, gather, ownedRows } from "./gather.js";
import { learnBaseline } from "./knots.js";
import { checkVisitTimes, codeOutcomes, learnOutcome } from "./outcomes.js";
import { planEvent, planNeeds, planSubset } from "./plan.js";
import { checkCarried, checkSlopes } from "./trajectories.js";

const ASSOCIATIONS: Association[] = ["value", "slope", "area"];

/** Each marker's options. One family or link serves all markers; the error model and the weights serve the Gaussian ones. */
function markerOptions(options: Plain<JointOptions>): Plain<MixedOptions>[] {
  const formulas = [options.formula].flat();
  const each = <Value>(name: string, given: Value | Value[] | undefined): (Value | undefined)[] => {
    const list = [given].flat() as (Value | undefined)[];
    if (list.length === 1) return formulas.map(() => list[0]);
    if (list.length === formulas.length) return list;
    throw new InputError(
      `The option ${name} has ${list.length} entries for ${formulas.length} formulas. Give one, or one for each.`,
    );
  };
  const [families, links] = [each("family", options.family), each("link", options.link)];
  const isGaussian = families.map((family) => (family ?? "gaussian") === "gaussian");
  const { time, reference, contrasts, dateUnit, weights, variance, varianceLink, correlation } = options;
  return formulas.map((formula, m) => {
    const errors = isGaussian[m] || !isGaussian.includes(true) ? { weights, variance, varianceLink, correlation } : {};
    const all = { family: families[m], link: links[m], time, reference, contrasts, dateUnit, ...errors };
    return {
      formula,
      method: "ML",
      ...Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    };
  });
}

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
  events?: Table,
  { keep }: { keep?: (id: string) => boolean } = {},
): JointDesign {
  const { reference, contrasts, dateUnit } = options;
  const perMarker = markerOptions(options);
  const plan = planEvent(options.event);
  const needs = planNeeds(options, plan, visits, events);
  const subset = planSubset(options, needs, visits, events);
  const gathered = gather(visits, events, needs, keep, subset);
  const { roster, time, subjects, states, droppedSubjects, excluded } = gathered;
  const { outcome, causes } = learnOutcome(plan, { table: gathered.outcomes, dateUnit }, options.censored);
  const outcomes = codeOutcomes(outcome, gathered.outcomes);
  const sample = { table: subjects, reference, contrasts, dateUnit };
  const strataCoding = learnStrata(plan.strata, sample);
  const strata = codeStrata(strataCoding, subjects);
  const baseline = learnBaseline(options, { outcome, causes, strata: strataCoding }, outcomes, strata);
  // Functions of time are learned at the ends of follow-up, of which one at 0 would leave log(time) undefined.
  const values = outcomes.stop.map((stop) => stop || baseline.horizon);
  const covariates = learnCovariates(plan.terms, { ...sample, vary: { column: time.name, values } }, time.name);

  const settings = { rows: ownedRows(gathered), sharesReference: true };
  const markers = perMarker.map((own) => bySubject(buildDesign(visits, own, settings), gathered));
  for (const marker of markers) checkVisitTimes(marker, outcomes.stop, outcome.stop.label);
  const asked = [options.association ?? "value"].flat();
  const coding: JointCoding = {
    options,
    markers: markers.map((marker) => marker.coding),
    time: time.name,
    associations: ASSOCIATIONS.filter((association) => asked.includes(association)),
    baseline,
    outcome,
    covariates,
    causes,
    strata: strataCoding,
    ...(subset && { subset }),
  };
  checkMarkers(coding);
  checkCarried(gathered);
  checkSlopes({ coding, subjects, strata, states });
  const inputs = [...coding.markers.flatMap(inputsOf), ...covariates.coding.inputs, ...strataCoding.inputs];
  checkFactorOptions(options, inputs, { ...visits, columns: new Map([...visits.columns, ...subjects.columns]) });
  return {
    coding,
    ids: roster.ids,
    markers,
    subjects,
    strata,
    states,
    droppedSubjects,
    excluded,
    ...outcomes,
    source: { visits, events },
  };
}
