// Covariance matrices, shown as standard deviations and correlations.
import { errorMatrices } from "../../covariance/fitted.js";
import { hasRandomEffects } from "../../model/effects.js";
import { covarianceTerm, type Parameter } from "../../model/parameter-table.js";
import type { ResponseModel } from "../../model/parameters.js";
import { estimateColumns, mapEstimate, numberColumn, textColumn } from "./columns.js";
import { formatFixed, formatNumber } from "./numbers.js";
import { filledTable, type TextTable } from "./text.js";

interface Effect {
  group: string;
  term: string;
  variance: Parameter;
  /** With each effect before it in its group, where they may correlate. */
  correlations: (number | undefined)[];
}

function effectsOf(group: string, rows: Parameter[]): Effect[] {
  const variances = rows.filter(({ term }) => term.startsWith("var("));
  const names = variances.map(({ term }) => term.slice("var(".length, -1));
  return variances.map((variance, a) => ({
    group: a === 0 ? group : "",
    term: names[a],
    variance,
    correlations: variances.slice(0, a).map((other, b) => {
      const covariance = rows.find(({ term }) => term === covarianceTerm(names, a, b));
      return covariance && covariance.estimate / Math.sqrt(variance.estimate * other.estimate);
    }),
  }));
}

/** D as standard deviations and correlations, and a mixture's weights and means. */
export function randomEffectsTables(parameters: Parameter[], level: number): TextTable[] {
  const rows = parameters.filter(({ component }) => component === "random");
  const effects = [...new Set(rows.map(({ group = "" }) => group))].flatMap((name) =>
    effectsOf(
      name,
      rows.filter(({ group }) => group === name),
    ),
  );
  const widest = Math.max(0, ...effects.map(({ correlations }) => correlations.length));
  const mixture = parameters.filter(({ component }) => component === "mixture");
  const covariance = filledTable(mixture.length > 0 ? "Random effects, within each component" : "Random effects", [
    textColumn("group", effects, ({ group }) => group),
    textColumn("term", effects, ({ term }) => term),
    numberColumn("variance", effects, ({ variance }) => formatNumber(variance.estimate)),
    ...estimateColumns(
      effects.map(({ variance }) => mapEstimate(variance, Math.sqrt)),
      level,
      "SD",
    ),
    ...Array.from({ length: widest }, (_, b) =>
      numberColumn(b === 0 ? "corr" : "", effects, ({ correlations }) => formatFixed(correlations[b], 2)),
    ),
  ]);
  const components = [textColumn("term", mixture, ({ term }) => term), ...estimateColumns(mixture, level)];
  return [...covariance, ...filledTable("Components of the mixture", components)];
}

/** The fitted SD at each visit, and its correlations with the earlier visits. There is a table for each arm. */
export function errorMatrixTables({ coding, parameters }: ResponseModel): TextTable[] {
  const { label = "" } = coding.serial?.position ?? {};
  return errorMatrices(coding, parameters).flatMap(({ arm, visits, sds, correlations }) => {
    const places = [...visits.keys()];
    const withEarlier = places
      .slice(0, -1)
      .map((earlier) =>
        numberColumn(visits[earlier], places, (later) =>
          later > earlier ? correlations[later][earlier].toFixed(2) : "",
        ),
      );
    return filledTable(
      `Errors of ${coding.response.label}: ${sds ? "SDs and " : ""}correlations${arm ? `, for ${arm}` : ""}`,
      [
        textColumn(label, visits, String),
        numberColumn("SD", places, (place) => formatNumber(sds?.[place])),
        ...withEarlier,
      ],
      hasRandomEffects(coding) ? "The random effects add to these." : undefined,
    );
  });
}
