import type { Diagnosis, Finding } from "../checks/diagnosis.js";
import { diagnose } from "../checks/index.js";
import { checkpoint } from "../control.js";
import type { JointFit } from "../fit/joint/result.js";
import type { MixedFit } from "../fit/result.js";
import { designsOf, type Fit, responsesOf, statisticsOf } from "../inference/fits.js";
import { jointParameterTable } from "../model/joint/parameter-table.js";
import { type Parameter, parameterTable } from "../model/parameter-table.js";
import { responseModel } from "../model/parameters.js";
import { commandLine, inputOptions } from "../options/command-line.js";
import { checkLevel } from "../prediction/predict.js";
import { jointObservations } from "../residuals/joint-observations.js";
import type { Observations } from "../residuals/observations.js";
import { jointResponses, replicateJoint } from "../residuals/replicates/joint.js";
import { mixedResponse, replicateMixed } from "../residuals/replicates/mixed.js";
import { averageBlocks } from "./answers.js";
import type { Panel, Report, Section } from "./content.js";
import type { ReportOptions } from "./options.js";
import { errorCovariancePanels } from "./panels/error-covariance.js";
import { usualSpan } from "./panels/risk.js";
import { averageSurvivalSection } from "./sections/average-survival.js";
import { dropoutSection, eventSection } from "./sections/event.js";
import { findingsOf } from "./sections/findings.js";
import { methodsParagraph } from "./sections/methods.js";
import {
  clustersSection,
  isSampled,
  meansSection,
  pictureFindings,
  type Responses,
  residualsSection,
} from "./sections/pictured.js";
import { predictionSection } from "./sections/prediction.js";
import { panelsBlock } from "./sections/response.js";
import { sensitivitySection } from "./sections/sensitivity.js";
import { meansTable } from "./terminal/means.js";
import { describeFit, overviewFacts } from "./terminal/overview.js";
import { parameterTables } from "./terminal/parameters.js";

/** What differs between the two kinds of model. */
interface Pictured extends Responses {
  observations: Observations;
  /** Those that only this kind has. */
  sections: Section[];
  pictureOf?(finding: Finding): Panel | undefined;
}

async function pictureMixed(fit: MixedFit, options: ReportOptions): Promise<Pictured> {
  const study = await replicateMixed(fit, options);
  const whole = study.design === fit.design ? study : await mixedResponse(fit);
  return { whole: [whole], studies: [study], joint: false, observations: whole.observed.columns, sections: [] };
}

async function pictureJoint(fit: JointFit, parameters: Parameter[], options: ReportOptions): Promise<Pictured> {
  const study = await replicateJoint(fit, options);
  const { section, pictureOf } = eventSection(study, parameters, checkLevel(options.level));
  const sections = [
    ...(fit.design.coding.causes.length > 0 ? [dropoutSection(study)] : []),
    section,
    ...(await averageSurvivalSection(fit, options.survival, options)),
    await predictionSection(study, usualSpan(fit), options, options.accuracy),
  ];
  return {
    whole: jointResponses(fit),
    studies: study.markers,
    joint: true,
    observations: jointObservations(fit),
    sections,
    pictureOf,
  };
}

/** A report is handed on, and the folders that lead to a file may name a person or a project. */
const nameOf = (path: string): string => path.replace(/^.*[/\\]/s, "");

/** The files of the tables that were attached to the data, by option, without their folders. */
function attachedFiles({ kind }: Fit, { commandOptions }: ReportOptions): [option: string, file: string][] {
  return inputOptions(kind).flatMap(({ name, type }): [string, string][] => {
    const path = (commandOptions as Record<string, unknown> | undefined)?.[name];
    return type === "table" && typeof path === "string" ? [[name, nameOf(path)]] : [];
  });
}

const attachedFacts = (fit: Fit, options: ReportOptions): [label: string, text: string][] =>
  attachedFiles(fit, options).map(([name, file]) => [`${name[0].toUpperCase()}${name.slice(1)}`, `from ${file}`]);

/** The command that fits some options, naming the files and not their folders. Nothing if no file was named. */
function commandOf(fit: Fit, model: object | undefined, options: ReportOptions): string | undefined {
  const { file, commandOptions } = options;
  if (file === undefined || model === undefined) return undefined;
  const { events, episodes } = fit.kind === "joint" ? fit.design.source : {};
  const files = { events, episodes, ...Object.fromEntries(attachedFiles(fit, options)) };
  return commandLine(fit.kind, nameOf(file), { ...model, ...commandOptions, ...files, parameters: undefined });
}

function withoutFolders(fit: Fit, diagnosis: Diagnosis, options: ReportOptions): Diagnosis {
  const renamed = <Proposed extends Pick<Finding, "fix" | "command">>(proposed: Proposed): Proposed => ({
    ...proposed,
    command: commandOf(fit, proposed.fix, options) ?? proposed.command,
  });
  const { findings, simpler } = diagnosis;
  return { ...diagnosis, findings: findings.map(renamed), simpler: simpler && renamed(simpler) };
}

function sensitivitySections(fit: Fit, options: ReportOptions): Section[] {
  const { sensitivity } = options;
  if (!sensitivity) return [];
  const steps = sensitivity.steps.map((step) => ({
    ...step,
    command: commandOf(fit, step.options, options) ?? step.command,
  }));
  return [sensitivitySection({ ...sensitivity, steps })];
}

function titleOf(fit: Fit, file?: string): string {
  const responses = designsOf(fit)
    .map(({ coding }) => coding.response.label)
    .join(", ");
  const name = file && nameOf(file);
  return `${responses}${fit.kind === "joint" ? " and the time to an event" : ""}${name && name !== "-" ? ` in ${name}` : ""}`;
}

/** Everything that a report shows, as plain data. A fit that did not converge gets its estimates and no more. */
export async function composeReport(fit: Fit, options: ReportOptions): Promise<Report> {
  const { title = titleOf(fit, options.file), credit, means, commandOptions, signal, onProgress, threads } = options;
  const level = checkLevel(options.level);
  const statistics = statisticsOf(fit);
  const parameters =
    fit.kind === "mixed"
      ? parameterTable(responseModel(fit.design.coding, fit), level)
      : jointParameterTable(fit.design.coding, fit.estimates, level);
  const heading = {
    title,
    credit,
    kind: describeFit(fit),
    facts: [...overviewFacts(fit, statistics), ...attachedFacts(fit, options)],
  };
  const estimates: Section = {
    id: "estimates",
    title: "Estimates",
    blocks: [
      { kind: "tables", tables: parameterTables(fit, parameters, level) },
      ...panelsBlock(responsesOf(fit).flatMap((model, m) => errorCovariancePanels(`response${m + 1}`, model))),
    ],
  };
  if (!fit.converged) return { ...heading, ...findingsOf(statistics), sections: [estimates] };

  const found =
    options.diagnosis ??
    (await diagnose(fit, { commandOptions, timeLimit: options.timeLimit, signal, onProgress, threads }));
  const diagnosis = withoutFolders(fit, found, options);
  const pictured = await (fit.kind === "mixed" ? pictureMixed(fit, options) : pictureJoint(fit, parameters, options));
  await checkpoint(options, { task: "Summarizing the residuals", done: 0 });
  const residuals = residualsSection(pictured);
  const methods = methodsParagraph(fit, statistics, diagnosis, pictured.whole[0].effectsSource, isSampled(pictured));
  const sections: Section[] = [
    estimates,
    ...sensitivitySections(fit, options),
    ...(means ? [{ id: "averages", title: "Averaged means", blocks: averageBlocks(means) }] : []),
    meansSection(pictured, meansTable(fit, statistics, pictured.observations)),
    residuals,
    ...pictured.sections,
    clustersSection(pictured, diagnosis),
    { id: "methods", title: "Methods", blocks: [{ kind: "quotation", text: methods }] },
  ];
  const pictures = pictureFindings(diagnosis, pictured, sections, residuals, pictured.pictureOf);
  return {
    ...heading,
    ...findingsOf(statistics, diagnosis, pictures),
    sections: sections.filter(({ blocks }) => blocks.length > 0),
  };
}
