import { InputError } from "../errors.js";
import { integrationTolerance } from "../numeric/ladder.js";
import type { Optimum } from "../numeric/optimizer.js";
import { errorVariances, phiOf } from "./error-model.js";
import type { Integration } from "./likelihood.js";
import { unpack } from "./parameters.js";
import type { Standard } from "./standard.js";

export interface Verdict {
  converged: boolean;
  /** The effects that have no variance beyond what those before them explain. Empty unless D̂ is on the boundary. */
  singular: { group: string; term: string }[];
  /** Sentences on what the reader of this fit must know. */
  notes: string[];
}

/** A diagonal entry of Λ counts as zero if removing it costs about a millionth of a unit of log-likelihood. */
const NEGLIGIBLE = 1e-5;
/** On the scale of a logit or a logarithm, an SD past this has run away. */
export const RUNAWAY_SD = 30;

/** Reads the optimum, and sets the diagonal entries of Λ that are on the boundary to exactly zero. */
export function judge(standard: Standard, optimum: Optimum, integration?: Integration): Verdict {
  const { layout, design, family } = standard;
  const { point, information } = optimum;
  const verdict: Verdict = { converged: optimum.converged, singular: [], notes: [] };
  layout.factors.forEach(({ at, size, rows, columns }, index) => {
    const { name, names } = design.coding.groups[index];
    for (let e = 0, i = at; e < size; e++, i++) {
      if (rows[e] !== columns[e]) continue;
      if (Math.abs(point[i]) < 0.05 && point[i] ** 2 * Math.abs(information[i * layout.size + i]) < NEGLIGIBLE) {
        point[i] = 0;
        verdict.singular.push({ group: name, term: names[rows[e]] });
      }
      if (family.name !== "gaussian" && Math.abs(point[i]) > RUNAWAY_SD) {
        verdict.converged = false;
        verdict.notes.push(
          `The variance of ${names[rows[e]]} in ${name} grows without limit: each cluster's responses are predicted perfectly.`,
        );
      }
    }
  });
  if (verdict.converged && !verdict.singular.length) refuseUnidentified(standard, optimum);
  verdict.notes.push(...boundaryNotes(standard, optimum));
  if (integration?.error && integration.error > 10 * integrationTolerance(optimum.value)) {
    verdict.notes.push(
      `The quadrature reached its largest grid, and the log-likelihood may be off by ${integration.error.toPrecision(2)}.`,
    );
  }
  return verdict;
}

/** Variances that trade off exactly against each other would be reported as whichever mix the search stopped at. */
function refuseUnidentified({ layout, design }: Standard, { information, root, flat }: Optimum): void {
  const { size } = layout;
  // Differences leave a flat direction a little curvature, so it shows as a variance inflated ten thousand times.
  const inflated = (i: number): boolean => {
    let variance = 0;
    for (let k = 0; k < root.rows; k++) variance += root.values[k * size + i] ** 2;
    return (
      variance > 1e5 ||
      (variance > 30 && variance * information[i * size + i] > 1e4) ||
      flat.some((direction) => Math.abs(direction[i]) > 0.05)
    );
  };
  const any = ({ at, size: length }: { at: number; size: number }) =>
    Array.from({ length }, (_, e) => at + e).some(inflated);
  const groups = design.coding.groups.filter((_, index) => any(layout.factors[index]));
  if (!groups.length) return;
  const parts = groups.map(({ name, names }) => `the variances of ${names.join(", ")} in ${name}`);
  if (any(layout.variance)) parts.push("the error variance");
  throw new InputError(
    `The data cannot identify ${parts.join(" and ")}: different values fit equally well. Use fewer random effects, or ones that vary within clusters and are not also fixed effects.`,
  );
}

function boundaryNotes({ layout, family, errors, design }: Standard, { point, root, converged }: Optimum): string[] {
  const notes: string[] = [];
  const parameters = unpack(layout, point);
  if (family.name === "negbin" && parameters.logDispersion > 11) {
    notes.push("theta has no finite estimate: the counts vary no more than Poisson counts, so use that family.");
  }
  const { at, size } = layout.zero;
  const vague = root.values.some(
    (value, k) => k % layout.size >= at && k % layout.size < at + size && Math.abs(value) > 30,
  );
  if (vague)
    notes.push(
      "The probability of a structural zero is 0 or 1 in some rows, so the zero part has no finite estimate there.",
    );
  if (errors.serial?.kind === "car1" && phiOf("car1", parameters.serial) < 1e-6) {
    notes.push("phi is on its boundary, 0: successive errors show no positive correlation.");
  }
  if (
    !converged &&
    errors.variance &&
    errors.link === "identity" &&
    errorVariances(errors, parameters.variance).some((value) => value < 1e-4)
  ) {
    notes.push(
      `The error variance of ${design.coding.response.label} falls to zero in some rows. The log scale keeps it positive.`,
    );
  }
  return notes;
}
