import { limits } from "../../limits.js";
import { hazardsOf } from "../../model/joint/processes.js";
import { indexesOf } from "../../model/parameters.js";
import { AxisLadder } from "../../numeric/axis-ladder.js";
import { differenceInformation, ScoreSums } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { LouisInformation } from "../clustered/information.js";
import { JointIntegrand, ROUGH } from "../clustered/integrand.js";
import type { Report } from "./integration.js";
import { historiesOf, type JointShard, jacobianOf } from "./shard.js";

/** The rule in time is checked on about this many subjects, against one this much finer, and grows up to a limit. */
const CHECKED_SUBJECTS = 320;
const FINER = 1.5;
const FINEST = 12;
/** The most that one subject's integral may be off, however few subjects share the tolerance. */
const LARGEST_SHARE = 2e-5;

/** What else a pass over the subjects feeds. */
interface Observers {
  information?: LouisInformation;
  onScore?(subject: number, score: Float64Array): void;
}

/** A pass's results, with the modes that it started from. */
export interface Measured {
  point: Float64Array;
  value: number;
  gradient: Float64Array;
  modes: Float64Array;
  information: LouisInformation;
}

/**
 * ℓ = Σᵢ log ∫ p(yᵢ | u) p(Tᵢ, δᵢ | u) φ(u) du − log ∫ P(T > entryᵢ | u) φ(u) du, over standardized parameters.
 * Its gradient is the posterior mean of the score, which is exact once the quadrature is.
 */
export class JointLikelihood {
  readonly scores: ScoreSums;
  /** What one more rung of nodes for every subject adds to the value, with the Jacobian of the markers' units. */
  correction: number;

  private integrand: JointIntegrand;
  private fineness = 1;
  private error = Number.NaN;
  private moved = 0;
  /** Its share of all subjects. */
  private readonly share: number;
  private readonly subjects: Int32Array;
  /** Each history's nodes on each axis, and how many axes it had when last seen. */
  private readonly counts: Uint16Array;
  private readonly actives: Uint8Array;
  private readonly score: Float64Array;
  private readonly entryScore: Float64Array;
  private mostNodes = 0;

  constructor(
    private readonly shard: JointShard,
    private readonly nodes: "auto" | number,
  ) {
    const { design, layout, markers, rows, among } = shard;
    const { effects } = layout.factor;
    this.subjects = new Int32Array(markers[0].starts.length - 1).map((_, i) => (among?.first ?? 0) + i);
    this.share = this.subjects.length / design.stop.length;
    this.integrand = this.integrandOf(this.subjects, 1);
    this.counts = new Uint16Array(this.integrand.modes.length).fill(nodes === "auto" ? 3 : nodes);
    this.actives = new Uint8Array(this.counts.length / effects);
    const skewed = rows.some(({ family }) => family.name !== "gaussian") ? Math.min(effects, 2) : 1;
    for (let at = 0; nodes === "auto" && at < this.counts.length; at += effects) this.counts.fill(5, at, at + skewed);
    this.scores = new ScoreSums(layout.size);
    this.score = new Float64Array(layout.size + 1);
    this.entryScore = new Float64Array(layout.size + 1);
    this.correction = jacobianOf(shard);
  }

  private integrandOf(subjects: Int32Array, fineness: number): JointIntegrand {
    const { design, layout, rows } = this.shard;
    const histories = historiesOf(this.shard, subjects, fineness);
    if (subjects === this.subjects) {
      // The most nodes that keep a pass to about a second.
      const cells = rows.reduce((total, { family, y }) => total + (family.name === "gaussian" ? 0 : y.length), 0);
      const perNode =
        cells +
        hazardsOf(design.coding).reduce((total, { process }) => total + histories.exposures[process].features.rows, 0);
      this.mostNodes = Math.min(limits.nodesPerCluster / 2, Math.max(2000, (1e8 * this.share) / perNode));
    }
    return new JointIntegrand(design.coding, layout, rows, histories);
  }

  evaluate(point: Float64Array, gradient: Float64Array, { information, onScore }: Observers = {}): number {
    const { score, entryScore, scores, subjects } = this;
    const hasEntry = this.shard.design.entry !== undefined;
    let total = this.integrand.set(point);
    scores.clear();
    for (let subject = 0; subject < subjects.length && Number.isFinite(total); subject++) {
      total += this.visit(subject, score, information);
      if (hasEntry) {
        total -= this.visit(subjects.length + subject, entryScore, information);
        for (let i = 0; i < score.length; i++) score[i] -= entryScore[i];
      }
      scores.add(score);
      onScore?.(subject, score);
    }
    gradient.set(scores.total);
    return total;
  }

  private visit(history: number, score: Float64Array, information?: LouisInformation): number {
    const { integrand } = this;
    if (!integrand.place(history, ROUGH)) return Number.NaN;
    const value = integrand.integrate(this.counts, history * integrand.grid.dimension, true);
    this.actives[history] = integrand.grid.active;
    integrand.writeScore(score);
    information?.add(history < this.subjects.length ? 1 : -1);
    return value;
  }

  /** The value alone, on `count` nodes for each axis, centred on modes as exact as `tolerance` makes them. */
  valueOn(point: Float64Array, count: number, tolerance: number): number {
    const { integrand, subjects, actives } = this;
    const counts = new Uint16Array(integrand.grid.dimension).fill(count);
    let total = integrand.set(point);
    for (let history = 0; history < actives.length && Number.isFinite(total); history++) {
      const value = integrand.place(history, tolerance) ? integrand.integrate(counts, 0) : Number.NaN;
      total += history < subjects.length ? value : -value;
    }
    return total;
  }

  /** A pass that also sums what the information needs. */
  measure(point: Float64Array, onScore?: Observers["onScore"]): Measured {
    const information = new LouisInformation(this.integrand);
    const gradient = new Float64Array(point.length);
    const modes = this.integrand.modes.slice();
    return { point, gradient, modes, information, value: this.evaluate(point, gradient, { information, onScore }) };
  }

  /** The observed information. Differences for the error models and dispersions spare each its second derivatives. */
  information({ point, gradient, modes, information }: Measured): Promise<Float64Array> {
    const others = this.shard.layout.markers
      .flatMap(({ variance, correlation, dispersion }) => [variance, correlation, dispersion])
      .flatMap(indexesOf)
      .filter((parameter) => !information.covers(parameter));
    const evaluate = (nearby: Float64Array, moved: Float64Array): number => {
      // From the same modes, every pass places its grids in the same way, and the gradient is smooth.
      this.integrand.modes.set(modes);
      return this.evaluate(nearby, moved);
    };
    return differenceInformation(evaluate, { point, gradient }, others, information.total());
  }

  /** Makes the rules in time and over the effects accurate at a point. `value` is that of all subjects. Returns how far the rules moved it. */
  refine(point: Float64Array, value: number): number {
    const tolerance = this.share * integrationTolerance(value + (this.shard.among?.jacobian ?? jacobianOf(this.shard)));
    const { fineness } = this;
    const timeError = this.refineTime(point, tolerance / 3);
    this.moved = this.fineness > fineness ? Number.POSITIVE_INFINITY : 0;
    if (this.nodes !== "auto") return this.moved;

    const { integrand, counts, subjects, actives } = this;
    const ladder = new AxisLadder(this.mostNodes);
    const share = Math.min(tolerance / actives.length, LARGEST_SHARE);
    this.error = timeError;
    this.correction = jacobianOf(this.shard);
    for (let history = 0; history < actives.length; history++) {
      if (!integrand.place(history, ROUGH)) continue;
      integrand.refine(ladder, counts, history * integrand.grid.dimension, share);
      this.moved += ladder.moved;
      this.error += ladder.error;
      this.correction += history < subjects.length ? ladder.correction : -ladder.correction;
    }
    return this.moved;
  }

  /** Makes the rule in time finer until a finer one changes little, and returns that change. Leaves `point` set. */
  private refineTime(point: Float64Array, tolerance: number): number {
    const { subjects, counts, actives } = this;
    const size = this.integrand.grid.dimension;
    const stride = Math.ceil(subjects.length / CHECKED_SUBJECTS);
    const sample = subjects.map((_, i) => i).filter((i) => i % stride === 0);
    const sampled = sample.map((i) => subjects[i]);
    const originals =
      actives.length > subjects.length ? [...sample, ...sample.map((i) => i + subjects.length)] : sample;
    const valuesOf = (integrand: JointIntegrand, isSample: boolean): Float64Array => {
      integrand.set(point);
      return Float64Array.from(originals, (original, i) => {
        const history = isSample ? i : original;
        for (let a = 0; a < size; a++) integrand.modes[history * size + a] = modes[original * size + a];
        return integrand.place(history, ROUGH) ? integrand.integrate(counts, original * size) : Number.NaN;
      });
    };
    const modes = this.integrand.modes.slice();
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
    if (this.fineness > first) {
      this.integrand = this.integrandOf(subjects, this.fineness);
      this.integrand.modes.set(modes);
      this.integrand.set(point);
    }
    return error;
  }

  report(): Report {
    const { counts, actives, error, correction, moved } = this;
    const { effects } = this.shard.layout.factor;
    const report = { error, correction, moved, axes: 0, fewest: Number.POSITIVE_INFINITY, most: 0 };
    actives.forEach((active, history) => {
      report.axes = Math.max(report.axes, active);
      for (let at = history * effects; at < history * effects + active; at++) {
        report.fewest = Math.min(report.fewest, counts[at]);
        report.most = Math.max(report.most, counts[at]);
      }
    });
    return report;
  }
}
