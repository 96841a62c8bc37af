import type { JointDesign } from "../../model/joint/design.js";
import { aalenJohansen } from "../../prognosis/aalen-johansen.js";
import type { AverageSurvival, SurvivalEstimate } from "../../prognosis/average-survival.js";
import { observedMeanCount } from "../../prognosis/mean-count.js";
import { labelsOf } from "../../table/labels.js";
import type { Chart, Layer, Panel, Tone } from "../content.js";
import { panelId } from "../content.js";
import { percent } from "../terminal/numbers.js";
import { measureName } from "../terminal/survival.js";
import { AVERAGED } from "./scales.js";

type Curve = Pick<SurvivalEstimate, "measure" | "cause">;

/** The subjects who had an arm. If the treatment changes over time, nobody had one arm throughout. */
function membersOf(design: JointDesign, by?: string, arm?: string): number[] {
  const { states, periods, episodes, ids } = design;
  if (by === undefined) return [...ids.keys()];
  const homes = [periods, states, episodes?.periods].flatMap((own) => (own?.table.columns.has(by) ? own : []));
  const column = homes[0].table.columns.get(by);
  if (!column || homes.some(({ carried }) => carried.includes(by))) return [];
  const { codes, levels } = labelsOf(column);
  const isArm = levels.map((level) => level === arm || Number(level) === Number(arm));
  return [...ids.keys()].filter((subject) => isArm[codes[homes[0].starts[subject]]]);
}

/** The same curve for those subjects, estimated without a model. */
function observedSteps(design: JointDesign, { measure, cause }: Curve, members: number[], tone: Tone): Layer[] {
  if (members.length === 0) return [];
  if (measure === "recurrences") {
    const { times, counts } = observedMeanCount(design, members);
    return [{ kind: "steps", x: times, y: counts, tone }];
  }
  const wanted = cause === undefined ? 0 : design.coding.causes.indexOf(cause);
  const causes = cause === undefined ? design.cause.map((own) => Math.min(own, 0)) : design.cause;
  const { times, risks } = aalenJohansen({ ...design, cause: causes }, members, wanted);
  return [{ kind: "steps", x: times, y: measure === "survival" ? risks.map((risk) => 1 - risk) : risks, tone }];
}

/** A curve with its band, from its value at time 0. */
function modelLayers(rows: SurvivalEstimate[], start: number, tone: Tone, label: string): Layer[] {
  const x = [0, ...rows.map(({ time }) => time)];
  const [y, lower, upper] = (["estimate", "lower", "upper"] as const).map((key) => [
    start,
    ...rows.map((row) => row[key]),
  ]);
  return [
    { kind: "band", x, lower, upper, tone },
    { kind: "line", x, y, tone, label },
  ];
}

const WORDING = {
  survival: { axis: "Probability of being event-free", estimator: "Kaplan–Meier estimates" },
  risk: { axis: "Cumulative incidence", estimator: "Aalen–Johansen estimates" },
  recurrences: { axis: "Mean number of recurrences", estimator: "mean cumulative counts" },
};

/** For each measure but the restricted mean: the arms' curves beside the estimates without a model, and their differences. */
export function averageSurvivalPanels(
  design: JointDesign,
  { by, level, estimates, differences }: AverageSurvival,
): Panel[] {
  const { causes, outcome } = design.coding;
  const curves = [...new Map(estimates.map((row) => [measureName(row), row])).values()];
  const arms = [...new Set(estimates.map(({ arm }) => arm))];
  return curves.flatMap((curve, place): Panel[] => {
    const { measure } = curve;
    if (measure === "restricted mean" || (measure === "survival" && causes.length === 0)) return [];
    const along = (rows: SurvivalEstimate[], arm?: string) =>
      rows.filter((row) => measureName(row) === measureName(curve) && row.arm === arm);
    const x = { label: outcome.stop.label, include: [0] };
    const { axis, estimator } = WORDING[measure];
    const charts: Chart[] = [
      {
        x,
        y: { label: axis, include: measure === "survival" ? [0, 1] : [0] },
        layers: arms.flatMap((arm, k) => [
          ...modelLayers(
            along(estimates, arm),
            +(measure === "survival"),
            by ? k : "marginal",
            by ? `${by} = ${arm}` : "Model",
          ),
          ...observedSteps(design, curve, membersOf(design, by, arm), by ? k : "observed"),
        ]),
      },
    ];
    if (arms.length > 1) {
      const layers = arms
        .slice(1)
        .flatMap((arm, k) => modelLayers(along(differences, arm), 0, k + 1, `${by} = ${arm}`));
      charts.push({
        x,
        y: { label: `Difference from ${by} = ${arms[0]}`, include: [0] },
        layers: [{ kind: "rule", y: 0 }, ...layers],
      });
    }
    const caption = by
      ? `Smooth curves, with ${percent(level)} intervals, are the model’s for all subjects under each ${by}. Steps are ${estimator} for those who had it, so the two part where the arms differ in other covariates.`
      : `The smooth curve, with its ${percent(level)} interval, is the model’s for all subjects. The steps are ${estimator}.`;
    return charts.map((chart, k) => ({
      id: panelId(k ? "survival-difference" : "average-survival", place),
      title: `${k ? "Difference in" : "Population-averaged"} ${measureName(curve)}${by ? ` by ${by}` : ""}`,
      charts: [chart],
      caption: k
        ? `The whole effect of ${by}, directly and through the markers, with pointwise ${percent(level)} intervals.`
        : caption,
      convention: AVERAGED,
    }));
  });
}
