import type { Diagnosis, Finding } from "../../checks/diagnosis.js";
import { stateP } from "./numbers.js";
import { bullets, wrap } from "./text.js";

const INDENT = "     ";

function findingLines(finding: Finding, at: number): string[] {
  const { title, target, adjustedP, message, command, advice, clearedBy } = finding;
  const lines = [
    `  ${`${at + 1}.`.padEnd(3)}${title} (${target}; adjusted ${stateP(adjustedP)})`,
    ...wrap(message, INDENT),
  ];
  if (clearedBy !== undefined) return [...lines, `${INDENT}The fix for finding ${clearedBy + 1} clears this too.`];
  // A command stays on one line, to be copied.
  return [...lines, ...(advice ? wrap(advice, INDENT) : []), ...(command ? [`${INDENT}Try: ${command}`] : [])];
}

/** The verdict, then the flagged findings with their fixes. */
export function findingsSection({ verdict, findings, notes }: Diagnosis): string[] {
  return [
    "Findings",
    ...wrap(verdict, "  "),
    ...findings.filter(({ flagged }) => flagged).flatMap(findingLines),
    ...bullets(notes),
  ];
}
