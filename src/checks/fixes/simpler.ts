import type { Coding } from "../../formula/coding.js";
import { printName } from "../../formula/print.js";
import type { Design } from "../../model/design.js";
import { columnOf, spreadOf } from "../../numeric/columns.js";
import type { MendedResponse } from "../test-result.js";
import { replaceRandomTerms } from "./edits.js";
import { type Trial, type Trials, UNTRIED } from "./trials.js";

/** A term of a grouping factor's effects, with the variance that it gives a typical row. */
interface RandomPart {
  label: string;
  variance: number;
}

/** A term with under this share of the variance of its factor's largest has none to speak of. */
const VANISHED = 1e-4;
/** Each round drops at least one term or the correlations, and a fit that is still singular after these is left alone. */
const MOST_ROUNDS = 5;

function partsOf({ design, parameters }: MendedResponse, group: number): RandomPart[] {
  const { columns, values } = parameters.factors[group];
  const variance = (effect: number) =>
    (Math.hypot(...values.subarray(effect * columns, (effect + 1) * columns)) *
      (spreadOf(columnOf(design.random[group], effect)).sd || 1)) **
    2;
  let first = 0;
  return design.coding.groups[group].parts.flatMap(({ terms, names }: Coding) => {
    const at = first;
    first += names.length;
    return terms.map(({ label, columns: own }) => ({
      label,
      variance: own.reduce((total, column) => total + variance(at + column), 0),
    }));
  });
}

function termText({ coding }: Design, group: number, parts: RandomPart[], bar: string): string {
  const slopes = parts.map(({ label }) => label).filter((label) => label !== "(Intercept)");
  const effects = [slopes.length < parts.length ? "1" : "0", ...slopes].join(" + ");
  return `(${effects} ${parts.length > 1 ? bar : "|"} ${coding.groups[group].columns.map(printName).join(":")})`;
}

/**
 * The next simpler formulas of a singular fit: without the slopes that have no variance, or else the smallest slope of
 * each singular factor; and without the correlations. Intercepts stay, since they stand for the design.
 */
function simplerFormulas(response: MendedResponse, singular: string[]): string[] {
  const { design } = response;
  const { groups, options } = design.coding;
  const rewritten = (uncorrelated: boolean) =>
    groups.reduce((formula, { name, blocks }, group) => {
      const parts = partsOf(response, group);
      const slopes = parts.filter(({ label }) => label !== "(Intercept)").sort((a, b) => a.variance - b.variance);
      if (!singular.includes(name) || slopes.length === 0 || parts.length < 2) return formula;
      const isCorrelated = blocks.some((size) => size > 1);
      const largest = Math.max(...parts.map(({ variance }) => variance));
      const vanished = slopes.filter(({ variance }) => variance <= VANISHED * largest);
      const dropped = vanished.length > 0 || (uncorrelated && isCorrelated) ? vanished : slopes.slice(0, 1);
      const kept = parts.filter((part) => !dropped.includes(part));
      const bar = isCorrelated && !uncorrelated ? "|" : "||";
      return kept.length > 0 ? replaceRandomTerms(formula, name, termText(design, group, kept, bar)) : formula;
    }, options.formula);
  // With many effects, dropping the correlations first is the quicker way down, and each refit is cheaper.
  const isLarge = groups.some(({ name, names }) => singular.includes(name) && names.length > 2);
  return [...new Set([rewritten(isLarge), rewritten(!isLarge)])].filter((formula) => formula !== options.formula);
}

/** For a singular fit with random slopes: a model with fewer effects or correlations whose AIC is no worse. */
export async function simplerModel(trials: Trials): Promise<Trial | undefined> {
  const { primary } = trials;
  if (primary.fit.kind !== "mixed" || primary.fit.method === "given") return undefined;
  let best: Trial | undefined;
  for (let round = 0, found = true; found && round < MOST_ROUNDS; round++) {
    const current = best?.examination ?? primary;
    const singular = current.fit.singular.map(({ group }) => group);
    found = false;
    for (const formula of singular.length > 0 ? simplerFormulas(current.responseOf(), singular) : []) {
      const trial = await trials.of(primary.optionsWith({ change: { formula } }));
      if (!trial || trial === UNTRIED || !(trial.gain >= 0)) continue;
      [best, found] = [trial, true];
      break;
    }
  }
  return best;
}
