import type { Diagnosis, Finding } from "../../checks/diagnosis.js";
import { changesNothing, counted, describeSubject, headingOf } from "../../checks/wording.js";
import type { Statistics } from "../../fit/statistics.js";
import type { Flag, Panel, Report } from "../content.js";
import { numberColumn, textColumn } from "../terminal/columns.js";
import { fixSentences, notRunSentences } from "../terminal/findings.js";
import { formatP, stateP } from "../terminal/numbers.js";
import type { TextTable } from "../terminal/text.js";

function flagOf(finding: Finding, place: number, picture?: Panel): Flag {
  const { check, target, adjustedP, message, command, clears = [], clearedBy } = finding;
  const others = clears.map((other) => other + 1);
  const paragraphs = [
    message,
    ...(clearedBy === undefined ? fixSentences(finding) : [`The fix for finding ${clearedBy + 1} clears this too.`]),
    others.length > 0 && `Its fix also clears ${others.length > 1 ? "findings" : "finding"} ${others.join(", ")}.`,
  ];
  return {
    place,
    title: headingOf(finding),
    facts: [check, `${target} target`, `adjusted ${stateP(adjustedP)}`],
    paragraphs: paragraphs.filter((paragraph) => typeof paragraph === "string"),
    command: clearedBy === undefined ? command : undefined,
    picture: picture?.id,
    minor: clearedBy !== undefined || changesNothing(finding),
  };
}

function checksTable({ findings, remarks }: Diagnosis): TextTable {
  return {
    note: remarks.join(" ") || undefined,
    title: counted(findings.length, "check"),
    columns: [
      textColumn("check", findings, ({ check }) => check),
      textColumn("of", findings, describeSubject),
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
  const { findings, simpler, notRun } = diagnosis;
  const simplification = simpler
    ? [[simpler.message, simpler.impact?.message, `Try: ${simpler.command}`].filter(Boolean).join(" ")]
    : [];
  const flags = findings.flatMap((finding, place) =>
    finding.flagged ? flagOf(finding, place, pictures?.get(finding)) : [],
  );
  const clear = findings.length > 0 ? "No check flags this model" : "No check could be run";
  return {
    verdict: {
      status: flags.length > 0 || findings.length === 0 ? "flagged" : "clear",
      headline: flags.length > 0 ? `${counted(flags.length, "finding")} to look into` : clear,
      text: diagnosis.verdict,
      notes: [...notes, ...simplification, ...diagnosis.notes, ...notRunSentences(notRun)],
    },
    flags,
    checks: findings.length > 0 ? checksTable(diagnosis) : undefined,
  };
}
