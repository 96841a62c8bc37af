import type { JointModel } from "../api/joint-model.js";
import { fitMixed, fromParameters, type GivenOptions, type MixedModel } from "../api/mixed-model.js";
import { checkOptions } from "../options/check.js";
import type { JointOptions, MixedOptions, ModelKind } from "../options/model.js";
import type { Table } from "../table/table.js";
import { type Values, valuesOfFlags } from "./arguments.js";
import { controlOf } from "./console.js";
import { EITHER_MODEL_FLAGS } from "./flags.js";
import { readEstimates, readEventTables } from "./inputs.js";

export type FittedModel = MixedModel | JointModel;

/** The options of the fit among the flags, checked. The tables are still file names, so they are left out. */
export function modelOptions(kind: ModelKind, values: Values): Values {
  const { events, episodes, ...options } = valuesOfFlags(values, EITHER_MODEL_FLAGS);
  checkOptions(kind, { ...options, events: events && [], episodes: episodes && [] });
  return options;
}

/** Fits the model that the flags describe, or takes its parameters as given. */
export async function makeModel(kind: ModelKind, data: Table, values: Values): Promise<FittedModel> {
  const options = { ...modelOptions(kind, values), ...controlOf(values) };
  if (kind === "joint") {
    const { fitJoint } = await import("../api/joint-model.js");
    return fitJoint(data, { ...options, ...(await readEventTables(values)) } as JointOptions);
  }
  if (values.parameters === undefined) return fitMixed(data, options as MixedOptions);
  return fromParameters(data, { ...options, ...(await readEstimates(values.parameters as string)) } as GivenOptions);
}
