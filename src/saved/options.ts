import { limits } from "../limits.js";
import {
  ASSOCIATIONS,
  BASELINE_NAMES,
  CONTRASTS,
  type Contrasts,
  DATE_UNITS,
  FAMILY_NAMES,
  LINK_NAMES,
} from "../options/model.js";
import { choice, converted, either, type Field, list, optional, real, record, text, whole } from "./field.js";

export const familyName = () => choice(...FAMILY_NAMES);

export const linkName = () => choice(...LINK_NAMES);

export const baselineName = () => choice(...BASELINE_NAMES);

export const associationName = () => choice(...ASSOCIATIONS);

const oneOrMore = <Value>(field: Field<Value>) => either(Array.isArray, list(field, 1), field);

/** As a list, since a column may have any name and an object's keys may not. */
const references = (): Field<Record<string, string>> =>
  converted(
    list(record({ column: text(), level: text() })),
    (pairs) => Object.fromEntries(pairs.map(({ column, level }) => [column, level])),
    (levels) => Object.entries(levels).map(([column, level]) => ({ column, level })),
  );

const contrastsByColumn = (): Field<Record<string, Contrasts>> =>
  converted(
    list(record({ column: text(), kind: choice(...CONTRASTS) })),
    (pairs) => Object.fromEntries(pairs.map(({ column, kind }) => [column, kind])),
    (kinds) => Object.entries(kinds).map(([column, kind]) => ({ column, kind })),
  );

const commonOptions = () => ({
  weights: optional(text()),
  variance: optional(text()),
  dispersion: optional(text()),
  zero: optional(text()),
  zeroModel: optional(choice("inflated", "hurdle")),
  varianceLink: optional(choice("log", "identity")),
  correlation: optional(text()),
  se: optional(choice("model", "robust")),
  reference: optional(references()),
  contrasts: optional(either((value) => typeof value === "string", choice(...CONTRASTS), contrastsByColumn())),
  subset: optional(text()),
  dateUnit: optional(choice(...DATE_UNITS)),
  nodes: optional(either((value) => typeof value === "string", choice("auto"), whole(1, limits.nodesPerDimension))),
  effectsMixture: optional(whole(1, limits.mixtureComponents)),
  effects: optional(choice("mode", "mean")),
  seed: optional(whole(Number.MIN_SAFE_INTEGER)),
});

export const mixedOptions = () =>
  record({
    formula: text(),
    family: optional(familyName()),
    link: optional(linkName()),
    method: optional(choice("REML", "ML")),
    df: optional(choice("satterthwaite", "kenward-roger")),
    time: optional(text()),
    ...commonOptions(),
  });

export const jointOptions = () =>
  record({
    formula: oneOrMore(text()),
    event: optional(text()),
    recurrent: optional(text()),
    time: text(),
    family: optional(oneOrMore(familyName())),
    link: optional(oneOrMore(linkName())),
    baseline: optional(baselineName()),
    knots: optional(list(real())),
    association: optional(oneOrMore(text())),
    laterVisits: optional(choice("refuse", "ignore", "use")),
    censored: optional(either((value) => typeof value === "string", text(), real())),
    information: optional(choice("all", "markers")),
    ...commonOptions(),
  });
