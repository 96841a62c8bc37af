import { InputError } from "../../../errors.js";
import type { Input } from "../../../formula/coding.js";
import { evaluate } from "../../../formula/evaluate.js";
import { codeFactor } from "../../../formula/factor-codes.js";
import { listLevels } from "../../../formula/level-names.js";
import { learnFactor } from "../../../formula/levels.js";
import { columnOf } from "../../../formula/names.js";
import { print } from "../../../formula/print.js";
import { learnRecipe, type Sample } from "../../../formula/recipe.js";
import { type Expression, formulaError } from "../../../formula/syntax.js";
import { describeRow } from "../../../table/lookup.js";
import type { Table } from "../../../table/table.js";
import type { Design } from "../../design.js";
import type { JointCoding, JointDesign, OutcomeCoding } from "../design.js";
import type { EventPlan } from "./plan.js";

export type Outcomes = Pick<JointDesign, "entry" | "stop" | "cause">;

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

export function learnOutcome(
  plan: EventPlan,
  sample: Sample,
  given?: string | number,
): Pick<JointCoding, "outcome" | "causes"> {
  const time = (node: Expression): Input => {
    if (columnOf(node, sample.table)?.kind === "date") {
      throw formulaError(
        node,
        `${print(node)} holds dates. Count time from each subject's origin, as in ${print(node)} - start.`,
      );
    }
    return { label: print(node), recipe: learnRecipe(node, sample) };
  };
  const status = learnFactor(plan.status, { ...sample, reference: undefined });
  const censored = censoredLevel(status, given, plan.status);
  const causes = (status.levels as string[]).filter((level) => level !== censored);
  status.levels = [censored, ...causes];
  return {
    outcome: { ...(plan.entry && { entry: time(plan.entry) }), stop: time(plan.stop), status, censored },
    causes,
  };
}

export function codeOutcomes(coding: OutcomeCoding, table: Table): Outcomes {
  const read = ({ recipe, label }: Input) => evaluate(recipe, { table }, label).values;
  const { codes, places } = codeFactor(coding.status, { table });
  const cause = codes.map((code) => places[code] - 1);
  const stop = read(coding.stop);
  const entry = coding.entry && read(coding.entry);
  const began = coding.entry?.label;
  for (let i = 0; i < stop.length; i++) {
    const start = entry ? entry[i] : 0;
    if (start < 0) throw new InputError(`${began} is ${start} for ${describeRow(table, i)}. Time starts at 0.`);
    if (stop[i] > start || (stop[i] === start && cause[i] < 0)) continue;
    throw new InputError(
      `${coding.stop.label} is ${stop[i]} for ${describeRow(table, i)}. ${cause[i] < 0 ? "Follow-up cannot end before" : "An event must come after"} ${entry ? `${began}, which is ${start}` : "time 0"}.`,
    );
  }
  return { entry: entry?.some((time) => time > 0) ? entry : undefined, stop, cause };
}

/** Rounding may put a visit on the last day just after it. */
const SAME_TIME = 1 + 1e-9;

export function checkVisitTimes(
  { time, groups, coding, table, rows }: Design,
  stop: Float64Array,
  label: string,
): void {
  const { levels, index } = groups[0];
  const times = time as Float64Array;
  for (let j = 0; j < index.length; j++) {
    if (times[j] <= stop[index[j]] * SAME_TIME) continue;
    throw new InputError(
      `${coding.groups[0].name} ${levels[index[j]]} has a visit after the end of follow-up: ${coding.time?.label} is ${times[j]} in ${describeRow(table, rows[j])}, but ${label} is ${stop[index[j]]}. Both must be in the same unit, from the same origin.`,
    );
  }
}
