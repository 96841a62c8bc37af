import { type ErrorMatrix, errorMatrices } from "../../covariance/fitted.js";
import type { ResponseModel } from "../../model/parameters.js";
import type { Chart, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";

/** With more visits than this, only some have a line of correlations, so that the lines can be told apart. */
const MOST_LINES = 6;

function lineWithPoints(x: number[], y: number[], tone: number, label?: string): Layer[] {
  return [
    { kind: "line", x, y, tone, label },
    { kind: "points", x, y, tone },
  ];
}

/** A line for each visit, through its correlations with the later ones. */
function correlationChart({ visits, correlations }: ErrorMatrix, label: string): Chart {
  const stride = Math.ceil((visits.length - 1) / MOST_LINES);
  const firsts = [...visits.keys()].filter((first) => first % stride === 0 && first < visits.length - 1);
  const layers = firsts.flatMap((first, tone) =>
    lineWithPoints(
      [...visits.keys()].slice(first + 1),
      correlations[first].slice(first + 1),
      tone,
      `With ${visits[first]}`,
    ),
  );
  return { x: { label, levels: visits }, y: { label: "Fitted correlation", include: [0, 1] }, layers };
}

/** The fitted SDs and correlations of the errors over the visits. Nothing if the model has no such matrix. */
export function errorCovariancePanels(id: string, { coding, parameters }: ResponseModel): Panel[] {
  const matrices = errorMatrices(coding, parameters);
  if (!coding.serial || matrices.length === 0) return [];
  const { label } = coding.serial.position;
  const { visits } = matrices[0];
  const of = `of ${coding.response.label} by ${label}`;
  const beside = coding.groups.some(({ names }) => names.length > 0) ? " The random effects add to them." : "";
  const spreads = matrices.flatMap(({ arm, sds }, tone) =>
    sds ? lineWithPoints([...visits.keys()], sds, tone, arm) : [],
  );
  const sdPanel: Panel = {
    id: panelId(id, "error", "sds"),
    title: `Fitted error SDs ${of}`,
    charts: [{ x: { label, levels: visits }, y: { label: "Fitted SD", include: [0] }, layers: spreads }],
    caption: `These are the model’s estimates, for a row of weight 1.${beside}`,
  };
  const correlationPanels = matrices.map(
    (matrix, arm): Panel => ({
      id: panelId(id, "error", "correlations", arm),
      title: `Fitted error correlations ${of}${matrix.arm ? `, for ${matrix.arm}` : ""}`,
      charts: [correlationChart(matrix, label)],
      caption: `Each line joins one visit’s correlations with the later ones.${beside}`,
    }),
  );
  return spreads.length > 0 ? [sdPanel, ...correlationPanels] : correlationPanels;
}
