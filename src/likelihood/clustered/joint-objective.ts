import { refuseRunaway } from "../../fit/joint/verdict.js";
import type { StandardizedJointDesign } from "../../model/joint/standardized.js";
import { applyRoot, invertInformation } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { dot, times } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import { moveBy } from "../../numeric/steps.js";
import type { WorkerPool } from "../../threads/pool.js";
import { JointLikelihood } from "./joint.js";
import { combineReports } from "./likelihood.js";

/** With fewer subjects than this for each parameter, the scores' outer product is too poor a guide. */
const MANY_SUBJECTS = 80;
/** Further from the optimum than this Newton decrement, and while the value still climbs, refining can wait. */
const FAR = 5;
/** The rules stay good while no standardized parameter but a baseline's moves further than this. */
const SMALL_MOVE = 0.08;
/** It may be twice that along a direction that the data barely see: within this squared distance in standard errors. */
const SLIGHT_DISTANCE = 0.02;
/** A last Newton step this short, and under a twentieth of a standard error, leaves the information as it is. */
const LAST_STEP = 5e-4;
/** With many subjects the information is well conditioned, and a longer one does. */
const LAST_STEP_OF_MANY = 2e-3;
const LAST_DECREMENT = 2.5e-3;
/** An axis needs this many nodes only when the hazard is very steep in the effects. */
const SUSPICIOUS_NODES = 101;

/** The likelihood of a joint model as the optimizer should see it. */
export const jointLikelihood = (standard: StandardizedJointDesign, pool?: WorkerPool): JointLikelihood =>
  new (typeof standard.design.coding.options.nodes === "number" ? JointLikelihood : FewPasses)(standard, pool);

/** A pass that finds the information costs several that do not, so this spends as few as it can. */
class FewPasses extends JointLikelihood {
  override noise = 0.05;
  private readonly hasManySubjects: boolean;
  /** Whether the optimizer is likely to ask for the information at the next point. */
  private wantsInformation: boolean;
  private lastStep = Number.NaN;
  private lastValue = Number.NEGATIVE_INFINITY;
  private refinedAt: Float64Array | undefined;

  constructor(standard: StandardizedJointDesign, pool?: WorkerPool) {
    super(standard, pool);
    this.hasManySubjects = standard.design.ids.length >= MANY_SUBJECTS * standard.layout.size;
    this.wantsInformation = !this.hasManySubjects;
  }

  override evaluate(point: Float64Array, gradient: Float64Array): Promise<number> {
    if (this.wantsInformation) this.expectInformation();
    this.wantsInformation = false;
    return super.evaluate(point, gradient);
  }

  override async approximateInformation(): Promise<Float64Array | undefined> {
    return this.hasManySubjects ? super.approximateInformation() : undefined;
  }

  arrived(decrement: number, step: Float64Array): boolean {
    const length = step.reduce((most, change) => Math.max(most, Math.abs(change)), 0);
    const short = this.hasManySubjects ? LAST_STEP_OF_MANY : LAST_STEP;
    // Steps shrink about as fast as the last one did.
    const shrinkage = Math.min(1, length / this.lastStep);
    this.wantsInformation = length * shrinkage < short && decrement * shrinkage ** 2 < LAST_DECREMENT;
    this.lastStep = length;
    return decrement < 1e-8 || (length < short && decrement < LAST_DECREMENT);
  }

  override async refine(position: Position): Promise<boolean> {
    const { point, value, gradient, guess } = position;
    const { refinedAt, lastValue } = this;
    const { size, causes } = this.standard.layout;
    this.lastValue = value;
    const decrement = guess ? dot(gradient, applyRoot(invertInformation(guess, size).root, gradient)) : 0;
    if (decrement > FAR && value > lastValue + 1) return false;
    const isBaseline = (i: number) =>
      causes.some(({ baseline }) => i >= baseline.at && i < baseline.at + baseline.size);
    if (refinedAt) {
      const move = moveBy(point, refinedAt, -1);
      const distance = guess ? dot(move, times({ rows: size, columns: size, values: guess }, move)) : Number.NaN;
      const allowed = Math.abs(distance) < SLIGHT_DISTANCE ? 2 * SMALL_MOVE : SMALL_MOVE;
      if (move.every((change, i) => Math.abs(change) < allowed || isBaseline(i))) return false;
    }
    this.refinedAt = point;
    await super.refine(position);
    const { moved, error, correction, most } = combineReports(await this.summaries());
    // In several dimensions the budget ends before any axis has so many nodes.
    if (most >= SUSPICIOUS_NODES || error > integrationTolerance(value)) refuseRunaway(this.standard, point);
    // A change that is slight beside what is left to gain can wait for the next step to be seen.
    const isSlight = moved < 0.05 * Math.min(decrement, 1);
    this.noise = Math.max(integrationTolerance(value + correction), error || 0, isSlight ? moved : 0);
    return moved > 0 && !isSlight;
  }
}
