import type { Diagnosis, Finding } from "../../checks/diagnosis.js";
import { counted } from "../../checks/wording.js";
import type { Statistics } from "../../fit/statistics.js";
import type { Flag, Panel, Report } from "../content.js";
import { numberColumn, textColumn } from "../terminal/columns.js";
import { formatP, stateP } from "../terminal/numbers.js";
import type { TextTable } from "../terminal/text.js";

function subjectOf({ term, group, marker, cause }: Finding): string {
  const parts = [
    term === "fitted" ? "fitted value" : term,
    group && `by ${group}`,
    marker && `marker ${marker}`,
    cause && `cause ${cause}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function flagOf(finding: Finding, place: number, picture?: Panel): Flag {
  const { check, target, adjustedP, effect, message, advice, command, clears = [], clearedBy } = finding;
  const others = clears.map((other) => other + 1);
  const paragraphs = [
    message,
    clearedBy === undefined ? advice : `The fix for finding ${clearedBy + 1} clears this too.`,
    others.length > 0 && `Its fix also clears ${others.length > 1 ? "findings" : "finding"} ${others.join(", ")}.`,
  ];
  return {
    place,
    title: [finding.title, subjectOf(finding)].filter(Boolean).join(": "),
    facts: [check, `${target} target`, `adjusted ${stateP(adjustedP)}`],
    paragraphs: paragraphs.filter((paragraph) => typeof paragraph === "string"),
    command: clearedBy === undefined ? command : undefined,
    picture: picture?.id,
    minor: clearedBy !== undefined || effect?.negligible === true,
  };
}

function checksTable(findings: Finding[]): TextTable {
  return {
    title: counted(findings.length, "check"),
    columns: [
      textColumn("check", findings, ({ check }) => check),
      textColumn("of", findings, subjectOf),
      textColumn("target", findings, ({ target }) => target),
      numberColumn("p", findings, ({ p }) => formatP(p)),
      numberColumn("adjusted p", findings, ({ adjustedP }) => formatP(adjustedP)),
      textColumn("result", findings, ({ flagged }) => (flagged ? "flagged" : "not flagged")),
    ],
  };
}

/** What the report opens with. A fit that did not converge has no diagnosis. */
export function findingsOf(
  { notes }: Statistics,
  diagnosis?: Diagnosis,
  pictures?: Map<Finding, Panel | undefined>,
): Pick<Report, "verdict" | "flags" | "checks"> {
  if (!diagnosis) {
    const text = "Do not rely on the estimates below. No checks were run and no pictures were drawn.";
    return { verdict: { status: "failed", headline: "The fit did not converge", text, notes }, flags: [] };
  }
  const { findings } = diagnosis;
  const flags = findings.flatMap((finding, place) =>
    finding.flagged ? flagOf(finding, place, pictures?.get(finding)) : [],
  );
  const clear = findings.length > 0 ? "No check flags this model" : "No check could be run";
  return {
    verdict: {
      status: flags.length > 0 || findings.length === 0 ? "flagged" : "clear",
      headline: flags.length > 0 ? `${counted(flags.length, "finding")} to look into` : clear,
      text: diagnosis.verdict,
      notes: [...notes, ...diagnosis.notes],
    },
    flags,
    checks: findings.length > 0 ? checksTable(findings) : undefined,
  };
}
