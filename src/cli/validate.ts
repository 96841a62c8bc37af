import { loadModel } from "../api/saved.js";
import { InputError } from "../errors.js";
import { READ_OPTIONS } from "../options/reading.js";
import { checkLevel } from "../prediction/predict.js";
import { ACCURACY_OPTIONS, type AccuracyOptions } from "../prognosis/options.js";
import { joinSections, layOut } from "../report/terminal/text.js";
import { answersAsJson, answerTables } from "./answers.js";
import { type Arguments, valuesOfFlags } from "./arguments.js";
import { controlOf, EXIT, printJson, printOutput } from "./console.js";
import { naming, readData, readEventTables, readText } from "./inputs.js";

/** The `validate` command: a saved joint model's predictions, scored on other subjects. */
export async function runValidate({ operands: [modelFile, dataFile], values }: Arguments): Promise<number> {
  const level = checkLevel(values.level as number | undefined);
  const model = await naming(modelFile, () => loadModel(readText(modelFile)));
  if (model.kind !== "joint")
    throw new InputError(`validate scores the risks of a joint model, and ${modelFile} is a mixed one.`);
  const tables = {
    data: await readData(dataFile, valuesOfFlags(values, READ_OPTIONS)),
    ...(await readEventTables(values)),
  };
  const accuracy = await model.accuracy({
    ...valuesOfFlags(values, ACCURACY_OPTIONS),
    ...tables,
    ...controlOf(values),
  } as AccuracyOptions);
  if (values.json) printJson(answersAsJson({ accuracy }));
  else printOutput(joinSections((await answerTables({ accuracy }, { level }, [])).map(layOut)));
  return EXIT.done;
}
