import { errorDesign } from "../covariance/error-design.js";
import { ErrorModel } from "../covariance/error-model.js";
import { InputError } from "../errors.js";
import { chooseFamily } from "../families/index.js";
import { EffectsDensity } from "../likelihood/multilevel/effects-density.js";
import { affordableByTier, Hierarchy, laddersOf } from "../likelihood/multilevel/hierarchy.js";
import { ModeSearch } from "../likelihood/multilevel/mode-search.js";
import { nestingOf } from "../likelihood/multilevel/nesting.js";
import { assemble, sumByEffect } from "../likelihood/sparse/loadings.js";
import { structureOf } from "../likelihood/sparse/structure.js";
import { factorsOf, primaryGroup, sortByCluster } from "../model/clusters.js";
import type { Design } from "../model/design.js";
import { isLinear } from "../model/effects.js";
import { layoutOf, type Parameters, pack } from "../model/parameters.js";
import { responseRowsOf } from "../model/rows.js";
import type { Matrix } from "../numeric/matrix.js";
import { dotAt, multiply, transpose, zeros } from "../numeric/matrix.js";
import type { Effects } from "./effects.js";
import { nestedMoments } from "./nested-moments.js";

/** One entry of b: its factor, its level, and its place among that level's effects. */
type Effect = [group: number, level: number, term: number];

interface Posterior {
  estimate(effect: Effect): number;
  covariance(first: Effect, second: Effect): number;
}

/** The joint mode of all effects with the inverse curvature there, or their means and covariances. */
export function severalEffects(design: Design, parameters: Parameters, kind: "mode" | "mean"): Effects {
  const symmetric = isLinear(design.coding);
  const posterior = kind === "mode" || symmetric ? atMode(design, parameters) : byQuadrature(design, parameters);
  const estimates = design.groups.map(({ levels }, group) => zeros(levels.length, design.random[group].columns));
  const covariances = estimates.map(({ rows, columns: q, values }, group) => {
    const blocks = zeros(rows, q * q);
    for (let level = 0, at = 0; level < rows; level++) {
      for (let a = 0; a < q; a++) {
        values[level * q + a] = posterior.estimate([group, level, a]);
        for (let b = 0; b < q; b++) blocks.values[at++] = posterior.covariance([group, level, a], [group, level, b]);
      }
    }
    return blocks;
  });
  const effectAt = (index: number): Effect => {
    let [group, rest] = [0, index];
    while (rest >= estimates[group].values.length) rest -= estimates[group++].values.length;
    return [group, Math.floor(rest / estimates[group].columns), rest % estimates[group].columns];
  };
  return {
    estimates,
    covariances,
    covariance: (first, second) => posterior.covariance(effectAt(first), effectAt(second)),
  };
}

const impossible = ({ coding }: Design): InputError =>
  new InputError(`The parameters give ${coding.response.label} no finite likelihood.`);

function atMode(design: Design, parameters: Parameters): Posterior {
  const primary = primaryGroup(design);
  const clusters = sortByCluster(design.groups[primary], design.serial?.positions);
  const groups = factorsOf(design, clusters.order);
  const structure = structureOf({ groups, random: design.random, starts: clusters.starts, primary }, "effects");
  const { matrix } = structure;
  const density = new EffectsDensity(
    responseRowsOf(design, clusters.order, parameters),
    structure,
    parameters.shape.length,
  );
  const { rows } = density;
  const { loadings, fixedPart } = density.varying[0];
  const search = new ModeSearch(density, matrix.size);
  const { mode } = search;
  density.set(parameters);
  if (isLinear(design.coding)) {
    const errors = new ErrorModel(errorDesign(design, clusters));
    errors.set(parameters);
    const residuals = rows.y.map((y, j) => y - fixedPart[j]);
    if (!Number.isFinite(assemble(structure, errors.whiten(loadings, structure.width)).factor()))
      throw impossible(design);
    density.solve(sumByEffect(structure, loadings, errors.whiten(residuals, 1), 1, mode));
  } else if (!search.find()) throw impossible(design);
  matrix.invert();

  let solved = { column: -1, values: mode };
  const inverseAt = (row: number, column: number): number => {
    const place = matrix.placeOf(row, column);
    if (place >= 0) return matrix.values[place];
    if (solved.column !== column) solved = { column, values: matrix.solve(mode.map((_, i) => +(i === column))) };
    return solved.values[row];
  };
  const firstOf = ([group, level]: Effect): number => structure.factors[group].firsts[level];
  /** Λ₁ V Λ₂ᵀ, where V is the covariance of two levels' u. Callers ask for its entries in turn, so the last is kept. */
  let block = { row: -1, column: -1, covariances: zeros(0, 0) };
  const covariancesOf = (first: Effect, second: Effect): Matrix => {
    const [row, column] = [firstOf(first), firstOf(second)];
    if (block.row === row && block.column === column) return block.covariances;
    const [left, right] = [parameters.factors[first[0]], parameters.factors[second[0]]];
    const ofLatents = zeros(left.columns, right.columns);
    for (let a = 0, at = 0; a < left.columns; a++)
      for (let b = 0; b < right.columns; b++) ofLatents.values[at++] = inverseAt(column + b, row + a);
    block = { row, column, covariances: multiply(multiply(left, ofLatents), transpose(right)) };
    return block.covariances;
  };
  return {
    estimate(effect) {
      const { columns, values } = parameters.factors[effect[0]];
      return dotAt(values, effect[2] * columns, mode, firstOf(effect), columns);
    },
    covariance(first, second) {
      const { columns, values } = covariancesOf(first, second);
      return values[first[2] * columns + second[2]];
    },
  };
}

function byQuadrature(design: Design, parameters: Parameters): Posterior {
  const dimensions = design.random.map(({ columns }) => columns);
  const nesting = nestingOf(design.groups);
  const mostNodes = nesting && affordableByTier(nesting, dimensions);
  if (!mostNodes) {
    const names = design.coding.groups.map(({ name }) => name).join(", ");
    const reason = nesting ? "have too many effects for it" : "are crossed";
    throw new InputError(`effects "mean" needs nested quadrature, and the factors ${names} ${reason}. Use "mode".`);
  }
  const { tiers } = nesting;
  const last = tiers.length - 1;
  const hierarchy = new Hierarchy(
    { ...design, family: chooseFamily(design.coding.options) },
    layoutOf(design.coding),
    nesting,
    laddersOf(nesting, dimensions, mostNodes),
  );
  hierarchy.set(pack(layoutOf(design.coding), parameters));
  hierarchy.refine(1e-6 * tiers[last].levels.length);
  const moments = nestedMoments(hierarchy, parameters.factors[tiers[last].group]);
  if (!moments.every(Number.isFinite)) throw impossible(design);

  // For each factor, its first place in the moments, and an innermost cluster within each of its levels.
  const factors: { depth: number; at: number; within: Int32Array }[] = [];
  let size = 0;
  tiers.forEach(({ group, levels }, depth) => {
    const within = new Int32Array(levels.length);
    levels.forEach((level, cluster) => {
      within[level] = tiers.slice(depth, last).reduce((first, { starts }) => starts[first], cluster);
    });
    factors[group] = { depth, at: size, within };
    size += dimensions[group];
  });
  const moment = (cluster: number, a: number, b: number): number => {
    const at = cluster * (size + 1) ** 2;
    return moments[at + Math.max(a, b) * (size + 1) + Math.min(a, b)] / moments[at + size * (size + 2)];
  };
  return {
    estimate: ([group, level, term]) => moment(factors[group].within[level], factors[group].at + term, size),
    covariance(first, second) {
      const [group, level] = factors[first[0]].depth > factors[second[0]].depth ? first : second;
      const cluster = factors[group].within[level];
      const [a, b] = [first, second].map(([own, , term]) => factors[own].at + term);
      return moment(cluster, a, b) - moment(cluster, a, size) * moment(cluster, b, size);
    },
  };
}
