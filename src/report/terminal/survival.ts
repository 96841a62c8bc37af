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

/** The headings and note of the two tables, which the terminal and the files of tables share. */
export function survivalCaptions({ by = "", at = {}, subjects, notes }: AverageSurvival) {
  const held = Object.entries(at).flatMap(([name, value]) => (name === by ? [] : `${name} = ${value}`));
  const meaning = `Averaged over the random effects and over the covariates of ${counted(subjects, "subject")}${by && `, each given every ${by} in turn`}. The intervals are for the population, not for one subject.`;
  return {
    estimates: {
      title: `Population-averaged survival${held.length ? `, at ${held.join(", ")}` : ""}`,
      note: [meaning, ...notes].join(" "),
    },
    differences: { title: "Differences in population-averaged survival" },
  };
}

/** The population's survival under each arm, and the differences between the arms. */
export function averageSurvivalTables(survival: AverageSurvival): TextTable[] {
  const { by = "", level, estimates, differences } = survival;
  const captions = survivalCaptions(survival);
  const leading = (rows: SurvivalEstimate[]) => [
    textColumn("measure", rows, measureName),
    numberColumn("time", rows, ({ time }) => brief(time)),
  ];
  return [
    ...filledTable(
      captions.estimates.title,
      [...leading(estimates), textColumn(by, estimates, ({ arm }) => arm), ...estimateColumns(estimates, level)],
      captions.estimates.note,
    ),
    ...filledTable(captions.differences.title, [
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
