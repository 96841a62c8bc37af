import { jointParametersOf } from "../../fit/joint/result.js";
import { sortByCluster } from "../../model/clusters.js";
import type { Matrix } from "../../numeric/matrix.js";
import { seededRandom } from "../../numeric/random.js";
import { smootherOf } from "../../numeric/smoother.js";
import type { Numbers } from "../../numeric/thinning.js";
import { pick } from "../../numeric/thinning.js";
import { aalenJohansen } from "../../prognosis/aalen-johansen.js";
import { jointEffects } from "../../residuals/joint-effects.js";
import { everySubject } from "../../residuals/joint-subjects.js";
import { integratedHazard } from "../../residuals/replicates/effects-given-events.js";
import type { ReplicatedJointFit } from "../../residuals/replicates/joint.js";
import type { Realization } from "../../residuals/replicates/response.js";
import type { Axis, Convention, Layer, Panel } from "../content.js";
import { panelId } from "../content.js";
import { causeName } from "../names.js";
import type { PlottedColumn } from "./covariates.js";
import { clusterPoints } from "./points.js";
import { jittered, trendLayers } from "./residuals.js";
import { NO_DENOMINATOR } from "./scales.js";

/** One cause's cumulative hazard of each subject at b̂, in the real data and in each replicate. */
export interface EventResiduals {
  study: ReplicatedJointFit;
  cause: number;
  observed: Float64Array;
  replicates: Float64Array[];
}

export function eventResiduals(study: ReplicatedJointFit): EventResiduals[] {
  const { fit, replicateEffects } = study;
  const { design } = fit;
  const hazardOf = integratedHazard(design, jointParametersOf(fit), {
    subjects: everySubject(design),
    from: design.entry,
    to: design.stop,
  });
  return design.coding.causes.map((_, cause) => {
    const at = (effects: Matrix) => design.stop.map((_, subject) => hazardOf(subject, cause, effects, subject));
    return { study, cause, observed: at(jointEffects(fit).estimates[0]), replicates: replicateEffects.map(at) };
  });
}

const conventionOf = ({ study }: EventResiduals): Convention => ({
  target: "conditional",
  denominator: NO_DENOMINATOR,
  effects: study.markers[0].effectsSource,
});

function causeSuffix({ study, cause }: EventResiduals): string {
  const { causes } = study.fit.design.coding;
  return causes.length > 1 ? ` (${causeName(causes[cause])})` : "";
}

export function coxSnellPanel(residuals: EventResiduals): Panel {
  const { study, cause, observed } = residuals;
  const ended = { stop: observed, cause: study.fit.design.cause.map((own) => (own === cause ? 0 : -1)) };
  const { times, risks, lower, upper } = aalenJohansen(ended, [...observed.keys()], 0);
  const remaining = (values: number[]) => values.map((risk) => 1 - risk);
  const grid = Array.from({ length: 61 }, (_, k) => (k * times[times.length - 1]) / 60);
  const layers: Layer[] = [
    {
      kind: "band",
      x: times,
      lower: remaining(lower),
      upper: remaining(upper),
      stepped: true,
      tone: "observed",
      label: "95% interval",
    },
    { kind: "steps", x: times, y: remaining(risks), tone: "observed", label: "Kaplan–Meier" },
    { kind: "line", x: grid, y: grid.map((at) => Math.exp(-at)), tone: "conditional", label: "Exponential" },
  ];
  return {
    id: panelId("cox-snell", cause),
    title: `Cox–Snell residuals${causeSuffix(residuals)}`,
    charts: [
      { x: { label: "Cox–Snell residual" }, y: { label: "Share with a larger residual", include: [0, 1] }, layers },
    ],
    caption: "At the true b they would be censored unit exponentials. With b̂ in its place, that holds only roughly.",
    convention: conventionOf(residuals),
  };
}

const martingales = ({ study, cause }: EventResiduals, hazards: Float64Array): Float64Array =>
  hazards.map((hazard, subject) => +(study.fit.design.cause[subject] === cause) - hazard);

function martingalePanel(residuals: EventResiduals, name: string, axis: Axis, layers: Layer[], caption: string): Panel {
  return {
    id: panelId("martingale", residuals.cause, axis.label),
    title: `Martingale residuals against ${name}${causeSuffix(residuals)}`,
    charts: [{ x: axis, y: { label: "Martingale residual" }, layers: [{ kind: "rule", y: 0 }, ...layers] }],
    caption,
    convention: conventionOf(residuals),
  };
}

function subjectPoints({ study }: EventResiduals, subjects: Iterable<number>, x: Numbers, y: Numbers): Layer {
  const { ids, coding } = study.fit.design;
  return clusterPoints(
    coding.markers[0].groups[0].name,
    Array.from(subjects, (subject) => ids[subject]),
    x,
    y,
  );
}

/** Against a marker's conditional fit at the last visit. */
export function markerMartingalePanel(residuals: EventResiduals, marker: number): Panel {
  const { design, observed, replicates } = residuals.study.markers[marker];
  const { order, starts } = sortByCluster(design.groups[0], design.time);
  const seen = [...residuals.observed.keys()].filter((subject) => starts[subject + 1] > starts[subject]);
  const lastRows = seen.map((subject) => order[starts[subject + 1] - 1]);
  const last = ({ columns }: Realization) => pick(columns.fitted_conditional, lastRows);
  const own = (hazards: Float64Array) => pick(martingales(residuals, hazards), seen);
  const [x, y] = [last(observed), own(residuals.observed)];
  const smoother = smootherOf(x);
  const simulated = replicates.map((replicate, k) => smoother.apply(own(residuals.replicates[k]), last(replicate)));
  const { label } = design.coding.response;
  const axis = { label: `Conditional fit of ${label} at the last visit` };
  const layers = [
    subjectPoints(residuals, seen, x, y),
    ...trendLayers(axis, smoother.grid, smoother.apply(y), simulated),
  ];
  const caption =
    "The last visit depends on the event, so judge by the band. Outside it, the tie to the marker may have another form.";
  return martingalePanel(residuals, label, axis, layers, caption);
}

/** Against a covariate. Replicates keep the real event times, so this band comes from Poisson counts. */
export function covariateMartingalePanel(residuals: EventResiduals, { axis, values }: PlottedColumn): Panel {
  const y = martingales(residuals, residuals.observed);
  const smoother = smootherOf(values, axis.levels?.length);
  const random = seededRandom(residuals.study.fit.design.coding.options.seed, 3);
  const simulated = residuals.replicates.map(() =>
    smoother.apply(residuals.observed.map((hazard) => random.poisson(hazard) - hazard)),
  );
  const points = subjectPoints(residuals, y.keys(), axis.levels ? jittered(values) : values, y);
  const layers = [points, ...trendLayers(axis, smoother.grid, smoother.apply(y), simulated)];
  const caption =
    "Where the smooth leaves the band, there are more or fewer events than expected. This band draws each subject’s events as a Poisson count.";
  return martingalePanel(residuals, axis.label, axis, layers, caption);
}
