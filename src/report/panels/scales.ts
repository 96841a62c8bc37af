import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import { effectsOn, hasRandomEffects } from "../../model/effects.js";
import type { FittedResponse } from "../../residuals/replicates/response.js";
import type { Convention } from "../content.js";

/** One way to standardize a residual. */
export interface Scale {
  key: string;
  label: string;
  column: "std_conditional" | "std_predictive" | "std_loo" | "std_sequential" | "std_marginal";
  /** For an axis. */
  name: string;
  text: string;
  convention: Convention;
}

export const NOT_USED = "not used";
export const NO_DENOMINATOR = "none";
/** Of a mean or a probability over all clusters. */
export const AVERAGED: Convention = {
  target: "marginal",
  denominator: NO_DENOMINATOR,
  effects: "not used: b is integrated out",
};

export const familyOf = ({ design }: FittedResponse): Family => chooseFamily(design.coding.options);

/** Whether the mean is η and the errors lie symmetrically around it, as normal ones do. */
export const isGaussian = (response: FittedResponse): boolean => familyOf(response).units?.shifts === true;

/** The SD that a conditional residual is divided by. */
function conditionalDenominator(response: FittedResponse): string {
  const { groups } = response.design.coding;
  if (groups.some((group) => effectsOn(group, "variance").size > 0))
    return "the row’s fitted error SD, with its cluster’s own variance effect";
  return familyOf(response).normal ? "the row’s fitted error SD, σ̂" : "the row’s fitted conditional SD (Pearson)";
}

export function conditionalScale(response: FittedResponse): Scale {
  return {
    key: "conditional",
    label: "Conditional",
    column: "std_conditional",
    name: "Std. residual (conditional)",
    text: hasRandomEffects(response.design.coding)
      ? "The response less its cluster’s own fitted mean, over the fitted SD of that row. b̂ has seen the row, so these are shrunk towards zero, most in small clusters. The bands are shrunk in the same way."
      : "The response less its fitted mean, over the fitted SD of that row.",
    convention: {
      target: "conditional",
      denominator: conditionalDenominator(response),
      effects: response.effectsSource,
    },
  };
}

export function sequentialScale(response: FittedResponse, joint: boolean): Scale {
  const given = joint ? "earlier visits and being event-free" : "the cluster’s earlier rows";
  const discrete = familyOf(response).normal
    ? ""
    : " For a discrete or censored response they are randomized, with a fixed seed.";
  return {
    key: "sequential",
    label: "Sequential",
    column: "std_sequential",
    name: "Sequential residual",
    text: `Each row set against its forecast from ${given}. If the model is right, these are independent and standard normal.${discrete}`,
    convention: {
      target: `given ${given}`,
      denominator: "none: the normal score of the row in its forecast",
      effects: "integrated out, given only what came before",
    },
  };
}

export const MARGINAL_SCALE: Scale = {
  key: "marginal",
  label: "Marginal",
  column: "std_marginal",
  name: "Std. residual (marginal)",
  text: "The response less the mean over all clusters. Those of one cluster are correlated.",
  convention: { target: "marginal", denominator: "the row’s marginal SD", effects: NOT_USED },
};

/** The scales that the reader can switch among: those that the model defines. */
export function scalesOf(response: FittedResponse, joint: boolean): Scale[] {
  const predictive: Scale = {
    key: "predictive",
    label: "Predictive",
    column: "std_predictive",
    name: "Predictive residual",
    text: "The conditional residual, over the SD that a new measurement of the same cluster would have. For rows that b̂ has seen, it is smaller still than the conditional one.",
    convention: {
      target: "conditional",
      denominator: "√(σ̂² + z V̂ zᵀ), with V̂ the posterior covariance of b",
      effects: response.effectsSource,
    },
  };
  const leftOut: Scale = {
    key: "loo",
    label: "Leave-one-out",
    column: "std_loo",
    name: "Leave-one-out residual",
    text: "Each row set against its prediction from all the other data, with the parameters held. This undoes the shrinkage, so that every row has an SD of 1.",
    convention: {
      target: "conditional, without the row itself",
      denominator: "the SD of the row given all other data",
      effects: "posterior mean, from the other rows",
    },
  };
  return [conditionalScale(response), predictive, leftOut, sequentialScale(response, joint)].filter(
    ({ column }) => column in response.observed.columns,
  );
}

export function isCount(response: FittedResponse): boolean {
  const { discrete, trials, categorical } = familyOf(response);
  return discrete && !trials && !categorical;
}
