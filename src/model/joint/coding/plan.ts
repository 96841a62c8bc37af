import type { Input } from "../../../formula/coding.js";
import { namedColumns, testedForMissing } from "../../../formula/names.js";
import { parseFormula } from "../../../formula/parse.js";
import { learnSubset, subsetColumns } from "../../../formula/subset.js";
import {
  type Call,
  childrenOf,
  type Expression,
  formulaError,
  isCall,
  matchArguments,
} from "../../../formula/syntax.js";
import { expandTerms, expressionsOf, type Terms } from "../../../formula/terms.js";
import type { JointOptions, Plain } from "../../../options/model.js";
import { requireColumn } from "../../../table/lookup.js";
import type { Column, Table } from "../../../table/table.js";
import { planGroups } from "../../coding/groups.js";
import type { EventTables } from "../design.js";
import { type AssociationPlan, planAssociations } from "./association-plan.js";
import { type EventNeeds, joined, type Needs } from "./gather.js";
import { refuseOutcomeAsPredictor } from "./leaks.js";
import { learnTime, readTimes } from "./outcomes.js";
import { conditionRows } from "./subset.js";

/** The event formula, taken apart. `terms` is without `strata()`. */
export interface EventPlan {
  entry?: Expression;
  stop: Expression;
  status: Expression;
  terms: Terms;
  strata: Expression[];
}

function survArguments(call: Call): Pick<EventPlan, "entry" | "stop" | "status"> {
  const inR = call.args.some(({ name }) => name === "time" || name === "time2" || name === "event");
  if (call.args.length < 3) {
    const [stop, status] = matchArguments(call, inR ? ["time", "event"] : ["stop", "status"], 2) as Expression[];
    return { stop, status };
  }
  const names = inR ? ["time", "time2", "event"] : ["entry", "stop", "status"];
  const [entry, stop, status] = matchArguments(call, names, 3) as Expression[];
  return { entry, stop, status };
}

/** A joint model drops a subject whose covariate is missing, so a term that asks whether it is would never say yes. */
function refuseMissingTests(nodes: Expression[]): void {
  const [tested] = nodes.flatMap(testedForMissing);
  if (tested)
    throw formulaError(tested, "The terms of a joint model cannot test for missing values. Fill them in first.");
}

function planEvent(text: string): EventPlan {
  const { response, right } = parseFormula(text);
  if (!response || !isCall(response, "Surv")) {
    throw formulaError(
      response ?? right,
      "The event formula starts with Surv(stop, status) or Surv(entry, stop, status).",
    );
  }
  const terms = expandTerms(right);
  if (terms.bars.length) {
    throw formulaError(terms.bars[0], "The event formula cannot hold a random term. It shares those of the markers.");
  }
  refuseMissingTests(expressionsOf(terms));
  const isStrata = (place: number) => isCall(terms.inputs[place], "strata");
  const crossed = terms.products.find((product) => product.length > 1 && product.some(isStrata))?.find(isStrata);
  if (crossed !== undefined) {
    throw formulaError(
      terms.inputs[crossed],
      "strata() cannot be part of an interaction. For an effect in each stratum, write strata(s) + x:s.",
    );
  }
  const strata = terms.products.filter(([place]) => isStrata(place)).map(([place]) => terms.inputs[place] as Call);
  const faulty = strata.find(({ args }) => args.length === 0 || args.some(({ name }) => name !== undefined));
  if (faulty) throw formulaError(faulty, "strata() takes one or more columns, and nothing else.");
  const products = terms.products.filter(([place]) => !isStrata(place));
  return {
    ...survArguments(response),
    terms: { ...terms, intercept: true, products },
    strata: strata.flatMap(childrenOf),
  };
}

/** The markers' one grouping factor, and the columns that their trajectories read. */
function planMarkers(formulas: string[], visits: Table) {
  const plans = formulas.map((formula) => {
    const { right } = parseFormula(formula);
    const fixed = expandTerms(right);
    const groups = planGroups({ fixed }, visits);
    if (groups.length === 0) throw formulaError(right, "The formula has no random term, such as (1 | id).");
    if (groups.length > 1) {
      const names = groups.map(({ name }) => name).join(" and ");
      throw formulaError(right, `A joint model has one grouping factor, the subject, but this formula has ${names}.`);
    }
    const terms = [fixed, ...groups[0].bars.map((bar) => bar.terms)];
    refuseMissingTests(terms.flatMap(expressionsOf));
    return { right, group: groups[0], nodes: terms.flatMap(expressionsOf) };
  });
  const { name, columns } = plans[0].group;
  const other = plans.find(
    ({ group }) => group.columns.length !== columns.length || group.columns.some((column, c) => column !== columns[c]),
  );
  if (other) {
    throw formulaError(
      other.right,
      `All markers must be grouped by the same subjects, not by ${name} and ${other.group.name}.`,
    );
  }
  const trajectories = namedColumns(
    plans.flatMap(({ nodes }) => nodes),
    visits,
  );
  return { group: { name, columns: columns.map((column) => column.name) }, trajectories };
}

/** The options that describe the events, taken apart. A model without a terminal event has no `terminal`. */
export interface JointPlan {
  terminal?: EventPlan;
  recurrent?: EventPlan;
  associations: AssociationPlan[];
}

export function planJoint(options: Plain<JointOptions>): JointPlan {
  const [terminal, recurrent] = [options.event, options.recurrent].map((text) => (text ? planEvent(text) : undefined));
  if (recurrent && !recurrent.entry) {
    throw formulaError(
      recurrent.stop,
      "The recurrent event needs Surv(start, stop, status), with a row of episodes for each interval at risk.",
    );
  }
  return { terminal, recurrent, associations: planAssociations(options) };
}

function eventNeeds(
  plan: EventPlan,
  modifiers: Expression[],
  table: Table,
  { time, dateUnit }: Pick<JointOptions, "time" | "dateUnit">,
): EventNeeds {
  const { entry, stop, status, terms, strata } = plan;
  const timed = strata.find((node) => namedColumns([node], table).some(({ name }) => name === time));
  if (timed) throw formulaError(timed, "strata() cannot change with time.");
  // A misspelt column inside a removed term would leave that term in without a word.
  namedColumns(terms.inputs, table);
  const clock = entry && {
    columns: namedColumns([entry, stop], table),
    times: (rows: Table) => [entry, stop].map((node) => readTimes(learnTime(node, { table: rows, dateUnit }), rows)),
  };
  const outcomes = namedColumns([...(entry ? [entry] : []), stop, status], table);
  return { clock, outcomes, covariates: namedColumns([...expressionsOf(terms), ...strata, ...modifiers], table) };
}

export function planNeeds(
  options: Plain<JointOptions>,
  plan: JointPlan,
  visits: Table,
  { events, episodes }: EventTables,
): Needs {
  const time = requireColumn(visits, options.time).name;
  const markers = planMarkers([options.formula].flat(), visits);
  const modifiers = plan.associations.flatMap(({ by }) => by);
  refuseMissingTests(modifiers);
  const [both, all] = [joined(visits, events), joined(visits, events, episodes)];
  const clock = { time, dateUnit: options.dateUnit };
  const terminal: EventNeeds = plan.terminal
    ? eventNeeds(plan.terminal, modifiers, both, clock)
    : { outcomes: [], covariates: [] };
  const recurrent = plan.recurrent && eventNeeds(plan.recurrent, modifiers, all, clock);
  const ofEpisodes = (column: Column) => episodes?.columns.get(column.name) === column;
  if (plan.terminal) {
    const { entry, stop } = plan.terminal;
    if (!entry && terminal.outcomes.includes(requireColumn(visits, time))) {
      throw formulaError(
        stop,
        `${time} is the option time, which says when each visit was. Surv() needs another column, with the time at which follow-up ended.`,
      );
    }
    const shared = recurrent?.covariates.filter((column) => !ofEpisodes(column)) ?? [];
    refuseOutcomeAsPredictor(plan.terminal, both, [...markers.trajectories, ...terminal.covariates, ...shared], time);
  }
  if (plan.recurrent && recurrent) {
    const { entry, stop, status } = plan.recurrent;
    const stray = [entry as Expression, stop, status].find((node) => !namedColumns([node], all).some(ofEpisodes));
    if (stray) throw formulaError(stray, "This must be a column of the episodes table, or be computed from one.");
    refuseOutcomeAsPredictor(plan.recurrent, all, recurrent.covariates, time);
  }
  return { ...markers, time, terminal, recurrent };
}

/** The condition of the option `subset`, which may read both tables. */
export function planSubset(
  options: Plain<JointOptions>,
  { group }: Needs,
  visits: Table,
  events?: Table,
): Input | undefined {
  const { subset, dateUnit } = options;
  if (subset === undefined) return undefined;
  const { table } = conditionRows(subsetColumns(subset, joined(visits, events)), group, visits, events);
  return learnSubset(subset, { table, dateUnit });
}
