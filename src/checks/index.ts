import { checkpoint } from "../control.js";
import type { JointFit } from "../fit/joint/result.js";
import type { MixedFit } from "../fit/result.js";
import { commandLine } from "../options/command-line.js";
import { checkAgainst } from "../options/spec.js";
import { DIAGNOSE_OPTIONS, type DiagnoseOptions, type Diagnosis, type Finding } from "./diagnosis.js";
import { rankFlags } from "./fixes/ranking.js";
import { type FlaggedTest, tryFixes } from "./fixes/try-fixes.js";
import { examineMixed } from "./mixed.js";
import type { TestResult } from "./test-result.js";
import { counted, TITLES } from "./wording.js";

/** The chance of a false flag that the tests share. It is under 5% because their p values are approximate. */
const LEVEL = 0.04;

/** A wild row and a wild cluster are different faults, though one check reports both. */
const faultOf = ({ check, target }: TestResult): string => (check === "outliers" ? `${target} ${check}` : check);

/**
 * Each result's Bonferroni multiplier. A fault with k tests gets a share of the level in proportion to √k,
 * so that a long formula does not starve the faults that are tested once.
 */
function multipliers(results: TestResult[]): (result: TestResult) => number {
  const counts = new Map<string, number>();
  for (const fault of results.map(faultOf)) counts.set(fault, (counts.get(fault) ?? 0) + 1);
  const total = [...counts.values()].reduce((sum, count) => sum + Math.sqrt(count), 0);
  return (result) => total * Math.sqrt(counts.get(faultOf(result)) ?? 1);
}

function verdictOf(findings: Finding[]): string {
  const flagged = findings.filter((finding) => finding.flagged);
  if (findings.length === 0) return "No check could run.";
  if (flagged.length === 0) return `None of ${counted(findings.length, "check")} is flagged.`;
  const count = `${flagged.length} of ${counted(findings.length, "check")} ${flagged.length > 1 ? "are" : "is"} flagged`;
  if (flagged.every(({ effect }) => effect?.negligible)) return `${count}, but by too little to matter.`;
  const cleared = flagged[0].clears?.length ?? 0;
  const others = cleared === flagged.length - 1 ? (cleared > 1 ? "the others" : "the other") : `${cleared} more`;
  return cleared ? `${count}; the fix for the first also clears ${others}.` : `${count}.`;
}

/** Tests a fitted model for each kind of fault, fits the fixes of those flagged, and ranks them. */
export async function diagnose(fit: MixedFit | JointFit, options: DiagnoseOptions = {}): Promise<Diagnosis> {
  checkAgainst(DIAGNOSE_OPTIONS, options);
  const { file = "DATA.csv", commandOptions, ...control } = options;
  const examination = fit.kind === "mixed" ? await examineMixed(fit) : (await import("./joint.js")).examineJoint(fit);
  await checkpoint(control, { task: "Checking", done: 0 });
  // First, so that its arrays are gone before those that the results share are made.
  const { clusters, notes } = await examination.survey(control);
  const results = (await examination.runTests(control)).filter(({ p }) => p >= 0);
  results.sort((a, b) => b.strength - a.strength);
  const multiplier = multipliers(results);
  const isFlagged = (result: TestResult, p = result.p) => p * multiplier(result) < LEVEL;
  const flagged = results.filter((result) => isFlagged(result));
  const flags = rankFlags(await tryFixes(examination, flagged, isFlagged, control));

  const plain = (result: TestResult): Finding => {
    const { check, term, group, marker, cause, submodel, target, p } = result;
    const place = Object.entries({ term, group, marker, cause, submodel }).filter(([, value]) => value !== undefined);
    const adjustedP = Math.min(1, p * multiplier(result));
    const message =
      p > 0.05
        ? `No sign that ${result.claim}.`
        : `A hint that ${result.claim}, but no more than chance gives among ${results.length} checks.`;
    return { check, title: TITLES[check], ...Object.fromEntries(place), target, p, adjustedP, flagged: false, message };
  };
  const { events, episodes } = fit.kind === "joint" ? fit.design.source : {};
  const flaggedFinding = ({ result, explanation, fix, clears }: FlaggedTest, place: number): Finding => {
    const { advice, ...rest } = explanation;
    const finding: Finding = { ...plain(result), ...rest, flagged: true };
    if (finding.effect?.negligible) finding.message = `${finding.message.slice(0, -1)}; that is too small to matter.`;
    const by = flags.findIndex((flag) => flag.clears.includes(result));
    if (by >= 0 && by < place) finding.clearedBy = by;
    if (!fix) return { ...finding, advice };
    const given = fit.method === "given" && { parameters: undefined, randomEffects: undefined };
    finding.fix = { ...structuredClone(fix), ...given };
    // A table is no part of the options as JSON, but a fit needs it.
    if (events) Object.defineProperty(finding.fix, "events", { value: events });
    if (episodes) Object.defineProperty(finding.fix, "episodes", { value: episodes });
    finding.command = commandLine(fit.kind, file, { ...fix, events, episodes, ...commandOptions });
    finding.clears = [...flags.keys()].filter((other) => clears.includes(flags[other].result));
    return finding;
  };
  const findings = [...flags.map(flaggedFinding), ...results.filter((result) => !isFlagged(result)).map(plain)];
  if (!fit.converged) notes.unshift("The fit did not converge, so the checks may mislead.");
  return { findings, verdict: verdictOf(findings), notes, level: LEVEL, clusters };
}
