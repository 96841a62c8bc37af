import { fitJointDesign } from "../fit/joint/fit.js";
import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import { type JointStatistics, jointStatistics } from "../fit/joint/statistics.js";
import { buildJointDesign } from "../model/joint/coding/build.js";
import { eventTables } from "../model/joint/coding/roster.js";
import { jointParameterTable } from "../model/joint/parameter-table.js";
import { effectNames } from "../model/joint/parameters.js";
import type { Parameter } from "../model/parameter-table.js";
import { checkDateUnit, checkOptions } from "../options/check.js";
import type { JointOptions, Plain } from "../options/model.js";
import { respell } from "../options/spellings.js";
import type { KnownClusters } from "../prediction/known-clusters.js";
import type { Prediction } from "../prediction/predict.js";
import type { AverageSurvival } from "../prognosis/average-survival.js";
import { type MarkerPredictOptions, predictMarker } from "../prognosis/marker-means.js";
import type { MarkerPath } from "../prognosis/marker-path.js";
import type {
  AccuracyOptions,
  AverageSurvivalOptions,
  RiskHistoryOptions,
  SurvivalOptions,
} from "../prognosis/options.js";
import { prognosisOf } from "../prognosis/request.js";
import type { Survival } from "../prognosis/survival.js";
import type { Accuracy } from "../prognosis/validation.js";
import { effectsTable, type RandomEffect } from "../residuals/effects-table.js";
import { jointEffects, markerClusters } from "../residuals/joint-effects.js";
import { type JointObservations, jointObservations } from "../residuals/joint-observations.js";
import { type JointSimulation, simulateJoint } from "../residuals/joint-simulate.js";
import { jointSubjects, type Subjects } from "../residuals/joint-subjects.js";
import { toTable } from "../table/convert.js";
import type { Data } from "../table/table.js";
import { checkPredictOptions, intervalLevelOf } from "./call-options.js";
import { Model, timed } from "./model.js";
import type { SaveOptions } from "./saved-write.js";
import { planSimulation, type SimulateOptions } from "./simulation.js";

/** A joint model of markers and an event, with its data. */
export class JointModel extends Model<JointFit> {
  readonly kind = "joint";
  readonly #clusters: Promise<KnownClusters>[] = [];

  /** The options that it was fitted with, but for the tables. */
  get options(): Plain<JointOptions> {
    return structuredClone(this.fit.design.coding.options);
  }

  statistics(): JointStatistics {
    return jointStatistics(this.fit);
  }

  parameters(options?: { level?: number }): Parameter[] {
    return jointParameterTable(this.fit.design.coding, this.fit.estimates, intervalLevelOf(options));
  }

  /** The three fitted means and the residuals of each visit used. A column is computed when it is first read. */
  async observations(): Promise<JointObservations> {
    return jointObservations(this.fit);
  }

  /** Each subject's outcome, with its Cox–Snell and martingale residuals. */
  async subjects(): Promise<Subjects> {
    return jointSubjects(this.fit);
  }

  async randomEffects(): Promise<RandomEffect[]> {
    const { coding, ids } = this.fit.design;
    const { name } = coding.markers[0].groups[0];
    return effectsTable([{ name, names: effectNames(coding), levels: ids }], jointEffects(this.fit));
  }

  /** One of a marker's three fitted means for new rows. The marginal one is over all subjects, as if none dropped out. */
  async predict(data: Data, options: MarkerPredictOptions): Promise<Prediction> {
    checkPredictOptions(this.kind, options);
    const clusters = (marker: number) => (this.#clusters[marker] ??= markerClusters(this.fit, marker));
    return predictMarker(prognosisOf(this.fit), toTable(data), options, clusters);
  }

  /** Each subject's survival and risks at some times, given its visits and that it is event-free at `from`. */
  async survival(visits: Data, options: SurvivalOptions): Promise<Survival> {
    return (await import("../prognosis/survival.js")).survival(prognosisOf(this.fit), visits, options);
  }

  /** Each subject's predicted course of each marker, given the same. */
  async markerPath(visits: Data, options: SurvivalOptions): Promise<MarkerPath> {
    return (await import("../prognosis/marker-path.js")).markerPath(prognosisOf(this.fit), visits, options);
  }

  /** What `survival` would have said at each of a subject's visits. */
  async riskHistory(visits: Data, options: RiskHistoryOptions): Promise<Survival> {
    return (await import("../prognosis/survival.js")).riskHistory(prognosisOf(this.fit), visits, options);
  }

  /** The population's survival, cumulative incidence and restricted mean survival time by arm, with their differences. */
  async averageSurvival(options: AverageSurvivalOptions): Promise<AverageSurvival> {
    return (await import("../prognosis/average-survival.js")).averageSurvival(this.fit, options);
  }

  /** Time-dependent AUC, Brier score and calibration for each cause, weighted for censoring. */
  async accuracy(options: AccuracyOptions): Promise<Accuracy> {
    return (await import("../prognosis/accuracy.js")).accuracy(this.fit, options);
  }

  /** JSON text for `loadModel`, with no row of the data. */
  async save(options?: SaveOptions): Promise<string> {
    return (await import("./saved-write.js")).saveJoint(this.fit, options);
  }

  /** New event times for the same subjects, and new responses at their visits up to those times. */
  async simulate(options: SimulateOptions = {}): Promise<JointSimulation> {
    const { design } = this.fit;
    const { random, keepsEffects } = planSimulation(options, design.coding.options.seed);
    const effects = keepsEffects ? jointEffects(this.fit).estimates[0] : undefined;
    return simulateJoint(design, jointParametersOf(this.fit), random, effects);
  }
}

/** Fits a joint model of one or more longitudinal markers and the time to an event. */
export async function fitJoint(data: Data, options: JointOptions): Promise<JointModel> {
  checkOptions("joint", options);
  const { signal, onProgress, threads, events, episodes, ...plain } = options;
  const design = buildJointDesign(toTable(data), structuredClone(respell(plain)), eventTables({ events, episodes }));
  checkDateUnit(plain.dateUnit, Object.values(design.source));
  return new JointModel(await timed(() => fitJointDesign(design, { signal, onProgress, threads })));
}
