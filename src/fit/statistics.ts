import { chooseFamily } from "../families/index.js";
import { AUXILIARY_NAMES } from "../model/design.js";
import type { FamilyName, LinkName } from "../options/model.js";
import { effectsKind } from "../posterior/effects.js";
import type { MixedFit, MixedResult } from "./result.js";

/** What `statistics()` gives for every kind of model. */
export interface Statistics {
  /** Rows used, and rows dropped for a missing value or a weight of zero. */
  n: number;
  dropped: number;
  /** With the option `subset`, the rows that it left out. They do not count as dropped. */
  excluded?: number;
  groups: { name: string; levels: number }[];
  logLik: number;
  parameterCount: number;
  aic: number;
  bic: number;
  converged: boolean;
  /** Whether D̂ is on the boundary, and which effects have no variance beyond what those before them explain. */
  singular: boolean;
  singularTerms: { group: string; term: string }[];
  method: MixedResult["method"];
  /** How the random effects were integrated out, and an estimate of the error that leaves in `logLik`. */
  integration: string;
  integrationError?: number;
  /** What b̂ is. */
  effects: "mode" | "mean" | "given";
  /** Columns dropped because earlier ones determine them. */
  aliased: string[];
  notes: string[];
}

export interface MixedStatistics extends Statistics {
  family: FamilyName;
  link: LinkName;
}

type Outcome = Pick<
  MixedResult,
  "logLik" | "parameterCount" | "converged" | "singular" | "method" | "integration" | "notes"
>;

/** The part that a result alone determines. BIC counts `sampleSize` observations. */
export function outcomeStatistics(
  { logLik, parameterCount, converged, singular, method, integration, notes }: Outcome,
  sampleSize: number,
) {
  return {
    logLik,
    parameterCount,
    aic: 2 * (parameterCount - logLik),
    bic: parameterCount * Math.log(sampleSize) - 2 * logLik,
    converged,
    singular: singular.length > 0,
    singularTerms: singular.map((term) => ({ ...term })),
    method,
    integration: integration.description,
    ...(Number.isFinite(integration.error) && { integrationError: integration.error }),
    notes: [...notes],
  };
}

export function mixedStatistics(fit: MixedFit): MixedStatistics {
  const { coding, rows, table, groups } = fit.design;
  const dropped = fit.design.dropped.missing + fit.design.dropped.weightless;
  const { name, link } = chooseFamily(coding.options);
  return {
    n: rows.length,
    dropped,
    ...(coding.options.subset !== undefined && { excluded: table.rowCount - rows.length - dropped }),
    groups: coding.groups.flatMap(({ name, columns }, g) =>
      columns.length ? { name, levels: groups[g].levels.length } : [],
    ),
    family: name,
    link: link.name,
    ...outcomeStatistics(fit, rows.length),
    effects: fit.givenEffects ? "given" : effectsKind(coding),
    aliased: (["fixed", ...AUXILIARY_NAMES] as const).flatMap((name) => coding[name]?.aliased ?? []),
  };
}
