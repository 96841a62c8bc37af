import { type ProxyMarked, wrap } from "comlink";
import type { Block, JointOptions, MixedOptions, Progress, Report, ReportOptions } from "../../src/workbench.js";
import {
  comparisonBlocks,
  composeReport,
  diagnose,
  fitJoint,
  fitMixed,
  type JointModel,
  type MixedModel,
  rowsCsv,
  type Side,
  subjectBlocks,
} from "../../src/workbench.js";
import type { Reader, Request } from "./reader.js";

/** What every worker offers. */
export interface Services {
  reader: Reader & ProxyMarked;
  fitter: Fitter & ProxyMarked;
}

export interface Outcome {
  report: Report;
  /** The options that mend each finding, by its place. */
  fixes: (object | undefined)[];
  /** The grouping factors, the finest first. */
  groups: string[];
  converged: boolean;
}

const PROGRESS_EVERY_MS = 80;

function throttled(send: (progress: Progress) => void): (progress: Progress) => void {
  let last = { task: "", at: 0 };
  return (progress) => {
    const at = performance.now();
    if (progress.task === last.task && at - last.at < PROGRESS_EVERY_MS) return;
    last = { task: progress.task, at };
    send(progress);
  };
}

/** Fits one model and holds it, in a worker. */
export class Fitter {
  #model!: MixedModel | JointModel;
  #flags: string[] = [];

  /** `line` leads to the worker that holds the data. */
  async fit(
    line: MessagePort,
    { kind, options }: Request,
    about: ReportOptions,
    send: (progress: Progress) => void,
  ): Promise<Outcome> {
    const onProgress = throttled(send);
    const { table, events } = await wrap<Services>(line).reader.tables(options.events as Blob);
    const model =
      kind === "mixed"
        ? await fitMixed(table, { ...(options as unknown as MixedOptions), onProgress })
        : await fitJoint(table, { ...(options as unknown as JointOptions), events, onProgress });
    const { converged, groups } = model.statistics();
    const { file, commandOptions } = about;
    const diagnosis = converged ? await diagnose(model.fit, { file, commandOptions, onProgress }) : undefined;
    const report = await composeReport(model.fit, { ...about, diagnosis, onProgress });
    this.#model = model;
    this.#flags = report.flags.map(({ title }) => title);
    return {
      report,
      fixes: diagnosis?.findings.map(({ fix }) => fix) ?? [],
      groups: groups.toSorted((a, b) => b.levels - a.levels).map(({ name }) => name),
      converged,
    };
  }

  side(): Side {
    return { fit: this.#model.fit, parameters: this.#model.parameters(), flags: this.#flags };
  }

  /** `line` leads to the worker that holds the earlier model. */
  async compareWith(line: MessagePort): Promise<Block[]> {
    return comparisonBlocks(await wrap<Services>(line).fitter.side(), this.side());
  }

  subject(group: string, id: string): Promise<Block[]> {
    return subjectBlocks(this.#model.fit, group, id);
  }

  async rows(): Promise<Blob> {
    const pieces = rowsCsv(this.#model.fit, await this.#model.observations());
    return new Blob([...pieces], { type: "text/csv" });
  }

  save(effects: boolean): Promise<string> {
    return this.#model.save(effects ? { effects } : {});
  }
}
