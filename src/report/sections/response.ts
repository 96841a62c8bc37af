import { variesWithin } from "../../checks/response/covariates.js";
import { counted } from "../../checks/wording.js";
import { largest } from "../../numeric/thinning.js";
import { type FittedResponse, type ReplicatedResponse, subjectGroup } from "../../residuals/replicates/response.js";
import type { ContentBlock, Panel } from "../content.js";
import { levelSharesPanel, thresholdsPanel } from "../panels/categories.js";
import type { PlottedColumns } from "../panels/covariates.js";
import { effectPanels } from "../panels/effects.js";
import { calibrationPanel, fittedMeans, meansPanels } from "../panels/means.js";
import { mixturePanels } from "../panels/mixture.js";
import { ownersOf } from "../panels/points.js";
import { againstCovariate, againstFitted, quantilePanel, spreadPanel, trendPanel } from "../panels/residuals.js";
import { rootogramPanel } from "../panels/rootogram.js";
import { familyOf, isCount, isGaussian, MARGINAL_SCALE, scalesOf, sequentialScale } from "../panels/scales.js";
import { trajectoriesPanel } from "../panels/trajectories.js";
import { pairsOf, variogramPanel } from "../panels/variogram.js";
import { numberColumn, textColumn } from "../terminal/columns.js";
import { brief, formatFixed, formatNumber } from "../terminal/numbers.js";
import type { TextTable } from "../terminal/text.js";

const LISTED_ROWS = 8;

export const panelsBlock = (panels: Panel[]): ContentBlock[] => (panels.length > 0 ? [{ kind: "panels", panels }] : []);

/** Observed means against fitted ones, in the ways that suit the family. */
export function meansBlocks(study: ReplicatedResponse, { time, shown, factors }: PlottedColumns): ContentBlock[] {
  const split = factors.find(
    ({ name, axis: { levels = [] } }) => name !== time?.name && (levels.length === 2 || levels.length === 3),
  );
  const [first, ...others] = shown;
  const isSplit = time !== undefined || (first !== undefined && !first.axis.levels && others.length === 0);
  const otherFactors = factors.filter((factor) => !shown.some(({ name }) => name === factor.name));
  const along = isSplit && split ? [] : [...others, ...otherFactors].slice(0, 2);
  const subjects = study.design.groups[subjectGroup(study.design)];
  const path = time ?? (isSplit && variesWithin(first.values, subjects) ? first : undefined);
  const targets = isGaussian(study) ? [] : fittedMeans(study).map(({ tone }) => tone);
  return panelsBlock([
    ...(first ? meansPanels(study, first, isSplit ? split : undefined) : []),
    ...along.flatMap((covariate) => meansPanels(study, covariate)),
    ...(familyOf(study).categorical
      ? [
          levelSharesPanel(study),
          ...[...shown, ...otherFactors].slice(0, 3).map((each) => thresholdsPanel(study, each)),
        ]
      : []),
    ...targets.map((target) => calibrationPanel(study, target)),
    ...(isCount(study) ? [rootogramPanel(study)] : []),
    ...(path ? [trajectoriesPanel(study, path)] : []),
  ]);
}

/** The same residual plots on each scale, of which the reader sees one. */
export function residualBlocks(
  study: ReplicatedResponse,
  { time, shown }: PlottedColumns,
  joint: boolean,
): ContentBlock[] {
  const [conditional, marginal] = [againstFitted(study, "conditional"), againstFitted(study, "marginal")];
  const covariates = shown.map(againstCovariate);
  const pairs = time && pairsOf(study, time);
  const choices = scalesOf(study, joint).map((scale) => {
    // A sequential residual is independent of the marginal mean, but not of a b̂ that has seen the row.
    const fitted = scale.key === "sequential" ? marginal : conditional;
    const spreads = familyOf(study).trials || familyOf(study).categorical ? [] : [fitted, ...(time ? covariates : [])];
    const panels = [
      ...[fitted, ...covariates].map((against) => trendPanel(study, scale, against)),
      quantilePanel(study, scale),
      ...spreads.map((against) => spreadPanel(study, scale, against)),
      ...(pairs ? [variogramPanel(study, scale, pairs)] : []),
    ];
    return { label: scale.label, text: scale.text, panels };
  });
  return [{ kind: "switch", id: `${study.id}-scale`, label: "Scale of the residuals", choices }];
}

/** A joint model's residuals over time: those that dropout bends, beside those that it does not. */
export function dropoutPanels(study: ReplicatedResponse, { time }: PlottedColumns): Panel[] {
  if (!time) return [];
  const against = againstCovariate(time);
  const [marginal, sequential] = [MARGINAL_SCALE, sequentialScale(study, true)].map((scale) =>
    trendPanel(study, scale, against),
  );
  const of = `${study.design.coding.response.label} against ${against.name}`;
  return [
    {
      ...marginal,
      title: `Marginal residuals of ${of}`,
      caption: "Dropout bends these even when the model is right. The band bends too: judge by it, and not by zero.",
    },
    {
      ...sequential,
      id: `${sequential.id}-dropout`,
      title: `Sequential residuals of ${of}`,
      caption: "These allow for being event-free, so dropout does not bend them.",
    },
  ];
}

export const allEffectPanels = (study: ReplicatedResponse): Panel[] => [
  ...mixturePanels(study),
  ...study.design.groups.flatMap((_, group) => effectPanels(study, group)),
];

/** From all the rows, pictured or not. */
export function largestResiduals({ design, observed: { y, columns }, effectsSource }: FittedResponse): TextTable {
  const residuals = columns.std_conditional;
  const places = largest(y.length, LISTED_ROWS, (place) => Math.abs(residuals[place]));
  const { group, clusters, rows = [] } = ownersOf(design, places);
  return {
    title: `The largest conditional residuals of ${design.coding.response.label}`,
    columns: [
      textColumn(group, clusters, String),
      numberColumn("row", rows, String),
      numberColumn(
        "observed",
        places,
        (place) => ["≤ ", "", "≥ "][1 + (design.censoring?.[place] ?? 0)] + brief(y[place]),
      ),
      numberColumn("fitted (conditional)", places, (place) => formatNumber(columns.fitted_conditional[place])),
      numberColumn("standardized", places, (place) => formatFixed(residuals[place], 2)),
    ],
    note: `Of ${counted(y.length, "row")}, some must be the largest: being listed is no fault. Each is over its row’s fitted conditional SD; b̂: ${effectsSource}.`,
  };
}
