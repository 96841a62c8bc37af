import { AxisLadder } from "../../numeric/axis-ladder.js";
import type { NodeRule } from "../../numeric/grid.js";
import { gridOf } from "../../numeric/grid.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { times } from "../../numeric/matrix.js";
import type { Integrand } from "./integrand.js";
import { Layers } from "./layers.js";
import { findPeaks, peaksRule } from "./peaks.js";

/** What one cluster's log integral may be off by: in the end, and on the grid that the search goes on with. */
export interface Allowance {
  tolerance: number;
  slack: number;
  /** The first axis gets at least this many nodes. */
  fewest?: number;
}

/**
 * An error e in each cluster moves the estimates by about e √clusters standard errors, so they need fewer nodes than the
 * value does. With few clusters it moves them further still, and in one or two dimensions costs little to remove.
 */
export function allowanceOf(logLik: number, clusters: number, dimension: number): Allowance {
  const few = dimension < 3 ? 500 : 100;
  return {
    tolerance: integrationTolerance(logLik) / (clusters + few),
    slack: Math.min((1e-5 * clusters) / few, 1.5e-4 / Math.sqrt(clusters)) / Math.min(dimension, 2),
  };
}

/**
 * The fewest nodes for an axis, before refining and after. The information is a small difference of large moments where
 * the data's share is near 1, so it needs nodes there that the value does not.
 */
const roughCount = (share: number): number => (share > 0.6 ? 5 : 3);
const fewestCount = (share: number): number => (share > 0.75 ? 7 : share > 0.3 ? 5 : share > 0.03 ? 4 : 3);

/** Below this share, each further node leaves less than that share of the error. */
const SLIGHT = 0.5;

/** A plain grid that needs this many nodes on an axis has met a tail that a stretched one reaches with fewer. */
const HEAVY_TAILED = 45;
/** The nodes on each axis from which a climb starts again, when the rule changes its shape. */
const FRESH_COUNT = 7;
/** With less posterior SD than this in the log dispersion, a posterior is no funnel. */
const FUNNEL = 0.05;

/** What chooses the nodes of some histories' integrals. */
export interface RuleChoice {
  /** The rule for a history that the integrand has just placed. */
  rule(integrand: Integrand, history: number): NodeRule;
  /** Makes that rule accurate. It gives the error left, what the finest rule tried adds, and how far the value moved. */
  refine(integrand: Integrand, history: number, allowance: Allowance): Refinement;
  /** The most axes that a history has, and the fewest and the most nodes: on one axis, or in all if they are sampled. */
  range(): { axes: number; fewest: number; most: number };
}

export interface Refinement {
  error: number;
  correction: number;
  moved: number;
}

/** `copies` is the number of peaks, each of which has a grid of its own. */
interface Shape {
  rule(): NodeRule;
  share(axis: number): number;
  copies?: number;
}

/**
 * Gauss–Hermite rules, with a number of nodes for each axis of each history. Only the share of an axis's curvature that
 * is not exactly normal needs nodes, and that share falls fast from axis to axis.
 */
export class NodeChoice implements RuleChoice {
  private readonly counts: Uint16Array;
  /** How many axes each history had when it was last placed. */
  private readonly actives: Uint8Array;
  /** The histories that a plain grid does not suit, with the values of u at their peaks. */
  private readonly peaked = new Map<number, Float64Array[]>();
  private readonly dimension: number;
  private readonly ladder: AxisLadder;

  /** `first` is the count to start with on the first axis, and `others` that on the rest. With no `mostNodes`, they stay. */
  constructor(
    { histories, grid }: Pick<Integrand, "histories" | "grid">,
    first: number,
    others: number,
    private readonly mostNodes: number,
  ) {
    const { dimension } = grid;
    this.dimension = dimension;
    this.counts = new Uint16Array(histories * dimension).map((_, at) => (at % dimension ? others : first));
    this.actives = new Uint8Array(histories);
    this.ladder = new AxisLadder(mostNodes);
  }

  rule(integrand: Integrand, history: number): NodeRule {
    if (!integrand.isConcave) return this.shapeOf(integrand, history).rule();
    const { active, shares } = integrand.grid;
    for (let a = 0; a < active; a++) this.raise(history, a, active, roughCount(shares[a]));
    this.actives[history] = active;
    return gridOf(this.counts, history * this.dimension, active);
  }

  private raise(history: number, axis: number, active: number, least: number): void {
    const { counts } = this;
    const at = history * this.dimension;
    if (counts[at + axis] < least && gridOf(counts, at, active).count * least <= this.mostNodes * counts[at + axis])
      counts[at + axis] = least;
  }

  /**
   * How the counts of a history become a rule, and how hard each axis is. Where the integrand is not concave, its
   * curvature at the mode says little, and an axis counts as hard unless layers have been fitted to it.
   */
  private shapeOf(integrand: Integrand, history: number): Shape {
    const { counts } = this;
    const { active, shares } = integrand.grid;
    const at = history * this.dimension;
    const grid = () => gridOf(counts, at, active);
    this.actives[history] = active;
    if (integrand.isConcave) return { rule: grid, share: (axis) => shares[axis] };
    const known = this.peaked.get(history);
    const funnel = known || active < 2 || !this.mostNodes ? undefined : funnelOf(integrand);
    // Four nodes give the value of any layer, but they give the variance of its score only if the errors are normal.
    const inLayer = integrand.terms.some((term) => term.isNonNormalResponse) ? 6 : 4;
    for (let a = 0; a < active; a++) this.raise(history, a, active, funnel ? (a ? inLayer : 7) : 5);
    if (funnel) {
      const layers = new Layers(integrand, funnel);
      return { rule: () => layers.rule(counts, at), share: (axis) => (axis ? 0 : 1) };
    }
    const peaks = known && findPeaks(integrand, known);
    if (peaks && peaks.length > 1)
      this.peaked.set(
        history,
        peaks.map(({ u }) => u),
      );
    return { rule: peaks ? () => peaksRule(peaks, grid()) : grid, share: () => 1, copies: peaks?.length || 1 };
  }

  refine(integrand: Integrand, history: number, allowance: Allowance): Refinement {
    const { counts, peaked } = this;
    if (integrand.isConcave || integrand.grid.active === 0) return this.climb(integrand, history, allowance);
    const before = integrand.integrate(this.rule(integrand, history));
    const own = counts.subarray(history * this.dimension, (history + 1) * this.dimension);
    const peaks = findPeaks(integrand).map(({ u }) => u);
    if (peaks.length > Math.max(1, peaked.get(history)?.length ?? 0)) {
      peaked.set(history, peaks);
      // Counts that suited fewer peaks may be too many to lay around each.
      if (peaks.length * gridOf(own, 0, integrand.grid.active).count > this.mostNodes && Math.max(...own) > FRESH_COUNT)
        own.fill(FRESH_COUNT);
    }
    let refinement = this.climb(integrand, history, allowance);
    if (!peaked.has(history) && !funnelOf(integrand) && Math.max(...own) >= HEAVY_TAILED) {
      peaked.set(history, []);
      own.fill(FRESH_COUNT);
      refinement = this.climb(integrand, history, allowance);
    }
    return { ...refinement, moved: Math.abs(integrand.integrate(this.rule(integrand, history)) - before) };
  }

  /** Raises a history's nodes axis by axis. */
  private climb(integrand: Integrand, history: number, { tolerance, slack, fewest = 0 }: Allowance): Refinement {
    const { ladder } = this;
    const shape = this.shapeOf(integrand, history);
    ladder.refine({
      counts: this.counts,
      at: history * this.dimension,
      axes: integrand.grid.active,
      copies: shape.copies,
      logIntegral: () => integrand.integrate(shape.rule()),
      prepare: (climb, axis) => {
        const share = shape.share(axis);
        climb.coarsest = axis ? roughCount(share) : 5;
        climb.fewest = Math.max(axis ? 0 : fewest, fewestCount(share));
        climb.decay = share >= SLIGHT ? Number.POSITIVE_INFINITY : axis && share ? share : 1;
        climb.tolerance = tolerance;
        // The data say little about the variances along a slight axis, so the same error moves them further.
        climb.slack = slack * Math.min(1, 2 * share);
      },
    });
    return { error: ladder.error, correction: ladder.correction, moved: ladder.moved };
  }

  range() {
    const { counts, dimension } = this;
    const range = { axes: 0, fewest: Number.POSITIVE_INFINITY, most: 0 };
    this.actives.forEach((active, history) => {
      range.axes = Math.max(range.axes, active);
      for (let at = history * dimension; at < history * dimension + active; at++) {
        range.fewest = Math.min(range.fewest, counts[at]);
        range.most = Math.max(range.most, counts[at]);
      }
    });
    return range;
  }
}

/** The gradient of the log dispersion in u, if the history just placed leaves that uncertain enough to make a funnel. */
function funnelOf({ terms, grid }: Integrand): Float64Array | undefined {
  const axes = { rows: grid.active, columns: grid.dimension, values: grid.root };
  return terms
    .map((term) => term.dispersionGradient())
    .find((gradient) => gradient && Math.hypot(...times(axes, gradient)) > FUNNEL);
}
