import type { JointFit } from "../../fit/joint/result.js";
import { eventTimesOf } from "../../model/joint/processes.js";
import { pick } from "../../numeric/thinning.js";
import { prognosisOf } from "../../prognosis/request.js";
import { riskHistory, type Survival, survival } from "../../prognosis/survival.js";
import type { CauseAccuracy } from "../../prognosis/validation.js";
import type { Chart, Convention, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import { causeName, exact } from "../names.js";
import { risksByCause } from "../risk-table.js";
import { NO_DENOMINATOR } from "./scales.js";

const CONVENTION: Convention = {
  target: "the subject, given earlier visits and being event-free",
  denominator: NO_DENOMINATOR,
  effects: "integrated out, given only what came before",
};
const CURVE_POINTS = 16;

export interface RiskWindow {
  landmark: number;
  horizon: number;
}

/**
 * A landmark and a horizon between which about half of the events fall: their quartiles, rounded. The horizon stays
 * within follow-up.
 */
export function usualSpan({ design }: JointFit): RiskWindow {
  const { coding } = design;
  const times = eventTimesOf(design);
  const [first, third] = [0.25, 0.75].map((share) => times[Math.floor(share * (times.length - 1))]);
  const length = third - first || coding.baseline.horizon / 2;
  const step = 10 ** Math.floor(Math.log10(length)) / 2;
  const down = (time: number) => Number((Math.floor(time / step) * step).toPrecision(12));
  return { landmark: down(first), horizon: down(first + length) };
}

/** Each cause's risk with its interval, at some places of a prediction. */
function riskLayers(columns: Survival, along: Float64Array, places: number[], areVisits: boolean): Layer[] {
  const x = pick(along, places);
  return risksByCause(columns).flatMap(({ status, ...bounded }, tone): Layer[] => {
    const [y, lower, upper] = [bounded.risk, bounded.lower, bounded.upper].map((values) => pick(values, places));
    const label = status === undefined ? "Risk, with its 95% interval" : `Risk of ${causeName(status)}`;
    return [
      { kind: x.length > 1 ? "band" : "ranges", x, lower, upper, tone },
      { kind: "line", x, y, tone, label },
      ...(areVisits ? [{ kind: "points", x, y, tone } as const] : []),
    ];
  });
}

const subjectName = ({ design }: JointFit, subject: number): string =>
  `${design.coding.markers[0].groups[0].name} ${design.ids[subject]}`;

/** The risks within `window` of each visit of some subjects. */
export function risksAtVisits(fit: JointFit, subjects: number[], window: number): Promise<Survival> {
  const { source, ids } = fit.design;
  const options = {
    window,
    events: source.events,
    episodes: source.episodes,
    ids: subjects.map((subject) => ids[subject]),
  };
  return riskHistory(prognosisOf(fit), source.visits, options);
}

/** How the risk over the next stretch of time changed with each visit, for each of some subjects. */
export function riskHistoryPanel(fit: JointFit, subjects: number[], window: number, columns: Survival): Panel {
  const { coding, stop, cause } = fit.design;
  const ids = subjects.map((subject) => fit.design.ids[subject]);
  const include = [0, ...pick(stop, subjects)];
  const charts = subjects.map((subject, k): Chart => {
    const places = [...columns.id.keys()].filter((i) => columns.id[i] === ids[k] && !columns.extrapolated[i]);
    const ending =
      cause[subject] < 0 ? "censored" : coding.causes.length > 1 ? causeName(coding.causes[cause[subject]]) : "event";
    return {
      title: `${subjectName(fit, subject)}: ${ending} at ${exact(stop[subject])}`,
      x: { label: `${coding.time} of the visit`, include },
      y: { label: `Risk within ${exact(window)}`, include: [0, 1] },
      layers: [{ kind: "rule", x: stop[subject] }, ...riskLayers(columns, columns.from, places, true)],
    };
  });
  return {
    id: "risk-history",
    title: `Risk${subjects.length > 1 ? "" : ` of ${subjectName(fit, subjects[0])}`}, visit by visit`,
    charts,
    caption: `Predicted at each visit, for the ${exact(window)} that follow it (in the unit of ${coding.time}). The upright line is the end of the subject’s follow-up${subjects.length > 1 ? "" : ` (${charts[0].title})`}. Predictions that reach past the study’s follow-up are left out.`,
    convention: CONVENTION,
  };
}

/** One subject's risk from the last visit to the end of the study's follow-up. */
export async function outlookPanel(fit: JointFit, subject: number): Promise<Panel[]> {
  const { coding, source, ids, markers } = fit.design;
  let from = 0;
  for (const { groups, time } of markers) {
    for (const [row, own] of groups[0].index.entries()) if (own === subject) from = Math.max(from, time?.[row] ?? 0);
  }
  const end = coding.baseline.horizon;
  if (from >= end) return [];
  const times = Array.from({ length: CURVE_POINTS + 1 }, (_, k) => from + ((end - from) * k) / CURVE_POINTS);
  const options = {
    from,
    times,
    events: source.events,
    episodes: source.episodes,
    ids: ids[subject],
    laterVisits: "ignore",
  } as const;
  const columns = await survival(prognosisOf(fit), source.visits, options);
  const layers = riskLayers(columns, columns.time, [...times.keys()], false);
  return [
    {
      id: "outlook",
      title: `Risk of ${subjectName(fit, subject)} after the last visit`,
      charts: [{ x: { label: coding.time, include: [0] }, y: { label: "Cumulative risk", include: [0, 1] }, layers }],
      caption: `As predicted at ${coding.time} ${exact(from)}, without knowing how follow-up ended.`,
      convention: CONVENTION,
    },
  ];
}

export function riskCalibrationPanel({ cause, calibration }: CauseAccuracy, isOneOfSeveral: boolean): Panel {
  const [x, y, lower, upper] = (["predicted", "observed", "lower", "upper"] as const).map((key) =>
    calibration.map((group) => group[key]),
  );
  const include = [0, ...x, ...upper];
  return {
    id: panelId("risk-calibration", cause),
    title: `Calibration of the risk${isOneOfSeveral ? ` of ${causeName(cause)}` : ""}`,
    charts: [
      {
        x: { label: "Mean predicted risk", include },
        y: { label: "Observed risk", include },
        layers: [
          { kind: "diagonal" },
          { kind: "ranges", x, lower, upper, tone: 0 },
          { kind: "points", x, y, tone: 0, label: "Observed, with its interval" },
        ],
      },
    ],
    caption: "Subjects are grouped by their predicted risk. Observed risks allow for censoring.",
    convention: CONVENTION,
  };
}
