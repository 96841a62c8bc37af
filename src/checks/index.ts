import { checkpoint } from "../control.js";
import type { JointFit } from "../fit/joint/result.js";
import type { MixedFit } from "../fit/mixed.js";
import { commandLine } from "../options/command-line.js";
import { checkAgainst } from "../options/spec.js";
import { DIAGNOSE_OPTIONS, type DiagnoseOptions, type Diagnosis, type Finding } from "./diagnosis.js";
import { type Flag, mend } from "./mending.js";
import { examineMixed } from "./mixed.js";
import type { Probe } from "./probe.js";
import { rank } from "./ranking.js";
import { counted, TITLES } from "./wording.js";

/** The chance of a false flag that the tests share. It is under 5% because their p values are approximate. */
const LEVEL = 0.04;

/** A wild row and a wild cluster are different faults, though one check reports both. */
const faultOf = ({ check, target }: Probe): string => (check === "outliers" ? `${target} ${check}` : check);

/**
 * Each probe's Bonferroni multiplier. A fault with k tests gets a share of the level in proportion to √k,
 * so that a long formula does not starve the faults that are tested once.
 */
function multipliers(probes: Probe[]): (probe: Probe) => number {
  const counts = new Map<string, number>();
  for (const fault of probes.map(faultOf)) counts.set(fault, (counts.get(fault) ?? 0) + 1);
  const total = [...counts.values()].reduce((sum, count) => sum + Math.sqrt(count), 0);
  return (probe) => total * Math.sqrt(counts.get(faultOf(probe)) ?? 1);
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
  // First, so that its arrays are gone before those that the probes share are made.
  const { clusters, notes } = await examination.survey(control);
  const probes = (await examination.probe(control)).filter(({ p }) => p >= 0);
  probes.sort((a, b) => b.strength - a.strength);
  const multiplier = multipliers(probes);
  const isFlagged = (probe: Probe, p = probe.p) => p * multiplier(probe) < LEVEL;
  const flagged = probes.filter((probe) => isFlagged(probe));
  const flags = rank(await mend(examination, flagged, isFlagged, control));

  const plain = (probe: Probe): Finding => {
    const { check, term, group, marker, cause, submodel, target, p } = probe;
    const place = Object.entries({ term, group, marker, cause, submodel }).filter(([, value]) => value !== undefined);
    const adjustedP = Math.min(1, p * multiplier(probe));
    const message =
      p > 0.05
        ? `No sign that ${probe.claim}.`
        : `A hint that ${probe.claim}, but no more than chance gives among ${probes.length} checks.`;
    return { check, title: TITLES[check], ...Object.fromEntries(place), target, p, adjustedP, flagged: false, message };
  };
  const events = fit.kind === "joint" ? fit.design.source.events : undefined;
  const flaggedFinding = ({ probe, explanation, fix, clears }: Flag, place: number): Finding => {
    const { advice, ...rest } = explanation;
    const finding: Finding = { ...plain(probe), ...rest, flagged: true };
    if (finding.effect?.negligible) finding.message = `${finding.message.slice(0, -1)}; that is too small to matter.`;
    const by = flags.findIndex((flag) => flag.clears.includes(probe));
    if (by >= 0 && by < place) finding.clearedBy = by;
    if (!fix) return { ...finding, advice };
    const given = fit.method === "given" && { parameters: undefined, randomEffects: undefined };
    finding.fix = { ...structuredClone(fix), ...given };
    // A table is no part of the options as JSON, but a fit needs it.
    if (events) Object.defineProperty(finding.fix, "events", { value: events });
    finding.command = commandLine(fit.kind, file, { ...fix, events, ...commandOptions });
    finding.clears = [...flags.keys()].filter((other) => clears.includes(flags[other].probe));
    return finding;
  };
  const findings = [...flags.map(flaggedFinding), ...probes.filter((probe) => !isFlagged(probe)).map(plain)];
  if (!fit.converged) notes.unshift("The fit did not converge, so the checks may mislead.");
  return { findings, verdict: verdictOf(findings), notes, level: LEVEL, clusters };
}
