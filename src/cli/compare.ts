import { compareModels } from "../api/model.js";
import { InputError } from "../errors.js";
import { commandLine } from "../options/command-line.js";
import { READ_OPTIONS } from "../options/reading.js";
import { comparisonTables } from "../report/terminal/inference.js";
import { joinSections, layOut } from "../report/terminal/text.js";
import { type Arguments, type Values, valuesOfFlags } from "./arguments.js";
import { controlOf, EXIT, printError, printJson, printOutput } from "./console.js";
import { readData } from "./inputs.js";
import { type FittedModel, makeModel, modelOptions } from "./model.js";

const kindOf = ({ event, recurrent }: Values) => (event === undefined && recurrent === undefined ? "mixed" : "joint");

/** Each model's flags: one for each part between separators, and for each formula of a mixed model. */
function listModels({ values, variants }: Arguments): Values[] {
  const models = [values, ...variants.map((changes) => ({ ...values, ...changes }))].flatMap((flags) =>
    kindOf(flags) === "mixed" ? [flags.formula].flat().map((formula) => ({ ...flags, formula })) : [flags],
  );
  if (models.length < 2)
    throw new InputError("Give at least two models: repeat --formula, or add --vs and the options that differ.");
  for (const flags of models) modelOptions(kindOf(flags), flags);
  return models;
}

export async function runCompare(parsed: Arguments): Promise<number> {
  const [file] = parsed.operands;
  const shared: Values = Object.assign({}, parsed.values, ...parsed.variants);
  const candidates = listModels(parsed);
  const data = await readData(file, valuesOfFlags(shared, READ_OPTIONS));
  const models: FittedModel[] = [];
  for (const flags of candidates) {
    models.push(await makeModel(kindOf(flags), data, flags));
    if (models[models.length - 1].statistics().converged) continue;
    printError(`mixlens: model ${models.length} did not converge, so nothing is compared.`);
    return EXIT.notConverged;
  }
  const comparison = await compareModels(models, controlOf(shared));
  const commands = candidates.map((flags, at) => `  ${at + 1}  ${commandLine(kindOf(flags), file, flags)}`);
  if (shared.json) printJson(comparison);
  else printOutput(joinSections([["Models", ...commands], ...comparisonTables(comparison).map(layOut)]));
  return EXIT.done;
}
