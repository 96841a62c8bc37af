import type { Random } from "../numeric/random.js";
import type { FamilyName } from "../options/model.js";
import type { Link } from "./links.js";
import type { NodeSums } from "./node-sums.js";

/**
 * One response at one value of its linear predictor η: what a family reads, and what it writes.
 * Numbers travel in a reused object because a call that is not inlined would box them.
 */
export class Point {
  y = 0.5;
  eta = 0.5;
  /** The prior weight or number of trials. `evaluate` ignores it: its results are per unit of weight. */
  weight = 1;
  /** σ², θ, the shape or the precision. */
  dispersion = 1;
  /** The logit of the probability of a structural zero. */
  zeroLogit = 0.5;
  /** A search for the mode needs derivatives alone, and may spare the logarithm. */
  needsKernel = true;

  /** The part of log p(y) that depends on η. */
  logKernel = 0.5;
  /** Its derivative in η, and minus its second derivative. */
  score = 0.5;
  curvature = 0.5;
  /** Its derivatives in log `dispersion` and in `zeroLogit`. */
  dispersionScore = 0;
  zeroScore = 0;

  /** Of y, written by `moments`. */
  mean = 0.5;
  variance = 0.5;
}

/** A response distribution with its link. */
export interface Family {
  name: FamilyName;
  /** As it is written in a sentence. */
  title: string;
  link: Link;
  discrete: boolean;
  support: { holds(y: number): boolean; wanted: string };
  /** The name of the dispersion parameter, where the family has one, and a guess from the mean squared residual. */
  dispersion?: { term: string; guess(mean: number, variance: number): number };
  /** The part of the weighted log p(y) that is free of η, and its derivative in log `dispersion`. */
  logConstant(y: number, weight: number, dispersion: number): number;
  constantScore?(y: number, weight: number, dispersion: number): number;
  evaluate(point: Point): void;
  /** A faster `evaluate` over a grid, for kernels yη − b(e^η): it subtracts the weighted b, and `NodeSums` adds yη. */
  sweep?(point: Point, nodes: NodeSums): void;
  /** Var(y) at unit weight, at most quadratic in the mean. */
  variance(mean: number, dispersion: number): number;
  /** The variance of y on the scale of the link, near a typical mean: what an ICC sets the effects against. */
  linkVariance(mean: number, dispersion: number): number;
  /** Replaces the usual moments, when the mean of y is not the inverse link. See `moments`. */
  moments?(point: Point, spread: number): void;
  /** P(Y ≤ y). */
  cdf(point: Point): number;
  draw(point: Point, random: Random): number;
}

export const counts: Family["support"] = {
  holds: (y) => Number.isInteger(y) && y >= 0,
  wanted: "whole numbers from 0 up",
};
