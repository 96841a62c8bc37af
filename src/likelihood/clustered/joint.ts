import { chooseFamily } from "../../families/index.js";
import { limits } from "../../limits.js";
import { hazardsOf } from "../../model/joint/processes.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import { invertInformation, ScoreSums } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { rowsOf } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import { sum } from "../../numeric/summary.js";
import { alone, SHARDS, teamTask, type WorkerPool } from "../../threads/pool.js";
import { Sum, SumMember } from "../../threads/sum.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { FixedNodes, finerCount } from "./fixed-nodes.js";
import { isQuadratic, jointIntegrand } from "./histories.js";
import { type Integrand, ROUGH } from "./integrand.js";
import type { JointShard, PlainJointShard } from "./joint-shard.js";
import { historiesOf, runOfSubjects } from "./joint-shard.js";
import type { NodeReport, Quadrature } from "./likelihood.js";
import { ClusteredLikelihood, describeIntegration } from "./likelihood.js";
import { overComponents } from "./mixture.js";
import { holdRunaways } from "./runaways.js";
import { prefersSampling } from "./sampled-choice.js";

/** The rule in time is checked on about this many subjects, against one this much finer, and grows up to a limit. */
const CHECKED_SUBJECTS = 320;
const FINER = 1.5;
const FINEST = 12;
/** The rows times nodes that a pass over all subjects gets through in about a second. */
const ROW_NODES = 1e8;
/** A subject's visits and points in time, as all shards must guess them alike. */
const TYPICAL_ROWS = 30;
/**
 * With few subjects an association may be barely determined. Its information is then a small difference of large
 * moments, which needs more nodes than the value does.
 */
const FEW_SUBJECTS = 100;
const NODES_WITH_FEW = 13;
/** The first rules for a random dispersion are already close, and refining them costs ten passes, so it waits until this decrement. */
const LAYERS_REFINED_WITHIN = 3e-3;
/** The error allowed is divided by no more than this, which a standardized standard error of 30 calls for. */
const STRICTEST = 1000;

/** Some subjects of a joint model. Beside the nodes over the effects, it refines the rule that integrates hazards in time. */
class JointQuadrature extends ClusteredLikelihood {
  private readonly subjects: Int32Array;
  private readonly scores: ScoreSums;
  private fineness = 1;
  override readonly refineWithin: number | undefined;

  constructor(
    private readonly shard: JointShard,
    nodes: "auto" | number,
  ) {
    const { design, layout, markers, first = 0 } = shard;
    const subjects = new Int32Array(markers[0].starts.length - 1).map((_, i) => first + i);
    const histories = historiesOf(shard, subjects, 1);
    const rows =
      sum(markers.map((marker) => (isQuadratic(marker) ? 0 : (marker.family.cost ?? 1) * marker.y.length))) +
      sum(hazardsOf(design.coding).map(({ process }) => histories.exposures[process].features.rows));
    const affordable = (ROW_NODES * subjects.length) / design.stop.length / rows;
    const mostNodes = Math.min(limits.nodesPerCluster / 2, Math.max(2000, affordable));
    const integrand = jointIntegrand(design.coding, layout, markers, histories);
    // Only the effects of markers that are not Gaussian are sure to need nodes. A hazard adds a direction or two.
    const effects = sum(markers.map((marker, m) => (isQuadratic(marker) ? 0 : layout.markers[m].effects.size)));
    const isSampled = nodes === "auto" && prefersSampling(effects, TYPICAL_ROWS * design.stop.length);
    const clusters = design.stop.length;
    const fewestNodes = clusters < FEW_SUBJECTS ? NODES_WITH_FEW : undefined;
    super(integrand, subjects.length, { nodes, mostNodes, clusters, fewestNodes, isSampled });
    this.subjects = subjects;
    if (markers.some(({ variance, dispersion }) => (variance ?? dispersion)?.random.length))
      this.refineWithin = LAYERS_REFINED_WITHIN;
    this.scores = new ScoreSums(layout.size);
    this.onScore = (_, score) => this.scores.add(score);
  }

  override evaluate(point: Float64Array, gradient: Float64Array): number {
    this.scores.clear();
    return super.evaluate(point, gradient);
  }

  approximateInformation(): Float64Array | undefined {
    return this.scores.information();
  }

  override async refine(position: Pick<Position, "point" | "value" | "guess">): Promise<boolean> {
    const { fineness, plan } = this;
    const tolerance = (integrationTolerance(position.value) * this.clusters) / plan.clusters;
    const timeError = this.refineTime(position.point, tolerance / 3);
    await super.refine(position, this.strictnessAt(position.guess));
    this.progress.error += timeError;
    if (this.fineness > fineness) this.progress.moved = Number.POSITIVE_INFINITY;
    return this.progress.moved > 0;
  }

  /** An error in the information changes a variance v by a share that is proportional to v, so the largest sets the accuracy. */
  private strictnessAt(information: Float64Array | undefined): number {
    const { size, causes } = this.shard.layout;
    if (!information || this.plan.clusters >= FEW_SUBJECTS || this.plan.isSampled) return 1;
    const directions = rowsOf(invertInformation(information, size).root);
    const varianceOf = (i: number) => sum(directions.map((direction) => direction[i] ** 2));
    const variances = causes.flatMap(({ associations, frailty }) =>
      [associations, frailty].flatMap(({ at, size }) => Array.from({ length: size }, (_, k) => varianceOf(at + k))),
    );
    return Math.min(STRICTEST, Math.max(1, ...variances) || 1);
  }

  private integrandOf(subjects: Int32Array, fineness: number): Integrand {
    const { design, layout, markers } = this.shard;
    return jointIntegrand(design.coding, layout, markers, historiesOf(this.shard, subjects, fineness));
  }

  /** Makes the rule in time finer until a finer one changes little, and returns that change. */
  private refineTime(point: Float64Array, tolerance: number): number {
    const { subjects, choice } = this;
    const { histories, grid } = this.integrand;
    const size = grid.dimension;
    const stride = Math.ceil(subjects.length / CHECKED_SUBJECTS);
    const sample = subjects.map((_, i) => i).filter((i) => i % stride === 0);
    const sampled = sample.map((i) => subjects[i]);
    const originals = histories > subjects.length ? [...sample, ...sample.map((i) => i + subjects.length)] : sample;
    const modes = this.integrand.modes.slice();
    const valuesOf = (integrand: Integrand, isSample: boolean): Float64Array => {
      integrand.set(point);
      return Float64Array.from(originals, (original, i) => {
        const history = isSample ? i : original;
        for (let a = 0; a < size; a++) integrand.modes[history * size + a] = modes[original * size + a];
        return integrand.place(history, ROUGH) ? integrand.integrate(choice.rule(integrand, original)) : Number.NaN;
      });
    };
    const first = this.fineness;
    let values = valuesOf(this.integrand, false);
    let error = 0;
    for (; ; this.fineness *= FINER) {
      const finer = valuesOf(this.integrandOf(sampled, FINER * this.fineness), true);
      error =
        (finer.reduce((total, value, i) => total + Math.abs(value - values[i]), 0) * subjects.length) / sample.length;
      if (!(error > tolerance) || FINER * this.fineness > FINEST) break;
      values = finer;
    }
    if (this.fineness > first) this.replace(this.integrandOf(subjects, this.fineness));
    return error;
  }
}

export function jointQuadrature(shard: JointShard, nodes: "auto" | number): Quadrature {
  const [{ mixture, effects }] = shard.layout.markers;
  return overComponents(mixture, effects.size, () => new JointQuadrature(shard, nodes));
}

function memberOf(shard: JointShard): SumMember<NodeReport> {
  const { nodes = "auto" } = shard.design.coding.options;
  if (nodes === "auto") return new SumMember(jointQuadrature(shard, nodes));
  const finer = jointQuadrature(
    shard,
    finerCount(
      nodes,
      shard.layout.factor.effects,
      shard.markers.map(({ family }) => family),
    ),
  );
  return new SumMember(new FixedNodes(finer, nodes));
}

export const jointTask = teamTask("joint", (shard: PlainJointShard) =>
  memberOf({ ...shard, markers: shard.markers.map((own) => ({ ...own, family: chooseFamily(own.options) })) }),
);

/**
 * ℓ = Σᵢ log ∫ p(yᵢ | u) p(Tᵢ, δᵢ | u) φ(u) du − log ∫ P(T > entryᵢ | u) φ(u) du, over all subjects, whether they are on
 * one thread or several.
 */
export class JointLikelihood extends Sum<NodeReport> implements IntegratedLikelihood {
  constructor(
    protected readonly standard: StandardizedJointDesign,
    pool?: WorkerPool,
  ) {
    const shards = {
      count: SHARDS,
      shard: (index: number, sent: boolean) => runOfSubjects(standard, index, sent),
      rows: standard.markers[0].y.length,
    };
    super(pool ? pool.team(jointTask, shards) : alone(memberOf(standard)));
  }

  /** A hazard whose parameters run to infinity is refused. */
  get finiteFrom(): number {
    return this.standard.layout.causes[0].baseline.at;
  }

  override async information(position: Position): Promise<Float64Array> {
    const [{ mixture, effects }] = this.standard.layout.markers;
    return holdRunaways(position.point, await super.information(position), mixture, effects.size);
  }

  async integration(): Promise<Integration> {
    const { layout, design } = this.standard;
    return describeIntegration(await this.summaries(), layout.factor.effects, design.coding.options.nodes ?? "auto");
  }
}
