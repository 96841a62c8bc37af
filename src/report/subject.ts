import { counted } from "../checks/wording.js";
import { InputError } from "../errors.js";
import type { JointFit } from "../fit/joint/result.js";
import type { Fit } from "../inference/fits.js";
import { hasRandomEffects } from "../model/effects.js";
import { pick } from "../numeric/thinning.js";
import { jointResponses } from "../residuals/replicates/joint.js";
import { mixedResponse } from "../residuals/replicates/mixed.js";
import type { FittedResponse } from "../residuals/replicates/response.js";
import { formatDate } from "../table/dates.js";
import type { ContentBlock, Panel } from "./content.js";
import { panelId } from "./content.js";
import { exact } from "./names.js";
import { type PlottedColumn, plottedColumns } from "./panels/covariates.js";
import { meansConvention } from "./panels/means.js";
import { outlookPanel, riskHistoryPanel, risksAtVisits, usualSpan } from "./panels/risk.js";
import { familyOf } from "./panels/scales.js";
import { ABOUT_THE_GAP, trajectoryChart } from "./panels/trajectories.js";
import { riskTable } from "./risk-table.js";
import { numberColumn, textColumn } from "./terminal/columns.js";
import { formatFixed, formatNumber } from "./terminal/numbers.js";
import type { TerminalColumn, TextTable } from "./terminal/text.js";

const LISTED_ROWS = 200;
/** Enough for any measurement as it was recorded, and still short for one that the formula transforms. */
const OBSERVED_DIGITS = 7;

function covariateColumn({ axis: { label, levels, scale }, values }: PlottedColumn, places: number[]): TerminalColumn {
  if (levels) return textColumn(label, places, (place) => levels[values[place]]);
  return numberColumn(label, places, (place) => (scale === "date" ? formatDate : exact)(values[place]));
}

/** A level goes by its name, and a censored value shows on which side of its limit it lies. */
function observedColumn(response: FittedResponse, places: number[]): TerminalColumn {
  const { coding, censoring, y } = response.design;
  const { levels } = coding.response;
  // Ordered levels count from 1, and the two levels of a binary response from 0.
  const first = familyOf(response).categorical ? 1 : 0;
  if (levels) return textColumn("observed", places, (place) => levels[y[place] - first]);
  const side = (place: number) => ["≤ ", "", "≥ "][1 + (censoring?.[place] ?? 0)];
  return numberColumn("observed", places, (place) => side(place) + Number(y[place].toPrecision(OBSERVED_DIGITS)));
}

function visitsOf(response: FittedResponse, group: number, level: number): { panel: Panel; table: TextTable }[] {
  const { design, observed } = response;
  const { index } = design.groups[group];
  const places: number[] = [];
  for (let i = 0; i < index.length; i++) if (index[i] === level) places.push(i);
  if (places.length === 0) return [];
  const { time, shown, predictors } = plottedColumns(design);
  const along = time ?? shown.find(({ axis, values }) => !axis.levels && new Set(pick(values, places)).size > 1);
  if (along) places.sort((a, b) => along.values[a] - along.values[b]);
  const { label } = design.coding.response;
  const cluster = `${design.coding.groups[group].name} ${design.groups[group].levels[level]}`;
  const listed = places.slice(0, LISTED_ROWS);
  const column = (title: string, values: Float64Array, format: (value: number) => string = formatNumber) =>
    numberColumn(title, listed, (place) => format(values[place]));
  const panel: Panel = {
    id: panelId("subject", response.id),
    title: `${label} of ${cluster}, observed and fitted`,
    charts: [trajectoryChart(response, places, along, group)],
    caption: hasRandomEffects(design.coding)
      ? ABOUT_THE_GAP
      : "The fitted mean is the same for all clusters with these covariates.",
    convention: meansConvention(response),
  };
  const table: TextTable = {
    title: `${counted(places.length, "row")} of ${label}${places.length > LISTED_ROWS ? `: the first ${LISTED_ROWS}` : ""}`,
    columns: [
      numberColumn("row", listed, (place) => String(design.rows[place] + 1)),
      ...(along ? [covariateColumn(along, listed)] : []),
      ...predictors.filter(({ name }) => name !== along?.name).map((predictor) => covariateColumn(predictor, listed)),
      observedColumn(response, listed),
      column("conditional", observed.columns.fitted_conditional),
      column("marginal", observed.columns.fitted_marginal),
      column("std. conditional residual", observed.columns.std_conditional, (value) => formatFixed(value, 2)),
    ],
  };
  return [{ panel, table }];
}

async function risksOf(fit: JointFit, subject: number, given?: number): Promise<{ panels: Panel[]; table: TextTable }> {
  const { landmark, horizon } = usualSpan(fit);
  const window = given ?? horizon - landmark;
  if (!(window > 0 && Number.isFinite(window))) throw new InputError("The window of a risk is a number above 0.");
  const risks = await risksAtVisits(fit, [subject], window);
  return {
    panels: [riskHistoryPanel(fit, [subject], window, risks), ...(await outlookPanel(fit, subject))],
    table: riskTable(`Risk within ${exact(window)} of each visit`, risks),
  };
}

/** One cluster's rows with their conditional and marginal fits and, in a joint model, its risk within `window`. */
export async function subjectBlocks(fit: Fit, groupName: string, id: string, window?: number): Promise<ContentBlock[]> {
  const responses = fit.kind === "mixed" ? [await mixedResponse(fit)] : jointResponses(fit);
  const { coding, groups } = responses[0].design;
  const group = coding.groups.findIndex(({ name }) => name === groupName);
  const level = groups[group].levels.indexOf(id);
  if (level < 0)
    throw new InputError(`No row that the model used has ${groupName} "${id}". Ids are text, so 007 is not 7.`);
  const visits = responses.flatMap((response) => visitsOf(response, group, level));
  const risks = fit.kind === "joint" ? await risksOf(fit, level, window) : undefined;
  return [
    ...(risks ? [{ kind: "tables", tables: [risks.table] } satisfies ContentBlock] : []),
    { kind: "panels", panels: [...visits.map(({ panel }) => panel), ...(risks?.panels ?? [])] },
    { kind: "tables", tables: visits.map(({ table }) => table) },
  ];
}
