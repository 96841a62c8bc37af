import { batches } from "../../model/joint/batches.js";
import type { JointDesign } from "../../model/joint/design.js";
import { logHazards } from "../../model/joint/hazard-coefficients.js";
import { type HazardRows, hazardRows } from "../../model/joint/hazard-rows.js";
import { featureColumns } from "../../model/joint/links.js";
import { type JointParameters, jointLayout } from "../../model/joint/parameters.js";
import { type Moments, type TimeRule, timeRule } from "../../model/joint/time-rule.js";
import { columnOf } from "../../numeric/columns.js";
import { type Matrix, take, zeros } from "../../numeric/matrix.js";
import type { AssociationKind } from "../../options/model.js";
import type { Effects } from "../../posterior/effects.js";
import { accumulate, type HazardSums, type MarkerLink } from "./sums.js";

/** The value, slope or area of a marker, or its square about `centre`. */
interface Link {
  marker: number;
  association: AssociationKind;
  centre?: number;
}

/** A term that might be added to the log hazard: a link to a marker, or columns that are free of the random effects. */
export interface HazardTerm {
  link?: Link;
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
function widen(design: JointDesign, links: Link[]): JointDesign {
  const { coding } = design;
  const added = links.map(({ marker, association }) => ({ marker, kind: association }));
  return { ...design, coding: { ...coding, associations: [...coding.associations, ...added] } };
}

/** The same model with its time integrals cut at more knots. */
function withKnots(design: JointDesign, more: number[]): JointDesign {
  const { coding } = design;
  const knots = [...coding.baseline.knots, ...more].sort((a, b) => a - b);
  return { ...design, coding: { ...coding, baseline: { ...coding.baseline, knots } } };
}

/** Each stratum's baseline basis, then the covariates, as the first columns of `terms`. */
function writeOwnColumns({ coding }: JointDesign, { features, strata }: HazardRows, terms: Matrix): void {
  const { baseline, covariates } = featureColumns(coding);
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

/** The scores of adding each term to one cause's log hazard, with their information. */
export function hazardScores(
  design: JointDesign,
  parameters: JointParameters,
  posterior: Effects,
  cause: number,
  tested: HazardTerm[],
): HazardScores {
  const { coding } = design;
  const testedLinks = tested.flatMap(({ link }) => link ?? []);
  const wide = widen(design, testedLinks);
  const finer = withKnots(
    design,
    tested.flatMap(({ knots = [] }) => knots),
  );
  const { baseline, covariates, links } = featureColumns(wide.coding);
  const spans = jointLayout(coding).markers;
  const ownCount = links.length - testedLinks.length;
  const pathOf = (l: number, place: number, centre?: number): MarkerLink => {
    const { at, marker } = links[l];
    return { at, centre, place, fixed: parameters.markers[marker].fixed, effects: spans[marker].effects };
  };
  const plainCount = (covariates - baseline) * coding.strata.labels.length + coding.covariates.names.length;
  const ownPaths = links.slice(0, ownCount).map((_, l) => pathOf(l, plainCount + l));
  const own = plainCount + ownPaths.length;
  let result: HazardScores | undefined;

  for (const subjects of batches(design.ids.length)) {
    const intervals = { subjects, from: design.entry && take(design.entry, subjects), to: take(design.stop, subjects) };
    const { moments, exposures, starts } = withEvents(design, subjects, timeRule(finer, intervals), cause);
    const rows = hazardRows(wide, moments);
    const { features } = rows;
    const columns = tested.map((term) => term.columns?.(moments, (c) => columnOf(features, covariates + c)) ?? []);
    let size = own;
    const added = tested.map(({ link }, k) => (link ? [size++] : columns[k].map(() => size++)));
    result ??= { scores: new Float64Array(size), information: new Float64Array(size * size), own, added };

    const terms = zeros(exposures.length, size);
    writeOwnColumns(wide, rows, terms);
    for (const [k, term] of columns.entries())
      for (const [c, column] of term.entries()) writeColumn(terms, added[k][c], column);
    const paths = [
      ...ownPaths,
      ...tested.flatMap(({ link }, k) =>
        link ? pathOf(ownCount + testedLinks.indexOf(link), added[k][0], link.centre) : [],
      ),
    ];
    const lines = logHazards(rows, parameters, cause);
    accumulate({ subjects, starts, exposures, features, lines, terms }, paths, posterior, result);
  }
  return result as HazardScores;
}

/** Each subject's quadrature points, then its event if it is of this cause, which has the exposure NaN. */
function withEvents(design: JointDesign, subjects: Int32Array, rule: TimeRule, cause: number) {
  const count = rule.times.length + subjects.filter((subject) => design.cause[subject] === cause).length;
  const moments = { subjects: new Int32Array(count), times: new Float64Array(count) };
  const exposures = new Float64Array(count).fill(Number.NaN);
  const starts = new Int32Array(subjects.length + 1);
  subjects.forEach((subject, i) => {
    let at = starts[i];
    for (let j = rule.starts[i]; j < rule.starts[i + 1]; j++, at++) {
      moments.times[at] = rule.times[j];
      exposures[at] = rule.weights[j];
    }
    if (design.cause[subject] === cause) moments.times[at++] = design.stop[subject];
    moments.subjects.fill(subject, starts[i], at);
    starts[i + 1] = at;
  });
  return { moments, exposures, starts };
}
