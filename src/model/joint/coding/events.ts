import { namedColumns } from "../../../formula/names.js";
import { parseExpression } from "../../../formula/parse.js";
import type { Sample } from "../../../formula/recipe.js";
import { formulaError } from "../../../formula/syntax.js";
import { expandTerms } from "../../../formula/terms.js";
import { extent } from "../../../numeric/summary.js";
import type { JointOptions, Plain } from "../../../options/model.js";
import type { Episodes, EventCoding } from "../design.js";
import { codeStrata, learnCovariates, learnStrata } from "./covariates.js";
import { lastEpisodes } from "./follow-up.js";
import type { Gathered, GatheredEvent } from "./gather.js";
import { learnBaseline } from "./knots.js";
import { refuseCopyOfEventTime } from "./leaks.js";
import { codeEpisodes, codeOutcomes, learnOutcome, type Outcomes } from "./outcomes.js";
import type { EventPlan } from "./plan.js";
import { periodEnds } from "./states.js";

/** An event formula's coding, with the rows that it was learned from. */
export interface LearnedEvent {
  coding: EventCoding;
  sample: Sample;
}

/** The rows that an event formula's terms are learned from: each period, with time at its end. */
function sampleOf(
  { periods }: GatheredEvent,
  stop: Float64Array,
  time: string,
  { reference, contrasts, dateUnit }: Plain<JointOptions>,
): Sample {
  const { times } = periodEnds(periods, stop, extent(stop)[1]);
  return { table: periods.table, vary: { column: time, values: times }, reference, contrasts, dateUnit };
}

function strataOf(plan: EventPlan, { subjects, periods }: GatheredEvent, { reference, dateUnit }: Plain<JointOptions>) {
  const changing = plan.strata.find((node) =>
    namedColumns([node], subjects).some(({ name }) => periods.carried.includes(name)),
  );
  if (changing)
    throw formulaError(changing, "strata() cannot change with time, but this differs between a subject's rows.");
  const coding = learnStrata(plan.strata, { table: subjects, reference, dateUnit });
  return { coding, places: codeStrata(coding, subjects) };
}

export function learnTerminal(
  plan: EventPlan,
  { terminal, time }: Gathered,
  options: Plain<JointOptions>,
): LearnedEvent & { causes: string[]; outcomes: Outcomes; strata: Int32Array } {
  const { outcome, causes } = learnOutcome(
    plan,
    { table: terminal.outcomes, dateUnit: options.dateUnit },
    options.censored,
  );
  const outcomes = codeOutcomes(outcome, terminal);
  refuseCopyOfEventTime(terminal.subjects, outcomes.stop, outcome.stop.label, time.name);
  const strata = strataOf(plan, terminal, options);
  const baseline = learnBaseline(options, { outcome, causes, strata: strata.coding }, outcomes, strata.places);
  const sample = sampleOf(terminal, outcomes.stop, time.name, options);
  const coding: EventCoding = {
    baseline,
    outcome,
    covariates: learnCovariates(plan.terms, sample, time.name),
    strata: strata.coding,
  };
  return { coding, causes, outcomes, strata: strata.places, sample };
}

export function learnRecurrent(
  plan: EventPlan,
  gathered: GatheredEvent,
  time: string,
  options: Plain<JointOptions>,
): LearnedEvent & { episodes: Episodes } {
  const { outcome, causes } = learnOutcome(plan, { table: gathered.outcomes, dateUnit: options.dateUnit });
  const strata = strataOf(plan, gathered, options);
  const episodes = codeEpisodes(outcome, gathered, strata.places);
  const { starts, to, recurs } = episodes;
  if (!recurs.includes(0)) {
    throw formulaError(
      plan.status,
      "Every episode ends in a recurrence. The table also needs each subject's last interval at risk, which ends without one; leaving those out overstates the rate.",
    );
  }
  const stratumOf = new Int32Array(to.length);
  for (const [subject, stratum] of strata.places.entries())
    stratumOf.fill(stratum, starts[subject], starts[subject + 1]);
  const ends = { stop: to, cause: Int32Array.from(recurs, (recurred) => recurred - 1) };
  const baseline = learnBaseline(options, { outcome, causes, strata: strata.coding }, ends, stratumOf);
  const sample = sampleOf(gathered, lastEpisodes(episodes), time, options);
  const coding: EventCoding = {
    baseline,
    outcome,
    covariates: learnCovariates(plan.terms, sample, time),
    strata: strata.coding,
  };
  return { coding, episodes, sample };
}

/** What stands for the terminal event in a model that has none. */
export const noTerminal = ({ coding }: LearnedEvent, { terminal }: Gathered): EventCoding => ({
  ...coding,
  covariates: learnCovariates(expandTerms(parseExpression("1")), { table: terminal.subjects }, ""),
  strata: { inputs: [], labels: [""] },
});
