import type { ModelKind } from "../options/specs.js";
import { summarySections } from "../report/terminal/summary.js";
import { joinSections, layOut } from "../report/terminal/text.js";
import { checkLevel } from "../residuals/predict.js";
import { READ_OPTIONS } from "../table/read-options.js";
import { type AnswerFlags, answerTables, checkAnswerFlags, findAnswers } from "./answers.js";
import { pick, type Values } from "./arguments.js";
import { print, printJson } from "./console.js";
import { EXIT } from "./exit.js";
import { readData } from "./inputs.js";
import { makeModel, modelOptions } from "./model.js";
import { type Output, planOutputs, writeOutputs } from "./outputs.js";

interface FitFlags extends AnswerFlags {
  events?: string;
  parameters?: string;
  json?: true;
  rows?: string;
  subjects?: string;
  save?: string;
  saveEffects?: true;
}

export async function runFit(kind: ModelKind, file: string, values: Values): Promise<number> {
  const flags = values as FitFlags;
  const level = checkLevel(flags.level);
  modelOptions(kind, values);
  const outputs = planOutputs({ rows: flags.rows, subjects: flags.subjects, save: flags.save }, [
    file,
    flags.events,
    flags.parameters,
  ]);
  const data = await readData(file, pick(values, READ_OPTIONS));
  checkAnswerFlags(flags, data);
  const model = await makeModel(kind, data, values);
  const { fit } = model;
  const statistics = model.statistics();
  const parameters = model.parameters({ level });
  const observations = await model.observations();
  const answers = await findAnswers(model, flags);
  if (flags.json) printJson({ statistics, parameters, ...answers });
  else
    print(
      joinSections([
        ...summarySections({ fit, statistics, parameters, level, observations }),
        ...(await answerTables(answers, flags)).map(layOut),
      ]),
    );
  const contents: [Output, Iterable<string>][] = [];
  if (outputs.rows)
    contents.push([outputs.rows, (await import("../report/terminal/rows.js")).rowsCsv(fit, observations)]);
  if (outputs.subjects && model.kind === "joint")
    contents.push([outputs.subjects, (await import("../report/terminal/rows.js")).columnsCsv(await model.subjects())]);
  if (outputs.save && model.kind === "mixed")
    contents.push([outputs.save, [await model.save({ effects: flags.saveEffects })]]);
  await writeOutputs(contents);
  return statistics.converged ? EXIT.done : EXIT.notConverged;
}
