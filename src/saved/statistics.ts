import { choice, flag, list, optional, real, record, text, whole } from "./field.js";

/** What `statistics()` gives for every kind of model. */
export const commonStatistics = () => ({
  n: whole(),
  dropped: whole(),
  excluded: optional(whole()),
  groups: list(record({ name: text(), levels: whole() })),
  logLik: real(),
  parameterCount: whole(),
  aic: real(),
  bic: real(),
  converged: flag(),
  singular: flag(),
  singularTerms: list(record({ group: text(), term: text() })),
  method: choice("REML", "ML", "given"),
  integration: text(),
  integrationError: optional(real()),
  effects: choice("mode", "mean", "given"),
  aliased: list(text()),
  notes: list(text()),
});
