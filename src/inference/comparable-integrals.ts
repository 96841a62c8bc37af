// Likelihoods can be compared only if each is accurate, or all are approximated in the same way.
import type { Control } from "../control.js";
import { InputError } from "../errors.js";
import { fitDesign } from "../fit/mixed.js";
import { parametersOf } from "../fit/result.js";
import type { Fit } from "./fits.js";

/** How far the fit's log-likelihood may be from the exact integral. NaN if its method gives no estimate of that. */
export const integrationErrorOf = ({ integration }: Fit): number =>
  integration.description === "exact" ? 0 : (integration.error ?? Number.NaN);

const nodesOf = (fit: Fit) => fit.design.coding.options.nodes ?? "auto";

/** The method of integration, without the numbers of nodes and dimensions that it came to. */
const methodOf = ({ integration }: Fit): string =>
  integration.description.replace(/[\d,]+( to [\d,]+)? (nodes|points)( in each of \d+ dimensions)?/g, "");

async function byLaplace(fit: Fit, { signal, onProgress, threads }: Control): Promise<Fit> {
  if (fit.kind === "joint" || fit.integration.description === "exact") return fit;
  const { coding } = fit.design;
  const design = { ...fit.design, coding: { ...coding, options: { ...coding.options, nodes: 1 } } };
  return fitDesign(design, { start: parametersOf(fit), signal, onProgress, threads });
}

/**
 * The fits with likelihoods that can be compared, and what the reader must know of that. Laplace's approximation can be
 * several units below the integral, so it must never stand beside a finer rule. It is the one method that every mixed
 * model has, and is used for all when their methods differ and some error is unknown.
 */
export async function integratedAlike(fits: Fit[], control: Control): Promise<{ fits: Fit[]; notes: string[] }> {
  const integrated = fits.filter(({ integration }) => integration.description !== "exact");
  const [first] = integrated;
  const numberOf = (fit: Fit) => fits.indexOf(fit) + 1;
  const other = integrated.find((fit) => nodesOf(fit) !== nodesOf(first));
  if (other) {
    throw new InputError(
      `Models ${numberOf(first)} and ${numberOf(other)} have different nodes, so their likelihoods are different approximations. Use the same.`,
    );
  }
  const unknown = integrated.find((fit) => Number.isNaN(integrationErrorOf(fit)));
  if (!unknown) return { fits, notes: [] };
  const caveat = "Its error is not known, and need not be the same for models with different random effects.";
  const unlike = nodesOf(first) === "auto" && integrated.find((fit) => methodOf(fit) !== methodOf(unknown));
  if (!unlike) {
    const notes = [
      `Model ${numberOf(unknown)} rests on an approximation: ${unknown.integration.description}. ${caveat}`,
    ];
    return { fits, notes };
  }
  const methods = [unknown, unlike].map((fit) => `model ${numberOf(fit)}: ${fit.integration.description}`).join("; ");
  if (first.kind === "joint") {
    throw new InputError(`The models were integrated by different methods (${methods}). Fit all with the same nodes.`);
  }
  const refits: Fit[] = [];
  for (const fit of fits) refits.push(await byLaplace(fit, control));
  const reason = `The models were integrated by different methods (${methods})`;
  return { fits: refits, notes: [`${reason}, so all are compared by Laplace’s approximation. ${caveat}`] };
}
