import { counted } from "../../checks/wording.js";
import type { AssociationSd } from "../../fit/joint/association-sds.js";
import type { Parameter } from "../../model/parameter-table.js";
import type { AverageSurvival, SurvivalEstimate } from "../../prognosis/average-survival.js";
import { hazardTerm } from "../names.js";
import { estimateColumns, mapEstimate, numberColumn, ownerColumns, textColumn } from "./columns.js";
import { brief, formatP } from "./numbers.js";
import { filledTable, type TextTable } from "./text.js";

export const measureName = ({ measure, cause }: Pick<SurvivalEstimate, "measure" | "cause">): string =>
  cause === undefined ? measure : `${measure} of ${cause}`;

/** The population's survival under each arm, and the differences between the arms. */
export function averageSurvivalTables({
  by = "",
  at = {},
  subjects,
  level,
  estimates,
  differences,
  notes,
}: AverageSurvival): TextTable[] {
  const held = Object.entries(at).flatMap(([name, value]) => (name === by ? [] : `${name} = ${value}`));
  const leading = (rows: SurvivalEstimate[]) => [
    textColumn("measure", rows, measureName),
    numberColumn("time", rows, ({ time }) => brief(time)),
  ];
  const meaning = `Averaged over the random effects and over the covariates of ${counted(subjects, "subject")}${by && `, each given every ${by} in turn`}. The intervals are for the population, not for one subject.`;
  return [
    ...filledTable(
      `Population-averaged survival${held.length ? `, at ${held.join(", ")}` : ""}`,
      [...leading(estimates), textColumn(by, estimates, ({ arm }) => arm), ...estimateColumns(estimates, level)],
      [meaning, ...notes].join(" "),
    ),
    ...filledTable("Differences in population-averaged survival", [
      ...leading(differences),
      textColumn(by, differences, ({ arm, reference }) => `${arm} − ${reference}`),
      ...estimateColumns(differences, level, "difference"),
      numberColumn("p", differences, ({ p }) => formatP(p)),
    ]),
  ];
}

/** The associations' hazard ratios for one SD, which unlike those for one unit do not depend on the unit of time. */
export function sdRatioTables(
  parameters: Parameter[],
  sds: AssociationSd[],
  level: number,
  markers: string[],
): TextTable[] {
  const rows = parameters.flatMap((row) => {
    const spread =
      row.component === "association" && sds.find(({ term, marker }) => term === row.term && marker === row.marker);
    return spread
      ? {
          cause: row.cause,
          term: hazardTerm(row, markers),
          sd: spread.sd,
          ...mapEstimate(row, (value) => Math.exp(value * spread.sd)),
        }
      : [];
  });
  const time = sds.find((spread) => spread.time !== undefined)?.time;
  return filledTable(
    "Hazard ratios, for one SD more",
    [
      ...ownerColumns(rows, markers),
      textColumn("term", rows, ({ term }) => term),
      numberColumn("SD", rows, ({ sd }) => brief(sd)),
      ...estimateColumns(rows, level, "ratio"),
    ],
    `The SD is that between subjects${time === undefined ? "" : `, at the median event time, ${brief(time)}`}.`,
  );
}
