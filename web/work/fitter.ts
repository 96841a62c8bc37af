import { wrap } from "comlink";
import {
  type ComparedFit,
  type ContentBlock,
  composeReport,
  type Diagnosis,
  defaultTimeLimit,
  fitJoint,
  fitMixed,
  fixComparison,
  fromParameters,
  type GivenOptions,
  type JointModel,
  type JointOptions,
  loadModel,
  type MixedModel,
  type ModelKind,
  type Progress,
  type Report,
  type ReportOptions,
  rowsCsv,
  type SavedModel,
  type Section,
  subjectBlocks,
  type TablesOptions,
  usualSpan,
} from "../../src/workbench.js";
import { ANALYSES } from "../analyses/index.js";
import type { ModelRequest } from "../state/form-state.js";
import type { Options } from "../state/option-text.js";
import { fetchTables, type Lines } from "./reader.js";
import type { Services } from "./worker.js";

/** What the list of models shows of one, fitted or saved. */
export interface ModelSummary {
  kind: ModelKind;
  options: Options;
  rows: number;
  aic: number;
  method: string;
  converged: boolean;
  /** The names of the analyses that it offers. */
  analyses: string[];
}

export interface FitOutcome {
  report: Report;
  /** The options that mend each finding, by its place. */
  fixes: (object | undefined)[];
  /** For a singular fit, the options of a model with fewer random effects. */
  simpler?: object;
  /** The grouping factors, the finest first. */
  groups: string[];
  /** For a joint model, how far ahead a subject's risk is first shown. */
  window?: number;
}

/** A model as plain data, for another worker. */
export type ModelCopy = { fit: ComparedFit["fit"] } | { saved: string };

const PROGRESS_EVERY_MS = 80;
/** The checks get more time than in the library: a new worker runs its code cold, and the user can cancel. */
const LEAST_CHECK_SECONDS = 15;

export function throttled(send: (progress: Progress) => void): (progress: Progress) => void {
  let last = { task: "", at: 0 };
  return (progress) => {
    const at = performance.now();
    if (progress.task === last.task && at - last.at < PROGRESS_EVERY_MS) return;
    last = { task: progress.task, at };
    send(progress);
  };
}

function summaryOf(model: MixedModel | JointModel | SavedModel): ModelSummary {
  const { n: rows, aic, method, converged } = model.statistics();
  const analyses = ANALYSES.filter((analysis) => converged && analysis.method in model).map(({ name }) => name);
  return { kind: model.kind, options: model.options, rows, aic, method, converged, analyses };
}

/** Fits or opens one model and holds it, in a worker. */
export class Fitter {
  #model!: MixedModel | JointModel;
  #saved: string | undefined;
  #diagnosis: Diagnosis | undefined;
  #flags: string[] = [];

  async fit(
    lines: Lines,
    { kind, options }: ModelRequest,
    about: ReportOptions,
    send: (progress: Progress) => void,
  ): Promise<FitOutcome & { summary: ModelSummary }> {
    const onProgress = throttled(send);
    const { data, ...attached } = await fetchTables(lines);
    const complete = { ...options, ...attached, onProgress };
    const mixed = attached.parameters ? fromParameters : fitMixed;
    const model = await (kind === "mixed"
      ? mixed(data, complete as GivenOptions)
      : fitJoint(data, complete as JointOptions));
    const { converged, groups } = model.statistics();
    const { file, commandOptions } = about;
    const timeLimit = about.timeLimit ?? Math.max(LEAST_CHECK_SECONDS, defaultTimeLimit(model.fit.seconds));
    const diagnosis = converged ? await model.diagnose({ file, commandOptions, timeLimit, onProgress }) : undefined;
    const report = await composeReport(model.fit, { ...about, diagnosis, onProgress });
    this.#model = model;
    this.#diagnosis = diagnosis;
    this.#flags = report.flags.map(({ title }) => title);
    const span = model.kind === "joint" ? usualSpan(model.fit) : undefined;
    return {
      summary: summaryOf(model),
      report,
      fixes: diagnosis?.findings.map(({ fix }) => fix) ?? [],
      simpler: diagnosis?.simpler?.fix,
      groups: groups.toSorted((a, b) => b.levels - a.levels).map(({ name }) => name),
      window: span && Number((span.horizon - span.landmark).toPrecision(12)),
    };
  }

  async open(file: Blob): Promise<ModelSummary> {
    this.#saved = await file.text();
    return summaryOf(loadModel(this.#saved));
  }

  copy(): ModelCopy {
    return this.#saved === undefined ? { fit: this.#model.fit } : { saved: this.#saved };
  }

  side(title: string): ComparedFit {
    return { title, fit: this.#model.fit, parameters: this.#model.parameters(), flags: this.#flags };
  }

  /** `line` leads to the worker that holds the model which this one mends. */
  async compareWithEarlier(line: MessagePort): Promise<Section> {
    return fixComparison(await wrap<Services>(line).fitter.side("before"), this.side("after the fix"));
  }

  subject(group: string, id: string, window?: number): Promise<ContentBlock[]> {
    return subjectBlocks(this.#model.fit, group, id, window);
  }

  async rows(): Promise<Blob> {
    const pieces = rowsCsv(this.#model.fit, await this.#model.observations());
    return new Blob([...pieces], { type: "text/csv" });
  }

  async tables(options: TablesOptions): Promise<Blob> {
    return new Blob([await this.#model.tables({ ...options, diagnosis: this.#diagnosis })]);
  }

  save(effects: boolean): Promise<string> {
    return this.#model.save(effects ? { effects } : {});
  }
}
