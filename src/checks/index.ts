import { checkpoint } from "../control.js";
import type { Fit } from "../inference/fits.js";
import { commandLine } from "../options/command-line.js";
import { checkAgainst } from "../options/spec.js";
import { assess, LEVEL } from "./assessment.js";
import {
  DIAGNOSE_OPTIONS,
  type DiagnoseOptions,
  type Diagnosis,
  type Finding,
  type Impact,
  type ModelOptions,
  type NotRun,
  type Proposal,
} from "./diagnosis.js";
import { examine } from "./examination.js";
import { impactOf } from "./fixes/impact.js";
import { rankFlags } from "./fixes/ranking.js";
import { simplerModel } from "./fixes/simpler.js";
import { type Trial, Trials } from "./fixes/trials.js";
import { type FlaggedTest, tryFixes } from "./fixes/try-fixes.js";
import { subjectOf, type TestResult } from "./test-result.js";
import { defaultTimeLimit, TimeLimit, unlessRefused } from "./time-limit.js";
import { changesNothing, counted, rounded, TITLES } from "./wording.js";

function verdictOf(findings: Finding[], notRun: NotRun[]): string {
  const flagged = findings.filter((finding) => finding.flagged);
  const checks = counted(findings.length, "check");
  const skipped = notRun.length > 0 ? ` ${notRun.length} more could not run.` : "";
  if (findings.length === 0) return "No check could run.";
  if (flagged.length === 0) return `None of ${checks} is flagged.${skipped}`;
  const count = `${flagged.length} of ${checks} ${flagged.length > 1 ? "are" : "is"} flagged`;
  if (flagged.every(changesNothing)) {
    const why = flagged.every(({ impact }) => impact) ? "no fix changes the answers" : "by too little to matter";
    return `${count}, but ${why}.${skipped}`;
  }
  const cleared = flagged[0].clears?.length ?? 0;
  const others = cleared === flagged.length - 1 ? (cleared > 1 ? "the others" : "the other") : `${cleared} more`;
  return `${count}${cleared ? `; the fix for the first also clears ${others}` : ""}.${skipped}`;
}

/** Writes out other models for the user to fit. Each fitted one is compared with `fit` once. */
export function proposer(fit: Fit, { file = "DATA.csv", commandOptions }: DiagnoseOptions) {
  const { events, episodes } = fit.kind === "joint" ? fit.design.source : {};
  const given = fit.method === "given" && { parameters: undefined, randomEffects: undefined };
  const impacts = new Map<Trial, Impact | undefined>();
  return (options: ModelOptions, trial?: Trial): Proposal => {
    const fix = { ...structuredClone(options), ...given };
    // A table is no part of the options as JSON, but a fit needs it.
    if (events) Object.defineProperty(fix, "events", { value: events });
    if (episodes) Object.defineProperty(fix, "episodes", { value: episodes });
    const command = commandLine(fit.kind, file, { ...options, events, episodes, ...commandOptions, ...given });
    if (!trial) return { fix, command, tried: false };
    if (!impacts.has(trial)) impacts.set(trial, impactOf(fit, trial.examination.fit));
    const impact = impacts.get(trial);
    return {
      fix,
      command,
      tried: true,
      ...(Number.isFinite(trial.gain) && { gain: trial.gain }),
      ...(impact && { impact }),
    };
  };
}

function describeSimpler({ gain, examination }: Trial): string {
  const singular = examination.fit.singular.length > 0 ? "" : " and is not singular";
  return `The fit is singular. A model with fewer parameters for the random effects fits as well${singular}: its AIC is lower by ${rounded(gain)}.`;
}

/**
 * Tests a fitted model for each kind of fault, fits the fixes of those that are flagged, and ranks them.
 * Unless `isRationed` is false, a large model tries few fixes.
 */
export async function diagnose(fit: Fit, options: DiagnoseOptions = {}, isRationed = true): Promise<Diagnosis> {
  checkAgainst(DIAGNOSE_OPTIONS, options);
  const { signal, onProgress, threads, timeLimit = defaultTimeLimit(fit.seconds) } = options;
  const limit = new TimeLimit(timeLimit, { signal, onProgress, threads });
  const examination = await examine(fit);
  await checkpoint(limit.control, { task: "Checking", done: 0 });
  const { results, adjusted, flagged, notRun } = await limit.withGrace(() => assess(examination, limit));
  const trials = new Trials(examination, limit, isRationed);
  const flags = rankFlags(await tryFixes(trials, flagged));
  const simpler = await simplerModel(trials);
  const { clusters, notes, remarks } = (await unlessRefused(() => examination.survey(limit))) ?? {
    clusters: [],
    notes: ["The effects of some cluster could not be found, so shrinkage and influence are unknown."],
    remarks: [],
  };
  const propose = proposer(fit, options);

  const plainFinding = (result: TestResult): Finding => {
    const { check, target, p, claim } = result;
    const message =
      p > 0.05
        ? `No sign that ${claim}.`
        : `A hint that ${claim}, but no more than chance gives among ${results.length} checks.`;
    const adjustedP = adjusted.get(result) ?? 1;
    return { ...subjectOf(result), title: TITLES[check], target, p, adjustedP, flagged: false, message };
  };
  const flaggedFinding = (
    { result, explanation, fix, trial, remains, clears }: FlaggedTest,
    place: number,
  ): Finding => {
    const { advice, ...described } = explanation;
    const finding: Finding = { ...plainFinding(result), ...described, flagged: true, ...(fix && propose(fix, trial)) };
    if (finding.effect?.negligible && changesNothing(finding))
      finding.message = `${finding.message.slice(0, -1)}; that is too small to matter.`;
    const by = flags.findIndex((flag) => flag.clears.includes(result));
    if (by >= 0 && by < place) finding.clearedBy = by;
    if (fix) finding.clears = [...flags.keys()].filter((other) => clears.includes(flags[other].result));
    if (remains) finding.remains = remains;
    return fix ? finding : { ...finding, advice };
  };
  const findings = [
    ...flags.map(flaggedFinding),
    ...results.filter((each) => !flagged.includes(each)).map(plainFinding),
  ];
  if (limit.wasReached)
    notes.unshift(
      `The diagnosis left some work undone to keep within ${rounded(timeLimit)} s. The option timeLimit gives it longer.`,
    );
  if (!fit.converged) notes.unshift("The fit did not converge, so the checks may mislead.");
  return {
    findings,
    verdict: verdictOf(findings, notRun),
    notRun,
    ...(simpler && { simpler: { ...propose(simpler.options, simpler), message: describeSimpler(simpler) } }),
    notes,
    remarks,
    level: LEVEL,
    clusters,
  };
}
