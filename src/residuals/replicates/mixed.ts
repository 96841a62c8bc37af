import { type Control, checkpoint } from "../../control.js";
import type { MixedFit } from "../../fit/result.js";
import { parametersOf } from "../../fit/result.js";
import { withResponses } from "../../model/censoring.js";
import { codeDesign } from "../../model/coding/rows.js";
import type { Design } from "../../model/design.js";
import { hasRandomEffects } from "../../model/effects.js";
import { takeRows } from "../../numeric/matrix.js";
import { seededRandom } from "../../numeric/random.js";
import { effectsKind } from "../../posterior/effects.js";
import { mixedEffects, mixedObservations } from "../mixed.js";
import { drawResponses } from "../simulate.js";
import {
  type FittedResponse,
  normals,
  pointLimit,
  REPLICATES,
  type Realization,
  type ReplicatedResponse,
} from "./response.js";
import { sampleRows } from "./sample.js";

async function realize(fit: MixedFit): Promise<Realization> {
  return { y: fit.design.y, columns: await mixedObservations(fit), effects: (await mixedEffects(fit)).estimates };
}

function effectsSource({ design, givenEffects }: MixedFit, isWhole: boolean): string {
  if (!hasRandomEffects(design.coding)) return "none, as the model has no random effects";
  if (givenEffects) return "as given with the parameters";
  const rows = design.groups.length > 1 ? "all rows" : "all of the cluster’s rows";
  return `posterior ${effectsKind(design.coding)}, from ${rows}${isWhole ? "" : " in the sample"}`;
}

/** The fit on some of its rows, with the effects that were given for their clusters. */
function restrict(fit: MixedFit, design: Design): MixedFit {
  const givenEffects = fit.givenEffects?.map((values, g) => {
    const places = new Map(fit.design.groups[g].levels.map((level, place) => [level, place]));
    const all = { rows: places.size, columns: values.length / places.size, values };
    const kept = design.groups[g].levels.map((level) => places.get(level) as number);
    return takeRows(all, kept).values;
  });
  return { ...fit, design, givenEffects };
}

export async function mixedResponse(fit: MixedFit, isWhole = true): Promise<FittedResponse> {
  return {
    id: "y",
    design: fit.design,
    parameters: parametersOf(fit),
    observed: await realize(fit),
    effectsSource: effectsSource(fit, isWhole),
  };
}

/** Each replicate has new random effects and errors, and its own b̂, so that it is shrunk as the real data are. */
export async function replicateMixed(whole: MixedFit, control: Control): Promise<ReplicatedResponse> {
  const { coding, table } = whole.design;
  const { seed } = coding.options;
  const rows = sampleRows(whole.design, seededRandom(seed, REPLICATES + 1));
  const fit = rows ? restrict(whole, codeDesign(coding, table, rows)) : whole;
  const { design } = fit;
  const parameters = parametersOf(fit);
  const replicates: Realization[] = [];
  for (let done = 0; done < REPLICATES; done++) {
    await checkpoint(control, { task: "Simulating from the model", done, total: REPLICATES });
    // Stream 0 randomizes discrete residuals, which must not share its numbers with the responses.
    const random = seededRandom(seed, done + 1);
    const y = drawResponses(design, parameters, random);
    replicates.push(await realize({ ...fit, design: withResponses(design, y), givenEffects: undefined }));
    const { columns } = replicates[done];
    if ("std_sequential" in columns) columns.std_sequential = normals(y.length, random);
  }
  return { ...(await mixedResponse(fit, !rows)), replicates, pointLimit: pointLimit(1) };
}
