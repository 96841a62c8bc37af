import type { Diagnosis, Finding, NotRun } from "../../checks/diagnosis.js";
import { changesNothing, describeSubject, headingOf, listed } from "../../checks/wording.js";
import { stateP } from "./numbers.js";
import { bullets, wrap } from "./text.js";

const INDENT = "     ";

/** What is known of a finding's fix, or what to do without one. */
export function fixSentences({ fix, tried, remains, gain = 0, impact, advice }: Finding): string[] {
  if (!fix) return advice ? [advice] : [];
  if (!tried) return ["This fix was not fitted, so it may not clear the flag."];
  const partly =
    fix.se === "robust" && Math.abs(gain) < 1
      ? "No model that can be fitted mends this. Robust standard errors allow for it, and the flag stays."
      : `The fix lowers AIC by ${Math.round(gain)}, but ${remains === "flagged" ? "does not clear this flag" : "this check could not be run on it"}.`;
  return [remains && partly, impact?.message].filter((sentence) => typeof sentence === "string");
}

/** One sentence for each reason why checks did not run. */
export function notRunSentences(notRun: NotRun[]): string[] {
  return [...new Set(notRun.map(({ reason }) => reason))].map((reason) => {
    const names = notRun
      .filter((each) => each.reason === reason)
      .map((each) => `${each.check}${describeSubject(each) && ` (${describeSubject(each)})`}`);
    return `Not checked, because ${reason}: ${listed(names, 8)}.`;
  });
}

/** The numbered findings whose fixes change no answer, in one sentence. */
function foldedSentence(findings: Finding[]): string[] {
  const folded = findings.flatMap((finding, at) =>
    isFolded(finding, findings) ? `${at + 1}. ${headingOf(finding)}` : [],
  );
  return folded.length > 0 ? [`Flagged, but changing no answer: ${folded.join("; ")}.`] : [];
}

/** A finding is folded if it changes nothing. Outliers are always named, since they may be errors in the data. */
function isFolded(finding: Finding, findings: Finding[]): boolean {
  const { flagged, check, clearedBy } = finding;
  return flagged && check !== "outliers" && changesNothing(clearedBy === undefined ? finding : findings[clearedBy]);
}

function findingLines(finding: Finding, at: number, findings: Finding[]): string[] {
  const { title, target, adjustedP, message, command, clearedBy } = finding;
  const lines = [
    `  ${`${at + 1}.`.padEnd(3)}${title} (${target}; adjusted ${stateP(adjustedP)})`,
    ...wrap(message, INDENT),
  ];
  if (clearedBy !== undefined && !isFolded(findings[clearedBy], findings))
    return [...lines, `${INDENT}The fix for finding ${clearedBy + 1} clears this too.`];
  const said = fixSentences(finding).flatMap((sentence) => wrap(sentence, INDENT));
  // A command stays on one line, to be copied.
  return [...lines, ...(command ? [`${INDENT}Try: ${command}`] : []), ...said];
}

/** The verdict, then the flagged findings with their fixes. */
export function findingsSection({ verdict, findings, notRun, simpler, notes }: Diagnosis): string[] {
  return [
    "Findings",
    ...wrap(verdict, "  "),
    ...findings.flatMap((finding, at) =>
      finding.flagged && !isFolded(finding, findings) ? findingLines(finding, at, findings) : [],
    ),
    ...bullets(foldedSentence(findings)),
    ...(simpler
      ? [...bullets([`${simpler.message} ${simpler.impact?.message ?? ""}`.trim()]), `    Try: ${simpler.command}`]
      : []),
    ...bullets([...notes, ...notRunSentences(notRun)]),
  ];
}
