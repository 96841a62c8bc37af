import type { Control } from "../../control.js";
import { InputError } from "../../errors.js";
import type { JointFit } from "../../fit/joint/result.js";
import { type AverageSurvival, averageSurvival } from "../../prognosis/average-survival.js";
import type { ContentBlock, Section } from "../content.js";
import { averageSurvivalPanels } from "../panels/average-survival.js";
import { averageSurvivalTables } from "../terminal/survival.js";

const CURVE_POINTS = 20;

/** The answer that was `given`, drawn over the whole of follow-up. Without one, only a recurrent event is drawn. */
export async function averageSurvivalSection(
  fit: JointFit,
  given: AverageSurvival | undefined,
  { signal, onProgress }: Control,
): Promise<Section[]> {
  const { baseline, recurrent } = fit.design.coding;
  if (!given && !recurrent) return [];
  const { by, at, level } = given ?? {};
  const times = Array.from({ length: CURVE_POINTS }, (_, k) => (baseline.horizon * (k + 1)) / CURVE_POINTS);
  const blocks: ContentBlock[] = [];
  try {
    const curves = await averageSurvival(fit, { by, at, level, times, signal, onProgress });
    const estimates = curves.estimates.filter(({ measure }) => given || measure === "recurrences");
    blocks.push({ kind: "panels", panels: averageSurvivalPanels(fit.design, { ...curves, estimates }) });
    if (!given) blocks.push(...curves.notes.map((text) => ({ kind: "note", text }) as const));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    blocks.push({ kind: "note", text: `The curves cannot be drawn. ${error.message}` });
  }
  if (given) blocks.push({ kind: "tables", tables: averageSurvivalTables(given) });
  return [{ id: "average-survival", title: given ? "Survival in the population" : "Recurrences", blocks }];
}
