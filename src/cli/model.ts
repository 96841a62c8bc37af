import { fitMixed, fromParameters, type GivenOptions, type MixedModel } from "../api/mixed-model.js";
import { checkOptions } from "../options/check.js";
import { MODEL_OPTIONS, type ModelKind } from "../options/specs.js";
import type { MixedOptions } from "../options.js";
import { READ_OPTIONS } from "../table/read-options.js";
import { pick, type Values } from "./arguments.js";
import { onProgress } from "./console.js";
import { readData, readEstimates } from "./inputs.js";

export type Model = MixedModel;

/** Reads the data, and fits the model that the flags describe or takes its parameters as given. */
export async function makeModel(kind: ModelKind, file: string, values: Values): Promise<Model> {
  const options = { ...pick(values, MODEL_OPTIONS[kind]), onProgress };
  checkOptions(kind, options);
  const data = await readData(file, pick(values, READ_OPTIONS));
  if (values.parameters === undefined) return fitMixed(data, options as MixedOptions);
  return fromParameters(data, { ...options, ...(await readEstimates(values.parameters as string)) } as GivenOptions);
}
