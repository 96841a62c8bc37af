import { limits } from "../limits.js";
import { choice, converted, either, type Field, list, optional, record, text, whole } from "./field.js";

export const familyName = () => choice("gaussian", "binomial", "poisson", "negbin", "gamma", "beta");

export const linkName = () => choice("identity", "log", "logit", "probit", "cloglog");

/** As a list, since a column may have any name and an object's keys may not. */
const references = (): Field<Record<string, string>> =>
  converted(
    list(record({ column: text(), level: text() })),
    (pairs) => Object.fromEntries(pairs.map(({ column, level }) => [column, level])),
    (levels) => Object.entries(levels).map(([column, level]) => ({ column, level })),
  );

const commonOptions = () => ({
  weights: optional(text()),
  variance: optional(text()),
  varianceLink: optional(choice("log", "identity")),
  correlation: optional(text()),
  reference: optional(references()),
  dateUnit: optional(choice("days", "weeks", "months", "years")),
  nodes: optional(either((value) => typeof value === "string", choice("auto"), whole(1, limits.nodesPerDimension))),
  effects: optional(choice("mode", "mean")),
  seed: optional(whole(Number.MIN_SAFE_INTEGER)),
});

export const mixedOptions = () =>
  record({
    formula: text(),
    family: optional(familyName()),
    link: optional(linkName()),
    method: optional(choice("REML", "ML")),
    time: optional(text()),
    zero: optional(text()),
    zeroModel: optional(choice("inflated", "hurdle")),
    ...commonOptions(),
  });
