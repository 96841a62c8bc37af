import { listed } from "../../checks/wording.js";
import type { JointDesign } from "../../model/joint/design.js";
import type { Parameter } from "../../model/parameter-table.js";
import { sorted } from "../../numeric/bins.js";
import { aalenJohansen } from "../../prognosis/aalen-johansen.js";
import { type ExpectedCounts, expectedIncidence } from "../../prognosis/expected-incidence.js";
import type { Chart, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import { causeName, hazardTerm, markerNames, WIDEST_LOG_RATIO } from "../names.js";
import { brief, percent } from "../terminal/numbers.js";
import type { PlottedColumn } from "./covariates.js";
import { AVERAGED, NO_DENOMINATOR, NOT_USED } from "./scales.js";

/** One for each colour that can be told apart. Further groups are drawn in small charts of their own. */
const MOST_CURVES = 6;
const MOST_GROUPS = 24;

/** The subjects at each level of a factor, or on either side of the median. */
function groupsBy({ axis, values }: PlottedColumn): { name: string; members: number[] }[] {
  const where = (holds: (value: number) => boolean) => [...values.keys()].filter((subject) => holds(values[subject]));
  const ordered = sorted(values);
  const distinct = [...new Set(ordered)];
  if (axis.levels || distinct.length < 2) {
    return distinct.map((own) => ({
      name: `${axis.label} = ${axis.levels?.[own] ?? own}`,
      members: where((value) => value === own),
    }));
  }
  const cut = Math.min(ordered[ordered.length >> 1], distinct[distinct.length - 2]);
  const spelled = brief(cut);
  return [
    { name: `${axis.label} ≤ ${spelled}`, members: where((value) => value <= cut) },
    { name: `${axis.label} > ${spelled}`, members: where((value) => value > cut) },
  ];
}

/** Kaplan–Meier against the model's survival or, with competing risks, one cause's incidence against the model's. */
export function survivalPanel(design: JointDesign, counts: ExpectedCounts, cause: number, by?: PlottedColumn): Panel {
  const { causes, outcome } = design.coding;
  const isSingle = causes.length === 1;
  const shown = (risks: number[]) => (isSingle ? risks.map((risk) => 1 - risk) : risks);
  const estimator = isSingle ? "Kaplan–Meier" : "Aalen–Johansen";
  const groups = by ? groupsBy(by) : [{ name: "", members: [...design.ids.keys()] }];
  const isApart = groups.length > MOST_CURVES;
  const curves = groups.slice(0, MOST_GROUPS).map(({ name, members }, place): Layer[] => {
    const { times, risks, lower, upper } = aalenJohansen(design, members, cause);
    const expected = shown(expectedIncidence(counts, members, cause));
    const model = { kind: "line", x: counts.times, y: expected } as const;
    const steps = { kind: "steps", x: times, y: shown(risks) } as const;
    if (by && !isApart)
      return [
        { ...steps, tone: place },
        { ...model, tone: place, label: name },
      ];
    return [
      {
        kind: "band",
        x: times,
        lower: shown(lower),
        upper: shown(upper),
        stepped: true,
        tone: "observed",
        label: "95% interval",
      },
      { ...steps, tone: "observed", label: estimator },
      { ...model, tone: "marginal", label: "Model" },
    ];
  });
  const what = isSingle ? "Survival" : `Incidence of ${causeName(causes[cause])}`;
  const axes: Omit<Chart, "layers"> = {
    x: { label: outcome.stop.label, include: [0] },
    y: isSingle
      ? { label: "Probability of being event-free", include: [0, 1] }
      : { label: "Cumulative incidence", include: isApart ? [0, 1] : [0] },
  };
  const undrawn = groups.slice(MOST_GROUPS).map(({ name }) => name);
  const leftOut = undrawn.length > 0 ? ` Not drawn: ${listed(undrawn, MOST_GROUPS)}.` : "";
  return {
    id: panelId("survival", cause, ...(by ? [by.name] : [])),
    title: by ? `${what} by ${by.axis.label}` : `${what}: ${estimator} and the model`,
    charts: isApart
      ? curves.map((layers, place) => ({ ...axes, title: groups[place].name, layers }))
      : [{ ...axes, layers: curves.flat() }],
    caption: by
      ? `Steps are ${estimator} estimates, and smooth curves are the model’s for the same subjects.${leftOut}`
      : "The model’s curve averages over the subjects’ covariates and over the random effects.",
    convention: AVERAGED,
  };
}

/** The hazard ratios of one cause. `cause` is the status that its rows carry, which a lone cause lacks. */
function hazardRatioPanel({ coding }: JointDesign, all: Parameter[], level: number, cause?: string): Panel[] {
  const rows = all.filter(({ lower = Number.NaN, upper = Number.NaN }) => Math.max(-lower, upper) < WIDEST_LOG_RATIO);
  if (rows.length === 0) return [];
  const levels = rows.map((row) => hazardTerm(row, markerNames(coding.options)));
  const ratios = (key: "estimate" | "lower" | "upper") => rows.map((row) => Math.exp(row[key] as number));
  const leftOut = rows.length < all.length ? " Those too wide for the scale are only in the table." : "";
  return [
    {
      id: cause === undefined ? "hazard-ratios" : panelId("hazard-ratios", cause),
      title: cause === undefined ? "Hazard ratios" : `Hazard ratios for ${causeName(cause)}`,
      charts: [
        {
          x: { label: "Hazard ratio (log scale)", scale: "log" },
          y: { label: "", levels },
          layers: [
            { kind: "rule", x: 1 },
            { kind: "forest", x: ratios("estimate"), lower: ratios("lower"), upper: ratios("upper"), tone: 0 },
          ],
        },
      ],
      caption: `For one unit of each, with ${percent(level)} intervals.${leftOut}`,
      convention: { target: "conditional on the markers’ true paths", denominator: NO_DENOMINATOR, effects: NOT_USED },
    },
  ];
}

/** A panel for each cause. */
export function hazardRatioPanels(design: JointDesign, parameters: Parameter[], level: number): Panel[] {
  const rows = parameters.filter(({ component }) => component === "event" || component === "association");
  return [...new Set(rows.map(({ cause }) => cause))].flatMap((cause) => {
    const own = rows.filter((row) => row.cause === cause);
    return hazardRatioPanel(design, own, level, cause);
  });
}
