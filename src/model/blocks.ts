import { errorTerms, hasOwnSds } from "../covariance/fitted.js";
import { positive, type Transform } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import type { MixedCoding } from "./design.js";
import { mixtureTerms } from "./mixture.js";

/** The kinds of parameter that describe one response, apart from the covariance of its random effects. */
export const BLOCK_NAMES = ["fixed", "zero", "dispersion", "shape", "variance", "correlation", "mixture"] as const;

export type BlockName = (typeof BLOCK_NAMES)[number];

/** The first column of the table of parameters. */
export type Component = Exclude<BlockName, "shape"> | "threshold" | "random" | "event" | "association" | "baseline";

/** Some parameters of one kind, and how the user sees them. Packing, units, tables and saving are loops over blocks. */
export interface Block {
  component: Component;
  /** A name for each parameter. A block that the model lacks has none. */
  terms: string[];
  /** Without it the parameters are coefficients, which are shown as they are and tested against zero. */
  transform?: Transform;
}

/** A value for each block. */
export const mapBlocks = <Value>(make: (name: BlockName) => Value): Record<BlockName, Value> => ({
  fixed: make("fixed"),
  zero: make("zero"),
  dispersion: make("dispersion"),
  shape: make("shape"),
  variance: make("variance"),
  correlation: make("correlation"),
  mixture: make("mixture"),
});

export function blocksOf(coding: MixedCoding): Record<BlockName, Block> {
  const { dispersion, shape } = chooseFamily(coding.options);
  const coefficients = (component: Exclude<BlockName, "shape" | "correlation" | "mixture">): Block => ({
    component,
    terms: coding[component]?.names ?? [],
  });
  /** Without a formula, the dispersion is one positive number under the family's own name for it. */
  const spread = (option: "variance" | "dispersion"): Block =>
    dispersion?.option === option && !coding[option]
      ? { component: "dispersion", terms: [dispersion.term], transform: positive(dispersion.exponent) }
      : coefficients(option);
  return {
    fixed: coefficients("fixed"),
    zero: coefficients("zero"),
    dispersion: spread("dispersion"),
    shape: {
      component: shape?.component ?? "dispersion",
      terms: shape?.terms(coding.response.levels ?? []) ?? [],
      transform: shape?.transform,
    },
    variance: spread("variance"),
    correlation: {
      component: "correlation",
      terms: errorTerms(coding)
        .slice(hasOwnSds(coding) ? 1 : 0)
        .map(({ term }) => term),
    },
    mixture: { component: "mixture", terms: mixtureTerms(coding) },
  };
}

/** The blocks whose parameters are reported one by one. The rest make up the mixture and `errorTerms`. */
export const plainBlockNames = (coding: MixedCoding): BlockName[] =>
  BLOCK_NAMES.filter(
    (name) => name !== "correlation" && name !== "mixture" && !(name === "variance" && hasOwnSds(coding)),
  );
