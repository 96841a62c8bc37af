import { loadModel } from "../api/saved.js";
import { InputError } from "../errors.js";
import { besideData } from "../report/terminal/rows.js";
import type { PredictOptions } from "../residuals/predict.js";
import { flagOf } from "../table/option-spec.js";
import { READ_OPTIONS } from "../table/read-options.js";
import { type Arguments, pick } from "./arguments.js";
import { print } from "./console.js";
import { EXIT } from "./exit.js";
import { JOINT_PREDICT_FLAGS } from "./flags.js";
import { naming, readData, readText } from "./inputs.js";
import { planOutputs, writeOutputs } from "./outputs.js";

export async function runPredict({ operands: [modelFile, dataFile], values }: Arguments): Promise<number> {
  const { out } = planOutputs({ out: values.out as string | undefined }, [modelFile, dataFile]);
  const model = await naming(modelFile, () => loadModel(readText(modelFile)));
  const [stray] = Object.keys(pick(values, JOINT_PREDICT_FLAGS));
  if (stray) throw new InputError(`${flagOf(stray)} is for joint models, and this one is mixed.`);
  const data = await readData(dataFile, pick(values, READ_OPTIONS));
  const { target = "marginal", given, level } = values as Partial<PredictOptions>;
  const { estimate, ...uncertainty } = await model.predict(data, { target, given, level });
  const rows = Int32Array.from(estimate, (_, row) => row);
  const computed = { row: rows.map((row) => row + 1), [`fitted_${target}`]: estimate, ...uncertainty };
  const pieces = besideData(data, [...data.columns.keys()], rows, computed);
  if (out) await writeOutputs([[out, pieces]]);
  else for (const piece of pieces) print(piece);
  return EXIT.done;
}
