import type { Control } from "../control.js";
import { errorDesign, errorVariances } from "../covariance/error-design.js";
import { InputError } from "../errors.js";
import { counts, type Family } from "../families/family.js";
import { chooseFamily } from "../families/index.js";
import { DISPERSION, pairOf } from "../families/point.js";
import { fitDesign } from "../fit/mixed.js";
import { type MixedFit, parametersOf } from "../fit/result.js";
import type { Design } from "../model/design.js";
import { effectsOn, hasNormalErrors, hasRandomEffects, meanParts } from "../model/effects.js";
import { overallFactor } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import { asColumn } from "../numeric/columns.js";
import { dot, times } from "../numeric/matrix.js";
import { gaussHermite } from "../numeric/quadrature.js";
import { mean } from "../numeric/summary.js";
import { addSpread, averaged, meansOf } from "../prediction/means.js";
import type { Fit } from "./fits.js";

/** The variance of the linear predictor and the noise around it, taken apart (Nakagawa and Schielzeth; Johnson). */
interface Shares {
  /** Of xβ over the rows, without offsets. */
  fixed: number;
  /** Each factor's mean z D zᵀ, and its share of all but `fixed`. */
  random: { group: string; variance: number; icc: number }[];
  /** The errors' variance, or that of the family on the link's scale, with any factor that has a level for each row. */
  residual: number;
  icc: number;
  r2Marginal: number;
  r2Conditional: number;
}

export interface Explained extends Shares {
  scale: "response" | "link";
  notes: string[];
}

/** The rows' average marginal mean, of the count part alone. */
const meanCount = (fit: MixedFit): number =>
  mean(meansOf(chooseFamily({ family: "poisson" }), averaged(fit.design, parametersOf(fit))));

/** That mean under the model with an intercept for its only fixed effect. */
async function typicalCount(fit: MixedFit, control: Control): Promise<number> {
  const { design } = fit;
  if (fit.method === "given") return meanCount(fit);
  const rows = design.y.length;
  const terms = [{ label: "(Intercept)", columns: [0], variables: [], inputs: [], slots: [0] }];
  const coding = { ...design.coding, fixed: { names: ["(Intercept)"], aliased: [], terms, variables: [], inputs: [] } };
  const fixed = asColumn(new Float64Array(rows).fill(1));
  return meanCount(await fitDesign({ ...design, coding, fixed }, control));
}

/** Enough for a smooth function of a normal log dispersion. */
const DISPERSION_NODES = 15;

/** The family's variance on the scale of the link, averaged over the rows' dispersions and their random effects. */
function noiseOf(design: Design, family: Family, parameters: Parameters, typical: number): number {
  if (hasNormalErrors(design.coding)) return mean(errorVariances(errorDesign(design), parameters));
  const { logDispersions, covariances } = averaged(design, parameters);
  const spreads = covariances?.[pairOf(DISPERSION, DISPERSION)];
  const { nodes, weights } = gaussHermite(spreads ? DISPERSION_NODES : 1);
  const noiseAt = (logDispersion: number) => family.linkVariance(typical, Math.exp(logDispersion), parameters.shape);
  const noises = logDispersions.map((centre, i) =>
    dot(
      weights,
      nodes.map((z) => noiseAt(centre + z * Math.sqrt(spreads?.[i] ?? 0))),
    ),
  );
  // Where the response is in its own units, a prior weight divides the variance of its error.
  if (!family.units?.shifts || !design.weights) return mean(noises);
  return mean(design.weights.map((weight, i) => noises[i % noises.length] / weight));
}

const hasInfiniteEffect = ({ unbounded = [] }: MixedFit): boolean => unbounded.some(({ block }) => block === "fixed");

/** The shares as a function of the parameters. What the family's noise takes from the mean is held at the fit's. */
export async function sharesFunction(fit: MixedFit, control: Control): Promise<(parameters: Parameters) => Shares> {
  const { design } = fit;
  const family = chooseFamily(design.coding.options);
  const count = design.y.length;
  const typical = family.support === counts ? await typicalCount(fit, control) : mean(design.y);
  const work = new Float64Array(count);
  return (parameters) => {
    const centre = mean(times(design.fixed, parameters.fixed, undefined, work));
    const squares = work.reduce((total, value) => total + (value - centre) ** 2, 0);
    const fixed = hasInfiniteEffect(fit) ? Number.NaN : squares / Math.max(1, count - 1);
    let residual = noiseOf(design, family, parameters, typical);
    const factors = design.coding.groups.flatMap((group, g) => {
      if (effectsOn(group, "fixed").size === 0) return [];
      addSpread(work.fill(0), design.random[g], overallFactor(parameters, g));
      if (count === 1 || design.groups[g].levels.length < count) return [{ group: group.name, variance: mean(work) }];
      residual += mean(work);
      return [];
    });
    const between = factors.reduce((total, { variance }) => total + variance, 0);
    return {
      fixed,
      random: factors.map((factor) => ({ ...factor, icc: factor.variance / (between + residual) })),
      residual,
      icc: hasRandomEffects(design.coding) ? between / (between + residual) : Number.NaN,
      r2Marginal: fixed / (fixed + between + residual),
      r2Conditional: (fixed + between) / (fixed + between + residual),
    };
  };
}

/** The intraclass correlation, and the marginal and conditional R². */
export async function explainedVariance(fit: Fit, control: Control = {}): Promise<Explained> {
  if (fit.kind !== "mixed") throw new InputError("ICC and R² are for mixed models, not joint ones.");
  const { coding, weights } = fit.design;
  const { link, trials } = chooseFamily(coding.options);
  const remarks: [unknown, string][] = [
    [!fit.converged, "The fit did not converge, so these shares cannot be relied on."],
    [
      coding.groups.some((group) => meanParts(group).some(({ names }) => names.join() !== "(Intercept)")),
      "With random slopes the correlation depends on the rows; the ICC is for an average one.",
    ],
    [!hasRandomEffects(coding), "The model has no random effects, and so no ICC."],
    [coding.serial && hasRandomEffects(coding), "The ICC leaves out the serial correlation of the errors."],
    [hasInfiniteEffect(fit), "A coefficient has no finite estimate, so there is no R²."],
    [coding.zero, "These leave out the zero part."],
    [weights && trials, "These are for a single trial."],
  ];
  const notes = remarks.filter(([applies]) => applies).map(([, note]) => note);
  return {
    scale: link.name === "identity" ? "response" : "link",
    ...(await sharesFunction(fit, control))(parametersOf(fit)),
    notes,
  };
}
