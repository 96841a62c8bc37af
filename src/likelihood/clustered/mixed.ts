import { type FactorLayout, type Layout, unpackFactor } from "../../model/parameters.js";
import type { Shard } from "../../model/shard.js";
import { cholesky, solve } from "../../numeric/cholesky.js";
import { differenceInformation } from "../../numeric/information.js";
import { dot, multiply, rowsOf, transpose } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import { moveBy } from "../../numeric/steps.js";
import type { WorkerPool } from "../../threads/pool.js";
import { Sum, SumMember } from "../../threads/sum.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { shardTask, teamOver } from "../shards.js";
import { mixedPlaces } from "../terms/response-coefficients.js";
import { peakInCovariance } from "./covariance-step.js";
import { FixedNodes, finerCount } from "./fixed-nodes.js";
import { mixedIntegrand, wholeClusters } from "./histories.js";
import type { NodeReport, Quadrature, QuadraturePlan } from "./likelihood.js";
import { ClusteredLikelihood, combineReports, describeIntegration } from "./likelihood.js";
import { overComponents } from "./mixture.js";
import { affordableNodes, checkNodes } from "./node-limits.js";
import { holdRunaways } from "./runaways.js";
import { prefersSampling } from "./sampled-choice.js";

/** An axis that needs this many nodes has met the cap of a probability. The difference over it is in standard errors. */
const CORNER_NODES = 151;
const OVER_CORNER = 0.2;
/** Over more clusters than this, the hits and misses of that cap average out by themselves. */
const FEW_CLUSTERS = 500;

/** The relative change in an SD that leaves the nodes as good as they were. */
const NEAR = 0.05;
/** From this many clusters a first Newton step is taken unchecked, if its length and its decrement per cluster are small. */
const MANY_CLUSTERS = 2000;
const SAFE_STEP = 0.3;
const SAFE_DECREMENT = 0.05;
/**
 * Their last step is unchecked too if no parameter moves by more than this share of its scale, and its length times its
 * length in standard errors is below the second bound. That leaves estimates within about 0.005 standard errors of the
 * maximum, and standard errors within half a per cent.
 */
const LAST_MOVE = 0.005;
const LAST_ERROR = 0.003;
/**
 * The information about a tiny SD goes as its square, so a last step may change the SD by this share at most. A step of
 * more than the second share is taking it to zero, where it has no standard error.
 */
const SD_MOVE = 0.01;
const SD_VANISHES = 0.6;
/** A Newton decrement below this is rounding. */
const NO_GAIN = 1e-11;
/** The Newton decrement at which a search on sampled rules ends. */
const SAMPLED_DECREMENT = 5e-3;

/** Some clusters of a mixed model with one grouping factor. It is maximized by Newton's method. */
class MixedQuadrature extends ClusteredLikelihood {
  override readonly newton = true;
  /** The correction to the value is measured when refining, and must still hold at the optimum. */
  override readonly refineWithin = 0.1;
  private readonly layout: Layout;
  private refinedAt: Float64Array | undefined;

  constructor(shard: Shard, plan: QuadraturePlan) {
    const places = mixedPlaces(shard.layout);
    const integrand = mixedIntegrand(shard, places, wholeClusters(shard.starts));
    // In one dimension a row costs more than its nodes, and a closer first optimum saves refining twice.
    super(integrand, integrand.histories, plan, places.factor.effects === 1 && plan.clusters < 1000 ? 11 : 5);
    this.layout = shard.layout;
  }

  override async refine(position: Pick<Position, "point" | "value">): Promise<boolean> {
    if (this.refinedAt && isNear(this.layout, this.refinedAt, position.point)) return false;
    this.refinedAt = position.point;
    return super.refine(position);
  }
}

/**
 * Whether nodes chosen at one point serve at another. Near the boundary, Λ can move far while D = ΛΛᵀ stays. A large
 * effect takes up a move of the coefficients, which then matters only as a share of its SD.
 */
function isNear({ factors, fixed }: Layout, ...points: [Float64Array, Float64Array]): boolean {
  const { at, size, effects: q } = factors[0];
  const [before, after] = points.map((point) => {
    const factor = unpackFactor(factors[0], point);
    return multiply(factor, transpose(factor)).values;
  });
  const sd = (a: number) => Math.sqrt(before[a * q + a]) + 0.1;
  const allowed = (i: number) => 2 * NEAR * (i < fixed.size && q > 0 ? Math.max(1, sd(0) / 2) : 1);
  return (
    after.every((entry, k) => Math.abs(entry - before[k]) < 2 * NEAR * sd(k % q) * sd(Math.floor(k / q))) &&
    points[0].every((value, i) => (i >= at && i < at + size) || Math.abs(points[1][i] - value) < allowed(i))
  );
}

/** Whether a step changes some effect's SD by enough to change the information, without taking it to zero. */
function changesAnSd(layout: FactorLayout, point: Float64Array, step: Float64Array): boolean {
  const [rows, changes] = [point, step].map((values) => rowsOf(unpackFactor(layout, values)));
  return rows.some((row, a) => {
    const share = Math.abs(dot(row, changes[a])) / dot(row, row);
    return share > SD_MOVE && share < SD_VANISHES;
  });
}

const effectsOf = ({ layout }: Shard): number => layout.factors[0].effects;

export const planQuadrature = (whole: Shard, nodes: "auto" | number): QuadraturePlan => ({
  nodes,
  mostNodes: affordableNodes(whole.starts, whole.family.cost),
  clusters: whole.starts.length - 1,
  isSampled: nodes === "auto" && prefersSampling(effectsOf(whole), whole.y.length),
});

export const mixedQuadrature = (shard: Shard, plan: QuadraturePlan): Quadrature =>
  overComponents(shard.layout.mixture, effectsOf(shard), () => new MixedQuadrature(shard, plan));

export const quadratureTask = shardTask("quadrature", (shard, plan: QuadraturePlan) => {
  const { nodes } = plan;
  if (nodes === "auto") return new SumMember(mixedQuadrature(shard, plan));
  const finer = mixedQuadrature(shard, { ...plan, nodes: finerCount(nodes, effectsOf(shard), [shard.family]) });
  return new SumMember(new FixedNodes(finer, nodes));
});

/** The likelihood of a mixed model with one grouping factor, over all its clusters. */
export class OneFactorLikelihood extends Sum<NodeReport> implements IntegratedLikelihood {
  private readonly isSampled: boolean | undefined;
  /** Where `start` chose the nodes, if it did. */
  private refinedStart: Float64Array | undefined;

  constructor(
    private readonly whole: Shard,
    private readonly nodes: "auto" | number,
    pool?: WorkerPool,
  ) {
    if (nodes !== "auto") checkNodes(nodes, effectsOf(whole));
    const plan = planQuadrature(whole, nodes);
    super(teamOver(quadratureTask, whole, plan, pool));
    this.isSampled = plan.isSampled;
  }

  override async information(position: Position): Promise<Float64Array> {
    const { whole } = this;
    const information = await super.information(position);
    const isCapped = whole.family.range && whole.family.trials && whole.starts.length <= FEW_CLUSTERS;
    const hasCorner = isCapped && combineReports(await this.summaries()).most >= CORNER_NODES;
    const own = hasCorner ? await this.averagedInformation({ ...position, guess: information }) : information;
    return holdRunaways(position.point, own, whole.layout.mixture, effectsOf(whole));
  }

  /**
   * Where a probability meets its cap, the curvature is a spike that is narrower than the nodes' spacing, so that the exact
   * formula is hit or miss. Long differences of the gradient, to either side, average over many nodes.
   */
  private async averagedInformation(position: Position): Promise<Float64Array> {
    const evaluate = this.evaluate.bind(this);
    const forward = await differenceInformation(evaluate, { ...position, length: OVER_CORNER });
    const backward = await differenceInformation(evaluate, { ...position, length: -OVER_CORNER });
    await evaluate(position.point, position.gradient.slice());
    return forward.map((value, at) => (value + backward[at]) / 2);
  }

  /**
   * With many clusters, a guess that is some standard errors off is still close in every other sense. One Newton step
   * then lands where the nodes can be chosen for good, which spares the passes that would check it on coarse ones.
   */
  async start(guess: Float64Array): Promise<Float64Array> {
    const clusters = this.whole.starts.length - 1;
    if (clusters < MANY_CLUSTERS || this.nodes !== "auto") return guess;
    const gradient = new Float64Array(guess.length);
    const position = { point: guess, gradient, value: await this.evaluate(guess, gradient) };
    const factor = Number.isFinite(position.value) && (await this.information(position));
    if (!factor || !cholesky(factor, guess.length)) return guess;
    const step = gradient.slice();
    solve(factor, guess.length, step);
    if (!(dot(step, gradient) < SAFE_DECREMENT * clusters && dot(step, step) < SAFE_STEP ** 2)) return guess;
    const point = moveBy(guess, step, 1);
    await this.refine({ ...position, point });
    this.refinedStart = point;
    return point;
  }

  propose(position: Position, information: Float64Array, step: Float64Array) {
    return effectsOf(this.whole) > 1 ? peakInCovariance(this.whole.layout, position, information, step) : undefined;
  }

  /** A sampled rule is good to a few hundredths of a standard error, and the last Newton step is taken in any case. */
  arrived(decrement: number, step: Float64Array, point: Float64Array): boolean | undefined {
    if (this.isSampled) return decrement < SAMPLED_DECREMENT || undefined;
    const { refinedStart, whole } = this;
    const [factor] = whole.layout.factors;
    if (decrement > NO_GAIN && changesAnSd(factor, point, step)) return false;
    if (!refinedStart || whole.layout.mixture.size > 0 || !isNear(whole.layout, refinedStart, point)) return undefined;
    const scale = (i: number) => (i >= factor.at && i < factor.at + factor.size ? Math.abs(point[i]) : 1);
    const isShort = step.every((change, i) => Math.abs(change) < LAST_MOVE * scale(i));
    return (isShort && decrement * dot(step, step) < LAST_ERROR ** 2) || undefined;
  }

  async integration(): Promise<Integration> {
    return describeIntegration(await this.summaries(), effectsOf(this.whole), this.nodes);
  }
}
