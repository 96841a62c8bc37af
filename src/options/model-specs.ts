import { limits } from "../limits.js";
import {
  ASSOCIATIONS,
  BASELINE_NAMES,
  CONTRASTS,
  DATE_UNITS,
  FAMILY_NAMES,
  LINK_NAMES,
  type ModelKind,
} from "./model.js";
import { type OptionSpec, SEED } from "./spec.js";

const formula: OptionSpec = {
  name: "formula",
  type: "text",
  required: true,
  placeholder: "formula",
  help: "the model in lme4's syntax, such as 'y ~ time + (time | id)'",
};
const family: OptionSpec = {
  name: "family",
  type: "choice",
  choices: FAMILY_NAMES,
  default: "gaussian",
  help: "the distribution of the response",
};
const link: OptionSpec = {
  name: "link",
  type: "choice",
  choices: LINK_NAMES,
  help: "the link function, if not the family's usual one",
};

export const EVENTS: OptionSpec = {
  name: "events",
  type: "table",
  placeholder: "file",
  help: "one row per subject or per (start, stop] interval, if the visits lack the event's columns",
};

export const EPISODES: OptionSpec = {
  name: "episodes",
  type: "table",
  placeholder: "file",
  help: "one row per interval at risk of the recurrent event",
};

const errorModel: OptionSpec[] = [
  { name: "weights", type: "column", help: "prior weights: Gaussian variance σ²/w, or binomial trials" },
  {
    name: "variance",
    type: "text",
    placeholder: "terms",
    help: "what the Gaussian error variance depends on, such as '~ time'",
  },
  {
    name: "dispersion",
    type: "text",
    placeholder: "terms",
    help: "what the log of another family's dispersion depends on, such as '~ arm + (1 | id)'",
  },
  {
    name: "varianceLink",
    type: "choice",
    choices: ["log", "identity"],
    default: "log",
    help: "the scale on which the error variance is linear",
  },
  {
    name: "correlation",
    type: "text",
    placeholder: "structure",
    help: "a subject's Gaussian errors: 'us(visit | id)', cs, toep, ar1, car1 and more",
  },
  {
    name: "se",
    type: "choice",
    choices: ["model", "robust"],
    default: "model",
    help: "standard errors from the model, or robust by cluster",
  },
];

const zeroPart: OptionSpec[] = [
  {
    name: "zero",
    type: "text",
    placeholder: "terms",
    help: "the logit of the probability of a structural zero, such as '~ 1'",
  },
  {
    name: "zeroModel",
    type: "choice",
    choices: ["inflated", "hurdle"],
    default: "inflated",
    help: "whether the count part can give zeros too, or cannot",
  },
];

const general = (effects: string): OptionSpec[] => [
  {
    name: "subset",
    type: "text",
    placeholder: "condition",
    help: "use only the rows that meet it, such as 'age >= 18'",
  },
  { name: "reference", type: "pairs", placeholder: "column=level", help: "the reference level of a factor" },
  {
    name: "contrasts",
    type: "pairs",
    choices: CONTRASTS,
    default: "treatment",
    placeholder: "[column=]kind",
    help: "how all factors are coded, or the one named",
  },
  {
    name: "dateUnit",
    type: "choice",
    choices: DATE_UNITS,
    help: "the unit in which dates count as time",
  },
  {
    name: "nodes",
    type: "integer",
    choices: ["auto"],
    range: [1, limits.nodesPerDimension],
    default: "auto",
    placeholder: "count",
    help: "quadrature nodes per dimension; 1 is Laplace",
  },
  {
    name: "effectsMixture",
    type: "integer",
    range: [1, limits.mixtureComponents],
    default: "1",
    placeholder: "count",
    help: "the number of normals that the random effects are a mixture of",
  },
  {
    name: "effects",
    type: "choice",
    choices: ["mode", "mean"],
    default: effects,
    help: "the posterior summary that estimates the random effects",
  },
  SEED,
];

/** Every option of a fit, in the order that help and forms show them. */
export const MODEL_OPTIONS: Record<ModelKind, readonly OptionSpec[]> = {
  mixed: [
    formula,
    family,
    link,
    {
      name: "method",
      type: "choice",
      choices: ["REML", "ML"],
      default: "REML",
      help: "how a Gaussian model is fitted; all others use ML",
    },
    {
      name: "df",
      type: "choice",
      choices: ["satterthwaite", "kenward-roger"],
      default: "satterthwaite",
      help: "degrees of freedom for the t and F tests of a Gaussian model",
    },
    { name: "time", type: "column", help: "the column that orders a cluster's rows" },
    ...errorModel,
    ...zeroPart,
    ...general("mode"),
  ],
  joint: [
    { ...formula, list: "also", help: "one model for each marker, such as 'y ~ time + (time | id)'" },
    {
      name: "event",
      type: "text",
      placeholder: "formula",
      help: "the event model, 'Surv(stop, status) ~ x' or 'Surv(start, stop, status) ~ x'",
    },
    { name: "time", type: "column", required: true, help: "the column of visit times" },
    EVENTS,
    {
      name: "recurrent",
      type: "text",
      placeholder: "formula",
      help: "an event that repeats, 'Surv(start, stop, status) ~ x', beside the event or in its place",
    },
    EPISODES,
    { ...family, list: "also", help: "the distribution of each marker" },
    { ...link, list: "also" },
    {
      name: "baseline",
      type: "choice",
      choices: BASELINE_NAMES,
      default: "spline",
      help: "the baseline hazard",
    },
    {
      name: "knots",
      type: "number",
      list: "only",
      placeholder: "times",
      help: "the baseline's interior knots, if not at quantiles of the event times",
    },
    {
      name: "association",
      type: "text",
      placeholder: "terms",
      choices: ASSOCIATIONS,
      list: "also",
      default: "value",
      help: "what of the marker drives the hazard, also as 'value(lag = 2)', 'slope(marker = 2)' or 'value:x'",
    },
    {
      name: "laterVisits",
      type: "choice",
      choices: ["refuse", "ignore", "use"],
      default: "refuse",
      help: "what to do about visits after a non-fatal event, or after censoring",
    },
    {
      name: "censored",
      type: "text",
      numeric: true,
      placeholder: "status",
      help: "competing risks: the status that means censored; every other is a cause",
    },
    {
      name: "information",
      type: "choice",
      choices: ["all", "markers"],
      default: "all",
      help: "whether the event time informs the random effects too",
    },
    ...errorModel,
    ...zeroPart,
    ...general("mean"),
  ],
};
