import { InputError } from "../errors.js";
import { buildJointDesign } from "../joint/design-build.js";
import { fitJointDesign } from "../joint/fit.js";
import { jointParameterTable } from "../joint/parameter-table.js";
import { effectNames } from "../joint/parameters.js";
import { type JointFit, jointParametersOf, markerModels } from "../joint/result.js";
import { type JointStatistics, jointStatistics } from "../joint/statistics.js";
import type { Parameter } from "../mixed/parameter-table.js";
import { seededRandom } from "../numeric/random.js";
import { checkOptions } from "../options/check.js";
import type { JointOptions, Plain } from "../options.js";
import { effectsTable, type RandomEffect } from "../residuals/effects-table.js";
import { jointEffects, markerClusters } from "../residuals/joint-effects.js";
import { type JointObservations, jointObservations } from "../residuals/joint-observations.js";
import { type JointSimulation, simulateJoint } from "../residuals/joint-simulate.js";
import { jointSubjects, type Subjects } from "../residuals/joint-subjects.js";
import type { KnownClusters } from "../residuals/known-clusters.js";
import { checkLevel, type Prediction, type PredictOptions, predictMeans } from "../residuals/predict.js";
import { toTable } from "../table/convert.js";
import type { Data } from "../table/table.js";
import type { SimulateOptions } from "./mixed-model.js";
import { Model } from "./model.js";

export interface MarkerPredictOptions extends PredictOptions {
  /** The 1-based position in the formula array. Needed with several markers. */
  marker?: number;
}

/** A joint model of markers and an event, with its data. */
export class JointModel extends Model<JointFit> {
  readonly kind = "joint";
  readonly #clusters: Promise<KnownClusters>[] = [];

  /** The options that it was fitted with, but for the events table. */
  get options(): Plain<JointOptions> {
    return structuredClone(this.fit.design.coding.options);
  }

  statistics(): JointStatistics {
    return jointStatistics(this.fit);
  }

  parameters({ level }: { level?: number } = {}): Parameter[] {
    return jointParameterTable(this.fit.design.coding, this.fit.estimates, checkLevel(level));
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
    const models = markerModels(this.fit.design.coding, this.fit.estimates);
    const { marker = models.length === 1 ? 1 : 0 } = options ?? {};
    if (!Number.isInteger(marker) || marker < 1 || marker > models.length) {
      const choices = models.map(({ coding }, m) => `${m + 1} for ${coding.response.label}`);
      throw new InputError(`predict needs the option marker: ${choices.join(", ")}.`);
    }
    const clusters = () => (this.#clusters[marker - 1] ??= markerClusters(this.fit, marker - 1));
    return predictMeans(models[marker - 1], toTable(data), options, clusters);
  }

  /** New event times for the same subjects, and new responses at their visits up to those times. */
  async simulate({ seed, target }: SimulateOptions = {}): Promise<JointSimulation> {
    const { design } = this.fit;
    const effects = target === "conditional" ? jointEffects(this.fit).estimates[0] : undefined;
    return simulateJoint(
      design,
      jointParametersOf(this.fit),
      seededRandom(seed ?? design.coding.options.seed),
      effects,
    );
  }
}

/** Fits a joint model of one or more longitudinal markers and the time to an event. */
export async function fitJoint(data: Data, options: JointOptions): Promise<JointModel> {
  checkOptions("joint", options);
  const { signal, onProgress, threads, events, ...plain } = options;
  const design = buildJointDesign(toTable(data), structuredClone(plain), events && toTable(events));
  return new JointModel(await fitJointDesign(design, { signal, onProgress, threads }));
}
