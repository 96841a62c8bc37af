import { loadModel, type SavedJointModel, type SavedModel } from "../api/saved.js";
import { InputError } from "../errors.js";
import { READ_OPTIONS } from "../options/reading.js";
import { flagOf } from "../options/spec.js";
import type { MarkerPredictOptions } from "../prognosis/marker-means.js";
import type { RiskHistoryOptions, SurvivalOptions } from "../prognosis/options.js";
import { besideData, columnsCsv } from "../report/csv.js";
import { probabilityColumn } from "../residuals/probabilities.js";
import type { Table } from "../table/table.js";
import type { Csv } from "../table/write-csv.js";
import { type Arguments, type Values, valuesOfFlags } from "./arguments.js";
import { controlOf, EXIT, printOutput } from "./console.js";
import { MEAN_FLAGS, RISK_FLAGS } from "./flags.js";
import { naming, readData, readEventTables, readText } from "./inputs.js";
import { planOutputs, writeOutputs } from "./outputs.js";

async function means(model: SavedModel, data: Table, values: Values): Promise<Csv> {
  const options = {
    target: "marginal",
    level: values.level,
    ...valuesOfFlags(values, MEAN_FLAGS),
  } as MarkerPredictOptions;
  const { estimate, probabilities = [], ...uncertainty } = await model.predict(data, options);
  const rows = Int32Array.from(estimate, (_, row) => row);
  const name = `fitted_${options.target}${options.scale && options.scale !== "formula" ? `_${options.scale}` : ""}`;
  const byLevel = probabilities.flatMap(({ level, estimate: share, ...own }) => [
    [probabilityColumn(options.target, level), share],
    ...Object.entries(own).map(([column, values]) => [`${column}_${level}`, values]),
  ]);
  const computed = {
    row: rows.map((row) => row + 1),
    [name]: estimate,
    ...uncertainty,
    ...Object.fromEntries(byLevel),
  };
  return besideData(data, [...data.columns.keys()], rows, computed);
}

async function risks(model: SavedJointModel, data: Table, values: Values): Promise<Csv> {
  const { history, markerPath, ...given } = valuesOfFlags(values, RISK_FLAGS);
  const options = { ...given, level: values.level, ...(await readEventTables(values)), ...controlOf(values) };
  if (history && markerPath) throw new InputError("Choose one of --history and --marker-path.");
  if (history) return columnsCsv(await model.riskHistory(data, options as RiskHistoryOptions));
  const fromLast = { from: "last", ...options } as SurvivalOptions;
  return columnsCsv(await (markerPath ? model.markerPath(data, fromLast) : model.survival(data, fromLast)));
}

/** Whether the flags ask for risks or for fitted means. */
function wantsRisks({ kind }: SavedModel, values: Values): boolean {
  const [riskFlag] = Object.keys(valuesOfFlags(values, RISK_FLAGS));
  const [meanFlag] = Object.keys(valuesOfFlags(values, MEAN_FLAGS));
  const jointFlag = riskFlag ?? (values.marker !== undefined && "marker");
  if (kind === "mixed" && jointFlag)
    throw new InputError(`${flagOf(jointFlag)} is for joint models, and this one is mixed.`);
  if (riskFlag && meanFlag)
    throw new InputError(`${flagOf(riskFlag)} is for risks and ${flagOf(meanFlag)} for fitted means. Choose one.`);
  if (kind === "joint" && !riskFlag && !meanFlag) {
    throw new InputError(
      "This is a joint model. Give --times or --window for risks, or --target for a marker's fitted means.",
    );
  }
  return riskFlag !== undefined;
}

export async function runPredict({ operands: [modelFile, dataFile], values }: Arguments): Promise<number> {
  const { out, events, episodes } = values as { out?: string; events?: string; episodes?: string };
  const output = planOutputs({ out }, [modelFile, dataFile, events, episodes]).get("out");
  const model = await naming(modelFile, () => loadModel(readText(modelFile)));
  const isRisk = wantsRisks(model, values);
  const data = await readData(dataFile, valuesOfFlags(values, READ_OPTIONS));
  const pieces = await (isRisk && model.kind === "joint" ? risks(model, data, values) : means(model, data, values));
  if (output) await writeOutputs([[output, pieces]]);
  else for (const piece of pieces) printOutput(new TextDecoder().decode(piece));
  return EXIT.done;
}
