import type { DiagnoseOptions, Diagnosis } from "../checks/diagnosis.js";
import type { Sensitivity } from "../checks/sensitivity.js";
import { InputError } from "../errors.js";
import type { ModelKind } from "../options/model.js";
import { READ_OPTIONS } from "../options/reading.js";
import { checkLevel } from "../prediction/predict.js";
import { TABLE_FORMATS, type TablesOptions } from "../report/manuscript/options.js";
import { markerNames } from "../report/names.js";
import { findingsSection } from "../report/terminal/findings.js";
import { meansTable } from "../report/terminal/means.js";
import { summarySections } from "../report/terminal/summary.js";
import { joinSections, layOut } from "../report/terminal/text.js";
import {
  type AnswerFlags,
  type Answers,
  answersAsJson,
  answerTables,
  checkAnswerFlags,
  findAnswers,
} from "./answers.js";
import { type Values, valuesOfFlags } from "./arguments.js";
import { controlOf, EXIT, printError, printJson, printOutput } from "./console.js";
import { JOINT_READ_FLAGS } from "./flags.js";
import { readData } from "./inputs.js";
import { type FittedModel, makeModel, modelOptions } from "./model.js";
import { type Contents, type Output, planOutputs, writeOutputs } from "./outputs.js";

type FileFlag = "rows" | "subjects" | "save" | "report" | "tables";

interface FitFlags extends AnswerFlags, Partial<Record<FileFlag, string>> {
  events?: string;
  episodes?: string;
  parameters?: string;
  json?: true;
  saveEffects?: true;
  diagnose?: true;
  noDiagnose?: true;
  sensitivity?: true;
  sensitivityTerm?: string[];
  timeLimit?: number;
  /** For the report of an example. */
  title?: string;
  credit?: string;
}

interface Results {
  model: FittedModel;
  answers: Answers;
  diagnosis?: Diagnosis;
  sensitivity?: Sensitivity;
  /** What makes each fix's command the same as this one, but for the model. */
  checking: DiagnoseOptions;
}

/** The kind of file that --tables asks for, by the ending of its name. */
function tablesFormat(path: string): TablesOptions["format"] {
  const format = TABLE_FORMATS.find((ending) => path.toLowerCase().endsWith(`.${ending}`));
  if (format) return format;
  throw new InputError(`--tables takes a file whose name ends in .docx, .xlsx or .csv, not "${path}".`);
}

async function contentsOf(name: FileFlag, results: Results, flags: FitFlags): Promise<Contents> {
  const { model, answers, diagnosis, sensitivity, checking } = results;
  if (name === "report") {
    const { means, survival, accuracy } = answers;
    const { title, credit, level } = flags;
    return [
      await model.report({ ...checking, diagnosis, sensitivity, means, survival, accuracy, title, credit, level }),
    ];
  }
  if (name === "tables") {
    const { accuracy: _, ...results } = answers;
    return [
      await model.tables({ ...results, diagnosis, format: tablesFormat(flags.tables as string), level: flags.level }),
    ];
  }
  if (name === "save") return [await model.save({ effects: flags.saveEffects })];
  const { columnsCsv, rowsCsv } = await import("../report/csv.js");
  if (name === "subjects" && model.kind === "joint") return columnsCsv(await model.subjects());
  return rowsCsv(model.fit, await model.observations());
}

/** The `fit` and `joint` commands. Each part of the summary is printed as soon as it is known. */
export async function runFit(kind: ModelKind, file: string, values: Values): Promise<number> {
  const flags = values as FitFlags;
  const { rows, subjects, save, report, tables, events, episodes, json } = flags;
  const level = checkLevel(flags.level);
  if (flags.diagnose && flags.noDiagnose) throw new InputError("Choose one of --diagnose and --no-diagnose.");
  if (flags.sensitivity && flags.noDiagnose)
    throw new InputError("--sensitivity follows the findings, so it cannot go with --no-diagnose.");
  if (tables !== undefined) tablesFormat(tables);
  modelOptions(kind, values);
  const outputs = planOutputs({ save, rows, subjects, report, tables }, [file, events, episodes, flags.parameters]);
  const data = await readData(file, valuesOfFlags(values, READ_OPTIONS));
  checkAnswerFlags(flags, data);

  const model = await makeModel(kind, data, values);
  const statistics = model.statistics();
  const parameters = model.parameters({ level });
  const show = (sections: string[][]) => sections.length > 0 && printOutput(`\n${joinSections(sections)}`);
  if (!json) printOutput(joinSections(summarySections(model.fit, statistics, parameters, level)));
  if (!statistics.converged) {
    if (json) printJson({ statistics, parameters });
    printError(`mixlens: the fit did not converge${outputs.size > 0 ? ", so no file was written" : ""}.`);
    return EXIT.notConverged;
  }
  if (!json) show([layOut(meansTable(model.fit, statistics, await model.observations()))]);

  const answers = await findAnswers(model, flags);
  if (!json) show((await answerTables(answers, flags, markerNames(model.options))).map(layOut));
  const checking = {
    file,
    commandOptions: { ...valuesOfFlags(values, JOINT_READ_FLAGS), events, episodes, parameters: flags.parameters },
    timeLimit: flags.timeLimit,
    ...controlOf(values),
  };
  const isChecked = flags.sensitivity || (json ? flags.diagnose : !flags.noDiagnose);
  const diagnosis = isChecked ? await model.diagnose(checking) : undefined;
  if (diagnosis && !json) show([findingsSection(diagnosis)]);
  const sensitivity =
    flags.sensitivity && (await model.sensitivity({ ...checking, diagnosis, level, terms: flags.sensitivityTerm }));
  if (sensitivity && !json) show([(await import("../report/terminal/sensitivity.js")).sensitivityLines(sensitivity)]);
  // Each cluster's id and influence stay in the library.
  const findings = diagnosis && { ...diagnosis, clusters: undefined };
  if (json) printJson({ statistics, parameters, ...answersAsJson(answers), diagnosis: findings, sensitivity });

  const contents: [Output, Contents][] = [];
  for (const [name, output] of outputs)
    contents.push([output, await contentsOf(name, { model, answers, diagnosis, sensitivity, checking }, flags)]);
  await writeOutputs(contents);
  if (!json && outputs.size > 0) show([contents.map(([{ path }]) => `Wrote ${path}`)]);
  return EXIT.done;
}
