import { wrap } from "comlink";
import {
  type ComparedFit,
  JointModel,
  loadModel,
  MixedModel,
  mapPanels,
  modelComparison,
  type Panel,
  type Progress,
  type Section,
} from "../../src/workbench.js";
import { ANALYSES, type Analysis, type AnyModel } from "../analyses/index.js";
import type { Answer } from "../fits.js";
import type { Options } from "../state/option-text.js";
import { type ModelCopy, throttled } from "./fitter.js";
import { fetchTables, type Lines } from "./reader.js";
import type { Services } from "./worker.js";

function modelOf(copy: ModelCopy): AnyModel {
  if ("saved" in copy) return loadModel(copy.saved);
  return copy.fit.kind === "mixed" ? new MixedModel(copy.fit) : new JointModel(copy.fit);
}

/** Works on copies of models that other workers hold, so that it can be stopped without losing them. */
export class Analyst {
  readonly #sides: ComparedFit[] = [];

  /** `line` leads to the worker that holds the model, and `lines` to those that hold the tables. */
  async analyse(
    line: MessagePort,
    lines: Lines,
    name: string,
    options: Options,
    send: (progress: Progress) => void,
  ): Promise<Answer> {
    const model = modelOf(await wrap<Services>(line).fitter.copy());
    const analysis = ANALYSES.find((each) => each.name === name) as Analysis;
    const tables = await fetchTables(lines);
    const { blocks, csv, proposal, results } = await analysis.run(model as never, { ...options, ...tables } as never, {
      onProgress: throttled(send),
    });
    // The report may have the same panels, and two in one document must not share an id.
    const renamed = (panel: Panel) => ({ ...panel, id: `analysis-${panel.id}` });
    return {
      section: {
        id: `analysis-${name}`,
        title: analysis.title,
        blocks: blocks.map((block) => mapPanels(block, renamed)),
      },
      proposal,
      results,
      csv: csv && new Blob([...csv], { type: "text/csv" }),
    };
  }

  async fetchSide(line: MessagePort, title: string): Promise<void> {
    this.#sides.push(await wrap<Services>(line).fitter.side(title));
  }

  compare(send: (progress: Progress) => void): Promise<Section> {
    return modelComparison(this.#sides, { onProgress: throttled(send) });
  }
}
