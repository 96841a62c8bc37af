import { InputError } from "../../errors.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { NodeLadder } from "../../numeric/ladder.js";
import { sum } from "../../numeric/summary.js";
import type { WorkerPool } from "../../threads/pool.js";
import { affordableNodes, checkNodes } from "../clustered/node-limits.js";
import type { IntegratedLikelihood } from "../integration.js";
import { CorrectedLaplace } from "./corrected.js";
import { affordableByTier } from "./hierarchy.js";
import { LaplaceLikelihood } from "./laplace.js";
import { NestedLikelihood, type NestedPlan } from "./nested.js";
import { type Nesting, nestingOf } from "./nesting.js";
import { fixedCounts } from "./node-counts.js";

const MOST_NESTED_EVENTS = 1e6;
const MOST_CROSSED_EVENTS = 3e4;
/** Five nodes for each of five effects. More would be wasted within Laplace's approximation over the other factors. */
const MOST_CROSSED_NODES = 3125;
/** Pairs of outer effects times nodes that keep a pass to about a second. A singular D needs far fewer nodes. */
const PASS_OPERATIONS = 1e9;
/** With more pairs of outer effects than this, one pass of the correction takes about a minute. */
const MOST_PAIRS = 2e9;
const TOO_MANY_EFFECTS = "quadrature over so many random effects would be too slow";

/** The likelihood of a non-Gaussian model with several grouping factors: by default, the best that is affordable. */
export function multilevelLikelihood(
  standard: StandardizedDesign,
  nodes: "auto" | number,
  pool?: WorkerPool,
): IntegratedLikelihood {
  const laplace = (reason?: string) => new LaplaceLikelihood(standard, pool, reason);
  if (nodes === 1) return laplace((standard.options.nodes ?? "auto") === "auto" ? TOO_MANY_EFFECTS : undefined);
  const { groups, starts, random, primary, y } = standard;
  const dimensions = random.map(({ columns }) => columns);
  const nesting = nestingOf(groups);
  const nested = ({ tiers }: Nesting, counts: NestedPlan["nodes"]) => {
    const ranked = tiers.map(({ group }) => group);
    return new NestedLikelihood(standard, { ranked, nodes: counts, rows: y.length, clusters: starts.length - 1 }, pool);
  };
  // The correction of a crossed model takes outer effects that act on the mean alone.
  const canCorrect = standard.design.coding.groups.every(
    ({ terms }, group) => group === primary || terms.every(({ predictor }) => predictor === "fixed"),
  );
  if (nodes !== "auto") {
    if (!nesting && !canCorrect)
      throw new InputError('With crossed factors whose effects act on several predictors, nodes is 1 or "auto".');
    // Two nodes cannot measure the variance of a score, which the curvature of the outer effects is made of.
    if (nodes === 2) throw new InputError("With several grouping factors, nodes is 1, or 3 and more.");
    checkNodes(nodes, nesting ? sum(dimensions) : dimensions[primary]);
    return nesting ? nested(nesting, nodes) : new CorrectedLaplace(standard, fixedCounts(nodes));
  }
  // Quadrature finds a curvature as the difference of two numbers as large as a cluster's count of events n, and
  // rounding spoils that where Laplace's method is at its best: its error is about 1/(12n) for each cluster.
  const events = countEvents(standard);
  const forLargeCounts = (information: number) =>
    information > (nesting ? MOST_NESTED_EVENTS : MOST_CROSSED_EVENTS)
      ? laplace("counts this large suit it, and their rounding would spoil quadrature")
      : undefined;
  const plain = forLargeCounts(events.reduce((most, count) => Math.max(most, count), 0));
  if (plain) return plain;
  const mostNodes = nesting && affordableByTier(nesting, dimensions);
  if (mostNodes) return nested(nesting, mostNodes);
  const inner = dimensions[primary];
  const pairs = outerPairs(standard);
  const most = Math.min(MOST_CROSSED_NODES, affordableNodes(starts) / 10, Math.max(100, PASS_OPERATIONS / pairs));
  if (!canCorrect) return laplace("the crossed effects act on several predictors");
  if (5 ** inner > most || pairs > MOST_PAIRS) return laplace(TOO_MANY_EFFECTS);
  const ladder = new NodeLadder(starts.length - 1, inner, inner > 1 ? 5 : 7, most);
  // With a dispersion, only the fit tells how much information the counts hold.
  return new CorrectedLaplace(standard, ladder, standard.family.discrete ? forLargeCounts : undefined);
}

/** A bound on the pairs of outer effects that meet in a cluster, over all clusters: what one node of each costs. */
function outerPairs({ groups, starts, random, primary }: StandardizedDesign): number {
  let pairs = 0;
  for (let cluster = 0; cluster < starts.length - 1; cluster++) {
    const rows = starts[cluster + 1] - starts[cluster];
    let met = 0;
    for (let group = 0; group < random.length; group++)
      if (group !== primary) met += random[group].columns * Math.min(rows, groups[group].levels.length);
    pairs += met * met;
  }
  return pairs;
}

/** The information on each cluster's linear predictor, for the families in which the responses alone tell it. */
function countEvents({ family, y, weights, starts }: StandardizedDesign): Float64Array {
  const events = new Float64Array(family.dispersion || family.shape ? 0 : starts.length - 1);
  for (let cluster = 0; cluster < events.length; cluster++)
    for (let j = starts[cluster]; j < starts[cluster + 1]; j++)
      events[cluster] += (weights?.[j] ?? 1) * family.variance(y[j], 1, new Float64Array(0));
  return events;
}
