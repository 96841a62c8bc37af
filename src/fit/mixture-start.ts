// A mixture's likelihood has several local maxima, so its search begins from many starts.

import type { Control } from "../control.js";
import { OneFactorLikelihood } from "../likelihood/clustered/mixed.js";
import type { Design } from "../model/design.js";
import type { MixtureComponent } from "../model/mixture.js";
import { componentCount, componentsOf, mixtureBlock, overallFactor } from "../model/mixture.js";
import type { Parameters } from "../model/parameters.js";
import { unpack } from "../model/parameters.js";
import { shardOfClusters } from "../model/shard.js";
import type { StandardizedDesign } from "../model/standardized.js";
import { fromUser, toUser, triangular } from "../model/standardized.js";
import { columnOf, evenSample } from "../numeric/columns.js";
import type { Matrix } from "../numeric/matrix.js";
import { identity, multiply, rowsOf, times } from "../numeric/matrix.js";
import { roughly } from "../numeric/objective.js";
import type { Optimum } from "../numeric/optimizer.js";
import { maximize } from "../numeric/optimizer.js";
import { extent } from "../numeric/summary.js";
import { oneFactorEffects } from "../posterior/effects.js";
import { warmStart } from "./mixed.js";

/** The share of the variance along one direction that a split puts between its two parts. */
const BETWEEN = 0.75;
/** The shares of a component that a split gives to its lower part, with one random effect and with more. */
const SHARES = { one: [0.5, 0.2, 0.8, 0.05, 0.95], more: [0.5, 0.15, 0.85] };
/** With more effects than this, a split follows one of them at a time. */
const MOST_PAIRED = 3;
/** The starts are followed on at most this many clusters. */
const SAMPLED_CLUSTERS = 2000;
/** A search from a start ends at this Newton decrement. */
const ROUGH_DECREMENT = 1e-3;
/** So many of the best ends are made exact, if they are within `CLOSE` of the best and `DISTINCT` from each other. */
const FINALISTS = 3;
const CLOSE = 2;
const DISTINCT = 0.01;

/** A mixture in the user's units. Its means need not average zero. */
interface Candidate {
  components: MixtureComponent[];
  factor: Matrix;
}

/** The design with one normal fewer. */
export function withFewerComponents(design: Design): Design {
  const { coding } = design;
  const options = {
    ...coding.options,
    effectsMixture: componentCount(coding) - 1,
    method: "ML" as const,
    se: undefined,
  };
  return { ...design, coding: { ...coding, options } };
}

/** The best point that many starts lead to. They grow out of `smaller`, the estimates with one normal fewer. */
export async function mixtureStart(
  standard: StandardizedDesign,
  smaller: Parameters,
  control: Control,
): Promise<Float64Array> {
  const { layout, scaling, design, starts } = standard;
  const pointOf = ({ components, factor }: Candidate) =>
    warmStart(standard, { ...smaller, mixture: mixtureBlock(components), factors: [factor] });
  const { estimates } = oneFactorEffects(withFewerComponents(design), smaller, "mode");
  const candidates = [...splits(standard, smaller), ...outlyingComponents(smaller, estimates[0])];

  const clusters = starts.length - 1;
  const sample =
    clusters > SAMPLED_CLUSTERS ? shardOfClusters(standard, evenSample(clusters, SAMPLED_CLUSTERS)) : standard;
  const rough = new OneFactorLikelihood(sample, "auto");
  const ends: Optimum[] = [];
  for (const candidate of candidates)
    ends.push(await maximize(roughly(rough, ROUGH_DECREMENT), pointOf(candidate), control));

  const exact = new OneFactorLikelihood(standard, "auto");
  // A component that is split into two equal ones gives the smaller model itself, so the result is never below that.
  const [first, ...others] = componentsOf(smaller);
  const halves = [0, 1].map(() => ({ ...first, weight: first.weight / 2 }));
  const point = pointOf({ components: [...halves, ...others], factor: smaller.factors[0] });
  let best = { point, value: Number.NEGATIVE_INFINITY };
  for (const end of finalists(ends)) {
    const optimum = await maximize(exact, end.point, control);
    if (optimum.value > best.value) best = optimum;
  }
  if (!(best.value > (await exact.evaluate(point, point.slice())))) return point;
  const found = toUser(scaling, unpack(layout, best.point));
  const ascending = componentsOf(found).sort((a, b) => a.mean[0] - b.mean[0]);
  const { mixture } = fromUser(scaling, { ...found, mixture: mixtureBlock(ascending) });
  best.point.set(mixture, layout.mixture.at);
  return best.point;
}

function finalists(ends: Optimum[]): Optimum[] {
  const sorted = ends.filter(({ value }) => Number.isFinite(value)).sort((a, b) => b.value - a.value);
  const isWorthy = ({ value }: Optimum, k: number) =>
    k === 0 || (value > sorted[0].value - CLOSE && value < sorted[k - 1].value - DISTINCT);
  return sorted.filter(isWorthy).slice(0, FINALISTS);
}

/** Unit vectors along each axis and, for a few effects, half-way between each two. */
function directionsIn(size: number): Float64Array[] {
  const axes = rowsOf(identity(size));
  const between = (size > MOST_PAIRED ? [] : axes).flatMap((axis, a) =>
    axes
      .slice(0, a)
      .flatMap((other) => [1, -1].map((sign) => axis.map((x, c) => (x + sign * other[c]) * Math.SQRT1_2))),
  );
  return [...axes, ...between];
}

/** Each component split in two, along several directions and in several proportions. */
function splits({ scaling }: StandardizedDesign, smaller: Parameters): Candidate[] {
  const components = componentsOf(smaller);
  const [within] = smaller.factors;
  // The triangular root in standardized units gives directions that do not depend on the covariates' units or origins.
  const blank = new Float64Array(scaling.mixture.origin.length);
  const [overall] = fromUser(scaling, { ...smaller, mixture: blank, factors: [overallFactor(smaller, 0)] }).factors;
  const lifted = triangular(overall);
  for (let at = 0; at < lifted.values.length; at += lifted.rows + 1)
    lifted.values[at] = Math.max(lifted.values[at], 0.1);
  const root = multiply(scaling.random[0], lifted);
  return components.flatMap(({ weight, mean }, k) =>
    directionsIn(root.rows).flatMap((direction) =>
      SHARES[root.rows === 1 ? "one" : "more"].map((share): Candidate => {
        const step = times(root, direction);
        const gap = Math.sqrt(BETWEEN / (share * (1 - share))) / components.length;
        const part = (own: number, distance: number) => ({
          weight: weight * own,
          mean: mean.map((value, a) => value + distance * step[a]),
        });
        // One normal gives up the variance that now lies between its parts. Several are all narrowed a little.
        const narrow = (value: number, at: number) =>
          components.length > 1
            ? 0.8 * within.values[at]
            : value - (1 - Math.sqrt(1 - BETWEEN)) * step[Math.floor(at / root.rows)] * direction[at % root.rows];
        return {
          components: components.toSpliced(k, 1, part(share, -gap * (1 - share)), part(1 - share, gap * share)),
          factor: { ...root, values: root.values.map(narrow) },
        };
      }),
    ),
  );
}

/** A small new component at each cluster that has the least or the greatest estimate of an effect. */
function outlyingComponents(smaller: Parameters, estimates: Matrix): Candidate[] {
  const rows = rowsOf(estimates);
  const outliers = new Set(
    Array.from({ length: estimates.columns }, (_, a) => columnOf(estimates, a)).flatMap((column) =>
      extent(column).map((value) => column.indexOf(value)),
    ),
  );
  return [...outliers].map((cluster) => ({
    components: [...componentsOf(smaller), { weight: 2 / rows.length, mean: rows[cluster] }],
    factor: smaller.factors[0],
  }));
}
