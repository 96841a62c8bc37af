import { InputError } from "../../../errors.js";
import type { Input } from "../../../formula/coding.js";
import { evaluate } from "../../../formula/evaluate.js";
import { codeFactor } from "../../../formula/factor-codes.js";
import { listLevels } from "../../../formula/level-names.js";
import { learnFactor } from "../../../formula/levels.js";
import { namedColumn } from "../../../formula/names.js";
import { print } from "../../../formula/print.js";
import { learnRecipe, type Sample } from "../../../formula/recipe.js";
import { type Expression, formulaError } from "../../../formula/syntax.js";
import { take } from "../../../numeric/matrix.js";
import { describeRow } from "../../../table/lookup.js";
import type { Table } from "../../../table/table.js";
import type { Episodes, JointCoding, JointDesign, OutcomeCoding } from "../design.js";
import type { GatheredEvent } from "./gather.js";
import type { EventPlan } from "./plan.js";

export type Outcomes = Pick<JointDesign, "entry" | "stop" | "cause">;

/**
 * Names that say that 1 means censored, as CNSR does in CDISC's files. Some data sets use them the other way round, so
 * neither reading is safe. `cens` is not among them: in R's data sets it is 1 for an event.
 */
const CENSORING_FLAG = /(^|[^a-z]|is)(cnsr|cens[ou]r(ed|ing)?)($|[^a-z]|fl|ind)/i;

function refuseCensoringFlag({ label, logical }: Input, node: Expression): void {
  if (node.kind !== "name" || !CENSORING_FLAG.test(node.name) || /(^|[^a-z])(not|non|un)[^a-z]?cens/i.test(node.name))
    return;
  const [reversed, plain] = logical ? [`!${label}`, `${label} == TRUE`] : [`${label} == 0`, `${label} == 1`];
  throw formulaError(
    node,
    `By its name, ${label} marks the subjects who were censored, but Surv() takes a status that marks an event. Write ${reversed} if so, or ${plain} if it does mark an event.`,
  );
}

/** The status that means censored. Without the option, the codings are those of R: 0 and 1, 1 and 2, FALSE and TRUE. */
function censoredLevel(status: Input, given: string | number | undefined, node: Expression): string {
  const { label, levels = [] } = status;
  if (given !== undefined) {
    const text = String(given).normalize();
    const level =
      levels.find((each) => each === text) ?? levels.find((each) => Number(each) === Number(text.trim() || "?"));
    if (level !== undefined) return level;
    // Nobody need be censored, but a text that never occurs is more likely a slip.
    if (text === "0" && levels.every((each) => Number(each) > 0)) return text;
    throw new InputError(`The option censored is ${JSON.stringify(text)}, but ${label} holds ${listLevels(levels)}.`);
  }
  if (status.logical || levels.every((level) => Number(level) >= 0)) refuseCensoringFlag(status, node);
  if (status.logical) return "FALSE";
  if (levels.every((level) => level === "0" || level === "1")) return "0";
  if (levels.join() === "1,2") return "1";
  const last = levels[levels.length - 1];
  const example = Number.isNaN(Number(last)) ? JSON.stringify(last) : last;
  throw formulaError(
    node,
    `${label} holds ${listLevels(levels)}. Say which is the event, as in ${label} == ${example}, or for competing risks give the option censored.`,
  );
}

export function learnTime(node: Expression, sample: Sample): Input {
  if (namedColumn(node, sample.table)?.kind === "date") {
    throw formulaError(
      node,
      `${print(node)} holds dates. Count time from each subject's origin, as in ${print(node)} - start.`,
    );
  }
  return { label: print(node), recipe: learnRecipe(node, sample) };
}

export const readTimes = ({ recipe, label }: Input, table: Table): Float64Array =>
  evaluate(recipe, { table }, label).values;

export function learnOutcome(
  plan: EventPlan,
  sample: Sample,
  given?: string | number,
): Pick<JointCoding, "outcome" | "causes"> {
  const time = (node: Expression): Input => learnTime(node, sample);
  const status = learnFactor(plan.status, { ...sample, reference: undefined });
  const censored = censoredLevel(status, given, plan.status);
  const causes = (status.levels as string[]).filter((level) => level !== censored);
  status.levels = [censored, ...causes];
  return {
    outcome: { ...(plan.entry && { entry: time(plan.entry) }), stop: time(plan.stop), status, censored },
    causes,
  };
}

/** Whether one time is later than another by more than rounding, which may put a visit on the last day just after it. */
export const isAfter = (time: number, other: number): boolean => time > other * (1 + 1e-9);

/** Each row's interval and how it ended, as a place among the causes or −1. Refuses intervals that run backwards or overlap. */
function readIntervals(coding: OutcomeCoding, { outcomes: table, starts }: GatheredEvent) {
  const { codes, places } = codeFactor(coding.status, { table });
  const ends = codes.map((code) => places[code] - 1);
  const to = readTimes(coding.stop, table);
  const from = coding.entry ? readTimes(coding.entry, table) : new Float64Array(to.length);
  const began = coding.entry?.label;
  for (let subject = 0; subject + 1 < starts.length; subject++) {
    for (let k = starts[subject]; k < starts[subject + 1]; k++) {
      const isFirst = k === starts[subject];
      if (from[k] < 0) throw new InputError(`${began} is ${from[k]} for ${describeRow(table, k)}. Time starts at 0.`);
      // A visit on the day of the event gives a last row of no length, whose event closes the row before it.
      const closesLast = !isFirst && ends[k - 1] < 0 && !isAfter(from[k], to[k - 1]);
      if (to[k] < from[k] || (to[k] === from[k] && ends[k] >= 0 && !closesLast)) {
        throw new InputError(
          `${coding.stop.label} is ${to[k]} for ${describeRow(table, k)}. ${ends[k] < 0 ? "Follow-up cannot end before" : "An event must come after"} ${began ? `${began}, which is ${from[k]}` : "time 0"}.`,
        );
      }
      if (!isFirst && isAfter(to[k - 1], from[k])) {
        throw new InputError(
          `Two rows of ${describeRow(table, k)} overlap: (${from[k - 1]}, ${to[k - 1]}] and (${from[k]}, ${to[k]}]. A subject has one row at a time.`,
        );
      }
    }
  }
  return { from, to, ends };
}

/** How each subject's follow-up for the terminal event began and ended. Its rows must join up, and only the last may be an event. */
export function codeOutcomes(coding: OutcomeCoding, gathered: GatheredEvent): Outcomes {
  const { outcomes: table, starts } = gathered;
  const { from, to, ends } = readIntervals(coding, gathered);
  const [firsts, lasts] = [starts.subarray(0, -1), starts.subarray(1).map((end) => end - 1)];
  lasts.forEach((last, subject) => {
    for (let k = firsts[subject]; k < last; k++) {
      if (ends[k] >= 0) {
        throw new InputError(
          `${describeRow(table, k)} has an event on (${from[k]}, ${to[k]}], and later rows too. Only a subject's last row may end in an event, so ${coding.status.label} must say how each row ended. For events that repeat, use the option recurrent.`,
        );
      }
      if (isAfter(from[k + 1], to[k])) {
        throw new InputError(
          `${describeRow(table, k)} has no row from ${to[k]} to ${from[k + 1]}. A subject's (start, stop] rows must join up, since the hazard needs the covariates at every time.`,
        );
      }
    }
  });
  const entry = take(from, firsts);
  return {
    entry: entry.some((time) => time > 0) ? entry : undefined,
    stop: take(to, lasts),
    cause: lasts.map((last) => ends[last]),
  };
}

/** The intervals at risk of the recurrent event. There may be gaps between them. */
export function codeEpisodes(coding: OutcomeCoding, gathered: GatheredEvent, strata: Int32Array): Episodes {
  const { subjects, periods, starts, outcomes } = gathered;
  if (outcomes.columns.size === 0) {
    const none = new Float64Array(0);
    return { subjects, periods, strata, starts: starts.map(() => 0), from: none, to: none, recurs: new Uint8Array(0) };
  }
  const { from, to, ends } = readIntervals(coding, gathered);
  const recurs = Uint8Array.from(ends, (cause) => +(cause >= 0));
  for (let k = 1; k < recurs.length; k++) {
    if (recurs[k] && from[k] === to[k]) recurs.set([1, 0], k - 1);
  }
  return { subjects, periods, strata, starts, from, to, recurs };
}
