import { checkpoint } from "../control.js";
import { InputError } from "../errors.js";
import { type Fit, requireMaximum } from "../inference/fits.js";
import { checkAgainst, LEVEL_OPTION, type OptionSpec } from "../options/spec.js";
import { checkLevel } from "../prediction/predict.js";
import {
  DIAGNOSE_OPTIONS,
  type DiagnoseOptions,
  type Diagnosis,
  type Finding,
  type ModelOptions,
} from "./diagnosis.js";
import { examine } from "./examination.js";
import { ModelComparison, type TermAcrossModels, type TermEstimate } from "./fixes/compared-terms.js";
import { describeTerm, isNotableChange, toPrecisionOf } from "./fixes/impact.js";
import { diagnose, proposer } from "./index.js";
import { isSameSubject } from "./test-result.js";
import { defaultTimeLimit } from "./time-limit.js";
import { counted, headingOf, listed } from "./wording.js";

export interface SensitivityOptions extends DiagnoseOptions {
  /** The coefficients to follow. By default, the six that move most. */
  terms?: string[];
  /** Of the intervals; 0.95 by default. */
  level?: number;
  /** What `diagnose()` gave, so that it is not run again. */
  diagnosis?: Diagnosis;
}

/** One model on the path. */
export interface SensitivityStep<Options = ModelOptions> {
  options: Options;
  command: string;
  /** The options that differ from the step before. Empty for the first. */
  change: string;
  /** How far AIC falls from the step before, where the two compare. */
  gain?: number;
  /** The headings of the flags of the step before that have gone, and of this model's own flags. */
  mended: string[];
  left: string[];
}

export interface Sensitivity<Options = ModelOptions> {
  /** A sentence or two on the whole. */
  verdict: string;
  /** The user's own model, then each fix in turn. */
  steps: SensitivityStep<Options>[];
  /** The chosen coefficients, each with an estimate for each step. */
  terms: TermAcrossModels[];
  level: number;
  notes: string[];
}

const SPECS: OptionSpec[] = [
  ...DIAGNOSE_OPTIONS,
  LEVEL_OPTION,
  { name: "terms", type: "text", list: "only", help: "the coefficients to follow" },
  { name: "diagnosis", type: "table", help: "what diagnose() gave" },
];

/** A longer path would be a search for a model, which the data can hardly support. */
const MOST_FIXES = 10;
/** As many as a forest plot shows well. */
const SHOWN_TERMS = 6;
/** Each step's diagnosis gets this many times the usual time, since the user has asked for the fixes to be fitted. */
const PATIENCE = 15;

const flagsOf = ({ findings }: Diagnosis): Finding[] => findings.filter(({ flagged }) => flagged);
const keyOf = (options: object): string =>
  JSON.stringify(
    Object.entries(options)
      .filter(([, value]) => value !== undefined)
      .sort(),
  );

function changeBetween(before: ModelOptions, after: ModelOptions): string {
  const [old, next] = [before, after].map((options) => new Map(Object.entries(options)));
  const spell = (value: unknown) => (value === undefined ? "none" : [value].flat().join("; "));
  return [...new Set([...old.keys(), ...next.keys()])]
    .filter((name) => spell(old.get(name)) !== spell(next.get(name)))
    .map((name) => `${name}: ${spell(next.get(name))}`)
    .join(", ");
}

/** The first fix that was fitted and is new. Robust errors change no likelihood and mend nothing, so they come last. */
function nextFix(diagnosis: Diagnosis, visited: Set<string>): Finding | undefined {
  const open = flagsOf(diagnosis).filter(({ fix, tried }) => fix && tried && !visited.has(keyOf(fix)));
  return open.find(({ gain }) => gain === undefined || gain > 1e-3) ?? open[0];
}

/** The furthest that any later model takes a term, in the first model's standard errors or as a ratio of them. */
function reach({ estimates: [first, ...later] }: TermAcrossModels): number {
  const distance = (other?: TermEstimate) =>
    first && other ? Math.abs(other.estimate - first.estimate) / first.se + Math.abs(Math.log(other.se / first.se)) : 0;
  return Math.max(0, ...later.map(distance));
}

function chooseTerms(all: TermAcrossModels[], names?: string[]): TermAcrossModels[] {
  if (!names) {
    const furthest = all.toSorted((a, b) => reach(b) - reach(a)).slice(0, SHOWN_TERMS);
    return all.filter((term) => furthest.includes(term));
  }
  return names.flatMap((name) => {
    const found = all.filter(({ term }) => term === name);
    if (found.length > 0) return found;
    throw new InputError(
      `The model has no coefficient "${name}" to follow. It has ${listed(
        all.map(({ term }) => term),
        12,
      )}.`,
    );
  });
}

function verdictOf(steps: SensitivityStep[], terms: TermAcrossModels[]): string {
  const { left } = steps[steps.length - 1];
  if (steps.length === 1)
    return left.length ? "No fix that was fitted helps." : "No check flags this model, so there is no fix to follow.";
  const fixes = steps.length === 2 ? "1 fix" : `${steps.length - 1} fixes`;
  const path = `After ${fixes}, ${left.length ? counted(left.length, "flag") : "no flag"} ${left.length > 1 ? "are" : "is"} left.`;
  const changes = terms
    .toSorted((a, b) => reach(b) - reach(a))
    .flatMap((term) => {
      const [first, last] = [term.estimates[0], term.estimates.findLast(Boolean)];
      if (!first || !last || !isNotableChange(first, last)) return [];
      const [from, to] = [first, last].map(
        ({ estimate, se }) => `${toPrecisionOf(estimate, se)} (SE ${toPrecisionOf(se, se)})`,
      );
      return [{ name: term.term, text: `${describeTerm(term)} goes from ${from} to ${to}` }];
    });
  if (changes.length === 0) return `${path} The last model gives much the same answers as yours.`;
  const others = [...new Set(changes.map(({ name }) => name))].slice(1);
  const more = others.length ? ` The answer for ${listed(others)} changes too.` : "";
  return `${path} From your model to the last, ${changes[0].text}.${more}`;
}

/** Follows the fixes of a model until none helps, and compares the chosen coefficients along the way. */
export async function sensitivity(fit: Fit, options: SensitivityOptions = {}): Promise<Sensitivity> {
  checkAgainst(SPECS, options);
  requireMaximum(fit, "Sensitivity analyses");
  const { terms: names, level: wanted, diagnosis: known, ...rest } = options;
  if (known && !Array.isArray(known.findings))
    throw new InputError("Option diagnosis takes what await model.diagnose() gives.");
  const level = checkLevel(wanted);
  // A misspelt name is refused before the long work.
  chooseTerms(new ModelComparison([fit]).terms(), names);
  const { signal, threads } = rest;
  const settings = { ...rest, timeLimit: rest.timeLimit ?? PATIENCE * defaultTimeLimit(fit.seconds) };
  const propose = proposer(fit, rest);
  const primary = await examine(fit);
  const stepOf = (own: ModelOptions, diagnosis: Diagnosis): SensitivityStep => {
    const { fix, command } = propose(own);
    return { options: fix, command, change: "", mended: [], left: flagsOf(diagnosis).map(headingOf) };
  };

  const isComplete = known && flagsOf(known).every(({ tried }) => tried !== false);
  let diagnosis = isComplete ? known : await diagnose(fit, settings, false);
  const fits = [fit];
  const steps = [stepOf(fit.design.coding.options, diagnosis)];
  const visited = new Set([keyOf(steps[0].options)]);
  for (let finding = nextFix(diagnosis, visited); finding?.fix && steps.length <= MOST_FIXES; ) {
    await checkpoint(rest, { task: "Following the fixes", done: steps.length - 1 });
    visited.add(keyOf(finding.fix));
    const next = (await primary.prepare(finding.fix).fit({ signal, threads })).fit;
    const before = flagsOf(diagnosis);
    diagnosis = await diagnose(next, settings, false);
    const mended = before.filter((flag, place) =>
      flag === finding ? !flag.remains : finding?.clears?.includes(place),
    );
    const stillFlagged = flagsOf(diagnosis);
    steps.push({
      ...stepOf(finding.fix, diagnosis),
      change: changeBetween(steps[steps.length - 1].options, finding.fix),
      ...(finding.gain !== undefined && { gain: finding.gain }),
      mended: mended.filter((flag) => !stillFlagged.some((other) => isSameSubject(flag, other))).map(headingOf),
    });
    fits.push(next);
    finding = nextFix(diagnosis, visited);
  }

  const terms = chooseTerms(new ModelComparison(fits).terms(level), names);
  const unchecked = diagnosis.notRun.map(headingOf);
  const notes = [
    steps.length > 1 &&
      "Your own model stays the primary one. The later ones were chosen by these data, so their intervals are somewhat too narrow.",
    terms.some(({ scale }) => scale === "marginal effect") &&
      "Where a fix changes a coefficient's scale or meaning, or how it reaches the mean, every model shows the term's average effect on the marginal mean.",
    nextFix(diagnosis, visited) && `The path was stopped after ${MOST_FIXES} fixes.`,
    flagsOf(diagnosis).some(({ tried }) => tried === false) &&
      "A fix of the last model could not be fitted in time. The option timeLimit gives each step longer.",
    steps.length > 1 && unchecked.length > 0 && `Not checked in the last model: ${unchecked.join("; ")}.`,
  ];
  return {
    verdict: verdictOf(steps, terms),
    steps,
    terms,
    level,
    notes: notes.filter((note) => typeof note === "string"),
  };
}
