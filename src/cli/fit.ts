import type { ModelKind } from "../options/specs.js";
import { summarySections } from "../report/terminal/summary.js";
import { joinSections } from "../report/terminal/text.js";
import { checkLevel } from "../residuals/predict.js";
import type { Values } from "./arguments.js";
import { print } from "./console.js";
import { EXIT } from "./exit.js";
import { makeModel } from "./model.js";
import { type Output, planOutputs, writeOutputs } from "./outputs.js";

interface FitFlags {
  events?: string;
  parameters?: string;
  level?: number;
  json?: true;
  rows?: string;
  save?: string;
  saveEffects?: true;
}

export async function runFit(kind: ModelKind, file: string, values: Values): Promise<number> {
  const flags = values as FitFlags;
  const level = checkLevel(flags.level);
  const outputs = planOutputs({ rows: flags.rows, save: flags.save }, [file, flags.events, flags.parameters]);
  const model = await makeModel(kind, file, values);
  const { fit } = model;
  const statistics = model.statistics();
  const parameters = model.parameters({ level });
  const observations = await model.observations();
  if (flags.json) print(`${JSON.stringify({ statistics, parameters }, null, 2)}\n`);
  else print(joinSections(summarySections({ fit, statistics, parameters, level, observations })));
  const contents: [Output, Iterable<string>][] = [];
  if (outputs.rows)
    contents.push([outputs.rows, (await import("../report/terminal/rows.js")).rowsCsv(fit, observations)]);
  if (outputs.save)
    contents.push([
      outputs.save,
      [await (await import("../api/saved-write.js")).saveMixed(fit, { effects: flags.saveEffects })],
    ]);
  await writeOutputs(contents);
  return statistics.converged ? EXIT.done : EXIT.notConverged;
}
