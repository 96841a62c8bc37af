import { InputError } from "../errors.js";
import type { JointFit } from "../fit/joint/result.js";
import { jointStatistics } from "../fit/joint/statistics.js";
import type { MixedFit } from "../fit/result.js";
import { mixedStatistics } from "../fit/statistics.js";
import { hazardCodings } from "../model/joint/links.js";
import { responseModel } from "../model/parameters.js";
import { prognosisOf } from "../prognosis/request.js";
import { markerClusters } from "../residuals/joint-effects.js";
import { mixedClusters } from "../residuals/mixed.js";
import { seal } from "../saved/envelope.js";
import type { Field } from "../saved/field.js";
import { refuseIdsInTerms } from "../saved/ids.js";
import { jointFile } from "../saved/joint.js";
import { mixedFile } from "../saved/mixed.js";
import { isRecord } from "../table/table.js";

export interface SaveOptions {
  /** Whether to include each cluster's id and random effects, which conditional predictions need. */
  effects?: boolean;
}

function wantsEffects(options: unknown = {}): boolean {
  if (isRecord(options)) {
    const { effects = false, ...others } = options;
    if (typeof effects === "boolean" && Object.keys(others).length === 0) return effects;
  }
  throw new InputError("save gives JSON text and writes no file. Its one option is { effects: true } or false.");
}

/** What is written is read back first, so that no file is handed out that would later be refused. */
function write<Contents>(kind: string, file: Field<Contents>, contents: Contents): string {
  const json = file.write(contents) as object;
  file.read(json, "");
  return seal({ kind, ...json });
}

export async function saveMixed(fit: MixedFit, options?: SaveOptions): Promise<string> {
  const { coding } = fit.design;
  const withEffects = wantsEffects(options);
  if (!withEffects) refuseIdsInTerms([coding]);
  return write("mixed", mixedFile(), {
    statistics: mixedStatistics(fit),
    model: responseModel(coding, fit),
    effects: withEffects ? await mixedClusters(fit) : undefined,
  });
}

export async function saveJoint(fit: JointFit, options?: SaveOptions): Promise<string> {
  const { coding } = fit.design;
  const { markers } = coding;
  const withEffects = wantsEffects(options);
  if (!withEffects) refuseIdsInTerms(markers, hazardCodings(coding), fit.design.coding.options.subset);
  return write("joint", jointFile(), {
    statistics: jointStatistics(fit),
    model: prognosisOf(fit),
    effects: withEffects ? await Promise.all(markers.map((_, m) => markerClusters(fit, m))) : undefined,
  });
}
