import type { JointDesign } from "../../model/joint/design.js";
import { AT_RISK, exposureMoments } from "../../model/joint/exposure.js";
import { logHazards } from "../../model/joint/hazard-coefficients.js";
import { type HazardRows, hazardRows } from "../../model/joint/hazard-rows.js";
import { featureColumns } from "../../model/joint/links.js";
import { type JointParameters, jointLayout } from "../../model/joint/parameters.js";
import { eventCoding, hazardsOf, type Process, RECURRENT } from "../../model/joint/processes.js";
import type { Moments } from "../../model/joint/time-rule.js";
import { batches, columnOf } from "../../numeric/columns.js";
import { type Matrix, take, zeros } from "../../numeric/matrix.js";
import type { AssociationKind } from "../../options/model.js";
import type { Effects } from "../../posterior/effects.js";
import { accumulate, type HazardSums, type MarkerLink } from "./sums.js";

/** The value, slope or area of a marker, or its square about `centre`. */
interface TestedLink {
  marker: number;
  association: AssociationKind;
  centre?: number;
  /** A value for each subject that it is multiplied by. */
  modifier?: Float64Array;
}

/** A term that might be added to the log hazard: links to a marker, or columns that are free of the random effects. */
export interface TestedFeature {
  links?: TestedLink[];
  /** `covariates` are the model's own, at the same moments. */
  columns?(moments: Moments, covariates: (column: number) => Float64Array): Float64Array[];
  /** Times at which `columns` are not smooth. */
  knots?: number[];
}

/** Of one cause. The model's `own` coefficients come first, and `added` has the places of each term's. */
export interface HazardScores extends HazardSums {
  own: number;
  added: number[][];
}

/** The same model with an association for each of the links, after its own. The model's parameters give them no effect. */
function widen(design: JointDesign, links: TestedLink[]): JointDesign {
  const { coding } = design;
  const added = links.map(({ marker, association }) => ({ marker, kind: association }));
  return { ...design, coding: { ...coding, associations: [...coding.associations, ...added] } };
}

/** The same model with its time integrals cut at more knots. */
function withKnots(design: JointDesign, process: Process, more: number[]): JointDesign {
  const { coding } = design;
  const event = eventCoding(coding, process);
  const baseline = { ...event.baseline, knots: [...event.baseline.knots, ...more].sort((a, b) => a - b) };
  return {
    ...design,
    coding: { ...coding, ...(process === RECURRENT ? { recurrent: { ...event, baseline } } : { baseline }) },
  };
}

/** Each stratum's baseline basis, then the covariates, as the first columns of `terms`. */
function writeOwnColumns({ coding: whole, features, strata }: HazardRows, process: Process, terms: Matrix): void {
  const { baseline, covariates } = featureColumns(whole, process);
  const coding = eventCoding(whole, process);
  const basis = covariates - baseline;
  const [first, count] = [basis * coding.strata.labels.length, coding.covariates.names.length];
  for (let j = 0, from = 0, at = 0; j < terms.rows; j++, from += features.columns, at += terms.columns) {
    for (let k = 0; k < basis; k++) terms.values[at + strata[j] * basis + k] = features.values[from + baseline + k];
    for (let k = 0; k < count; k++) terms.values[at + first + k] = features.values[from + covariates + k];
  }
}

function writeColumn({ rows, columns, values }: Matrix, place: number, column: Float64Array): void {
  for (let j = 0; j < rows; j++) values[j * columns + place] = column[j];
}

/** The scores of adding each term to the log hazard at `place` among the model's hazards, with their information. */
export function hazardScores(
  design: JointDesign,
  parameters: JointParameters,
  posterior: Effects,
  place: number,
  tested: TestedFeature[],
): HazardScores {
  const { coding } = design;
  const { process, cause } = hazardsOf(coding)[place];
  const event = eventCoding(coding, process);
  const testedLinks = tested.flatMap(({ links = [] }) => links);
  const wide = widen(design, testedLinks);
  const finer = withKnots(
    design,
    process,
    tested.flatMap(({ knots = [] }) => knots),
  );
  const { baseline, covariates, links } = featureColumns(wide.coding, process);
  const spans = jointLayout(coding).markers;
  const ownCount = links.length - testedLinks.length;
  const markerLink = (l: number, column: number, { centre, modifier }: Partial<TestedLink> = {}): MarkerLink => {
    const { at, marker } = links[l];
    return {
      at,
      centre,
      modifier,
      place: column,
      fixed: parameters.markers[marker].fixed,
      effects: spans[marker].effects,
    };
  };
  const plainCount = (covariates - baseline) * event.strata.labels.length + event.covariates.names.length;
  const ownLinks = links.slice(0, ownCount).map((_, l) => markerLink(l, plainCount + l));
  const own = plainCount + ownLinks.length;
  let result: HazardScores | undefined;

  for (const subjects of batches(design.ids.length)) {
    const intervals = { subjects, from: design.entry && take(design.entry, subjects), to: take(design.stop, subjects) };
    const moments = exposureMoments(
      finer,
      process,
      intervals,
      subjects.map((subject) => design.cause[subject]),
      1,
    );
    const { starts, weights, events } = moments;
    // An event of another cause adds nothing to this hazard's likelihood.
    const exposures = weights.map((weight, j) =>
      events[j] === AT_RISK ? weight : events[j] === cause ? Number.NaN : 0,
    );
    const rows = hazardRows(wide, moments, process);
    const { features } = rows;
    const columns = tested.map((term) => term.columns?.(moments, (c) => columnOf(features, covariates + c)) ?? []);
    let size = own;
    const added = tested.map((term, k) => (term.links ?? columns[k]).map(() => size++));
    result ??= { scores: new Float64Array(size), information: new Float64Array(size * size), own, added };

    const terms = zeros(exposures.length, size);
    writeOwnColumns(rows, process, terms);
    for (const [k, term] of columns.entries())
      for (const [c, column] of term.entries()) writeColumn(terms, added[k][c], column);
    const newLinks = tested.flatMap(({ links: each = [] }, k) =>
      each.map((link, c) => markerLink(ownCount + testedLinks.indexOf(link), added[k][c], link)),
    );
    const lines = logHazards(rows, parameters, place);
    accumulate({ subjects, starts, exposures, features, lines, terms }, [...ownLinks, ...newLinks], posterior, result);
  }
  return result as HazardScores;
}
