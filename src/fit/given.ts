import { errorDesign, errorVariances } from "../covariance/error-design.js";
import { errorParametersFrom, errorTerms } from "../covariance/fitted.js";
import { InputError } from "../errors.js";
import type { Transform } from "../families/family.js";
import type { Block } from "../model/blocks.js";
import { blocksOf, mapBlocks, plainBlockNames } from "../model/blocks.js";
import type { Design, GroupCoding } from "../model/design.js";
import { correlationKeys, factorEntries, isLinear } from "../model/effects.js";
import { readMixture } from "../model/mixture.js";
import { covarianceTerm, type Parameter } from "../model/parameter-table.js";
import { layoutOf, type Parameters, pack } from "../model/parameters.js";
import { checkTies, constraintCount } from "../model/tied-terms.js";
import { semidefiniteFactor } from "../numeric/cholesky.js";
import { zeros } from "../numeric/matrix.js";
import { filterGaussian } from "../posterior/gaussian-filter.js";
import { clusterPosteriors } from "../posterior/mixed.js";
import { labelsOf } from "../table/labels.js";
import { describeRow, findColumn, requireColumn } from "../table/lookup.js";
import { nearest } from "../table/nearest.js";
import type { Table } from "../table/table.js";
import type { MixedFit } from "./result.js";

export type GivenParameter = Pick<Parameter, "component" | "term" | "group" | "estimate">;

export interface GivenEffect {
  group: string;
  level: string | number;
  term: string;
  estimate: number;
}

/** The rows of a table of parameters, with their names as text even where they look like numbers. */
export function parametersIn(table: Table): object[] {
  const texts = ["component", "term", "group"].flatMap((field) => {
    const column = findColumn(table, field);
    return column ? [{ field, ...labelsOf(column) }] : [];
  });
  const estimates = requireColumn(table, "estimate");
  return Array.from({ length: table.rowCount }, (_, row) => ({
    ...Object.fromEntries(texts.map(({ field, codes, levels }) => [field, levels[codes[row]]])),
    estimate: "values" in estimates ? estimates.values[row] : Number(estimates.levels[estimates.codes[row]]),
  }));
}

/** Refuses a list that is not made of objects with a number for `estimate` and these text fields. */
export function checkEntries(name: string, entries: unknown, fields: string[]): void {
  if (!Array.isArray(entries)) throw new InputError(`${name} must be a list of { ${fields.join(", ")}, estimate }.`);
  entries.forEach((entry, i) => {
    const lacking =
      fields.find((field) => typeof entry?.[field] !== "string") ?? (Number.isFinite(entry.estimate) ? "" : "estimate");
    if (lacking)
      throw new InputError(
        `Entry ${i + 1} of ${name} needs ${lacking === "estimate" ? "a number" : "text"} for "${lacking}".`,
      );
  });
}

/** A model with parameters from elsewhere. Its `logLik` is the unrestricted one at them, with one grouping factor. */
export function givenFit(design: Design, given: GivenParameter[], effects?: GivenEffect[]): MixedFit {
  const parameters = readParameters(design, given);
  const layout = layoutOf(design.coding);
  const singular = design.coding.groups.flatMap(({ name, names }, g) =>
    names
      .filter((_, a) => parameters.factors[g].values[a * names.length + a] === 0)
      .map((term) => ({ group: name, term })),
  );
  return {
    kind: "mixed",
    design,
    method: "given",
    estimates: { values: pack(layout, parameters), directions: zeros(0, layout.size) },
    logLik: design.groups.length > 1 ? Number.NaN : logLikAt(design, parameters),
    parameterCount: given.length - constraintCount(design.coding),
    integration: { description: "none: the parameters were given" },
    converged: true,
    singular,
    notes: [],
    givenEffects: effects && readEffects(design, effects),
  };
}

const logLikAt = (design: Design, parameters: Parameters): number =>
  isLinear(design.coding) ? filterGaussian(design, parameters).logLik : clusterPosteriors(design, parameters).logLik();

const describe = (component: string, term: string, group?: string) =>
  `${component} ${term}${group ? ` in ${group}` : ""}`;

function readParameters(design: Design, given: GivenParameter[]): Parameters {
  const { coding } = design;
  const unused = new Map<string, number>();
  for (const { component, term, group, estimate } of given) {
    const label = describe(
      component,
      term,
      component === "random" ? (group ?? coding.groups[0].name) : coding.serial?.arm && group,
    );
    if (unused.has(label)) throw new InputError(`The parameters hold "${label}" twice.`);
    unused.set(label, estimate);
  }
  /** The value given under the first label, or another spelling of it. */
  const read = (...labels: string[]): number => {
    const label = labels.find((spelling) => unused.has(spelling)) ?? labels[0];
    const estimate = unused.get(label);
    unused.delete(label);
    if (estimate !== undefined) return estimate;
    const near = nearest(label, [...unused.keys()]);
    throw new InputError(`The parameters lack "${label}".${near ? ` They hold "${near}".` : ""}`);
  };
  const blocks = blocksOf(coding);
  const readTerm = (component: string, term: string, transform?: Transform, group?: string): number => {
    const value = read(describe(component, term, group));
    if (!transform) return value;
    const [lower, upper] = transform.range;
    if (value > lower && value < upper) return transform.toRaw(value);
    throw new InputError(
      `${term} must be above ${lower}${upper < Infinity ? ` and below ${upper}` : ""}, not ${value}.`,
    );
  };
  const readBlock = ({ component, terms, transform }: Block) =>
    Float64Array.from(terms, (term) => readTerm(component, term, transform));
  const parameters: Parameters = {
    ...mapBlocks((name) => (plainBlockNames(coding).includes(name) ? readBlock(blocks[name]) : new Float64Array(0))),
    ...errorParametersFrom(
      coding,
      errorTerms(coding).map(({ component, term, transform, group }) => readTerm(component, term, transform, group)),
    ),
    mixture: readMixture(coding, (term) => readTerm("mixture", term)),
    factors: coding.groups.map((group) => readFactor(group, read)),
  };
  if (unused.size) throw new InputError(`The model has no parameter "${[...unused.keys()].join('", "')}".`);
  const variances = coding.variance ? errorVariances(errorDesign(design), parameters) : [];
  const bad = variances.findIndex((variance) => !(variance > 0 && variance < Infinity));
  if (bad >= 0) {
    throw new InputError(
      `The variance parameters give ${describeRow(design.table, design.rows[bad])} an error variance of ${variances[bad]}.`,
    );
  }
  return parameters;
}

function readFactor(group: GroupCoding, read: (...labels: string[]) => number) {
  const { name, names } = group;
  const size = names.length;
  const covariance = new Float64Array(size * size);
  const { rows, columns } = factorEntries(correlationKeys(group), true);
  rows.forEach((a, k) => {
    const spellings = [covarianceTerm(names, a, columns[k]), covarianceTerm(names, columns[k], a)];
    covariance[a * size + columns[k]] = read(...spellings.map((term) => describe("random", term, name)));
  });
  checkTies(group, covariance);
  // Estimates on the boundary, copied to a few digits, may stray just past it.
  const values = semidefiniteFactor(covariance, size, 2e-3);
  if (values) return { rows: size, columns: size, values };
  throw new InputError(
    `The variances and covariances given for ${name} imply a negative variance or a correlation beyond ±1.`,
  );
}

/** Levels that the data lack are passed over, unless that leaves some without effects: the ids would not match then. */
function readEffects({ coding, groups }: Design, given: GivenEffect[]): Float64Array[] {
  const places = groups.map(({ levels }) => new Map(levels.map((level, place) => [level, place])));
  const effects = groups.map(({ levels }, g) =>
    new Float64Array(levels.length * coding.groups[g].names.length).fill(Number.NaN),
  );
  const strays: (string | undefined)[] = [];
  for (const { group, level, term, estimate } of given) {
    const g = coding.groups.findIndex(({ name }) => name === group);
    const a = coding.groups[g]?.names.indexOf(term) ?? -1;
    if (a < 0) throw new InputError(`randomEffects names ${term} in ${group}, which the formula does not have.`);
    const place = places[g].get(String(level));
    if (place === undefined) strays[g] = String(level);
    else effects[g][place * coding.groups[g].names.length + a] = estimate;
  }
  coding.groups.forEach(({ name, names }, g) => {
    const gap = effects[g].findIndex(Number.isNaN);
    if (gap < 0 || strays[g] === undefined) return;
    const level = groups[g].levels[Math.floor(gap / names.length)];
    throw new InputError(
      `randomEffects has ${name} "${strays[g]}", which the data lack, and nothing for "${level}". Ids must be spelled alike.`,
    );
  });
  return effects;
}
