import type { Control } from "../../control.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { differenceInformation } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { dot } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/objective.js";
import type { Optimum } from "../../numeric/optimizer.js";
import { describeNodes } from "../clustered/node-limits.js";
import type { IntegratedLikelihood, Integration } from "../integration.js";
import { Laplace } from "./laplace.js";
import { laplaceStart } from "./laplace-start.js";
import { ModeSearch } from "./mode-search.js";
import { forDerivatives, isSpent, type NodeCounts } from "./node-counts.js";
import { OuterDensity } from "./outer-density.js";
import { OuterGradient } from "./outer-gradient.js";

/** A relative change in the parameters that changes their standard errors by about as much. */
const SLIGHT = 0.01;
/** A Newton decrement at which the mode is known well enough. */
const CLOSE = 1e-9;
/** How many times longer than usual the differences are: at most a tenth of a standard error. */
const STRETCH = 1000;

/**
 * Quadrature over the factor with the most levels, and so the least information in each, given all the other effects;
 * then Laplace's approximation over those, around the mode of what the quadrature leaves.
 */
export class CorrectedLaplace implements IntegratedLikelihood {
  noise: number;
  private readonly density: OuterDensity;
  private readonly search: ModeSearch;
  private readonly slopes: OuterGradient;
  private readonly laplace: Laplace;
  /** The optimum of the plain approximation, where the search started from it. */
  private plain: Optimum | undefined;
  /** Its information, which serves as a guide even where its point does not. */
  private guide: Float64Array | undefined;
  private last: Float64Array = new Float64Array(0);

  constructor(
    private readonly standard: StandardizedDesign,
    private readonly counts: NodeCounts,
  ) {
    // Until the counts are refined, and for good if they are fixed, the value follows the gradient only roughly.
    this.noise = 1e-4 * standard.y.length;
    // The two share one matrix, so each overwrites the other's factor.
    this.laplace = new Laplace(standard);
    const { structure } = this.laplace.density;
    this.density = new OuterDensity(standard, structure, counts);
    this.search = new ModeSearch(this.density, structure.matrix.size);
    this.slopes = new OuterGradient(standard, this.density);
  }

  async start(guess: Float64Array, control: Control): Promise<Float64Array> {
    const { laplace, density, search } = this;
    const { layout } = this.standard;
    const { point, optimum, information } = await laplaceStart(laplace, layout, guess, { ...control, informed: true });
    this.guide = information;
    if (!optimum) return point;
    const { modes } = density.integrand;
    modes.set(laplace.search.mode.subarray(0, modes.length));
    search.mode.set(laplace.search.mode);
    search.mode.fill(0, 0, modes.length);
    density.set(point);
    if (!density.measure(search.mode, search.gradient, false)) return guess;
    this.refine(optimum);
    this.plain = optimum;
    return point;
  }

  /** The plain optimum, if the correction has moved so little from it that its nodes and information still hold. */
  private nearby(point: Float64Array): Optimum | undefined {
    const { size } = this.standard.layout.fixed;
    const isNear = (value: number, i: number) =>
      Math.abs(point[i] - value) < SLIGHT * Math.max(Math.abs(value), i < size ? 1 : 0.1);
    return this.plain?.evaluated.every(isNear) ? this.plain : undefined;
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { density, search } = this;
    density.set(point);
    if (!search.find(CLOSE) || !Number.isFinite(density.logDeterminant)) return Number.NaN;
    const unfinished = this.slopes.write(search, gradient);
    this.last = point.slice();
    return (
      density.constant +
      density.logIntegrals +
      unfinished -
      0.5 * (dot(search.mode, search.mode) + density.logDeterminant)
    );
  }

  approximateInformation(): Float64Array | undefined {
    const { guide, laplace, last } = this;
    if (guide) return guide.slice();
    laplace.search.forget();
    this.search.forget();
    return Number.isFinite(laplace.evaluate(last, last.slice())) ? laplace.approximateInformation() : undefined;
  }

  /** By central differences, long enough to rise above the quadrature's error and the rounding in large counts. */
  information(position: Position): Float64Array | Promise<Float64Array> {
    const plain = this.nearby(position.point);
    if (plain) return plain.information.slice();
    const { point, gradient } = position;
    const lower = gradient.slice();
    const { mode } = this.search;
    const centre = mode.slice();
    return differenceInformation((_, out, index, step) => {
      const moved = (sign: number) => point.with(index, point[index] + sign * STRETCH * step);
      mode.set(centre);
      let values = this.evaluate(moved(1), out);
      // The mode moves about as far the other way.
      for (let i = 0; i < mode.length; i++) mode[i] = 2 * centre[i] - mode[i];
      values += this.evaluate(moved(-1), lower);
      out.set(out.map((upper, i) => gradient[i] + (upper - lower[i]) / (2 * STRETCH)));
      return values;
    }, position);
  }

  /** The gradient is only as good as the quadrature, and the last Newton step is taken in any case. */
  arrived(decrement: number): true | undefined {
    const { standard, last, counts } = this;
    const close = decrement < (this.nearby(last) ? 1e-4 : 2e-6);
    return close || isSpent(standard.layout, last, decrement, counts.error) || undefined;
  }

  refine({ point, value }: Pick<Position, "point" | "value">): boolean {
    if (this.nearby(point)) return false;
    const tolerance = integrationTolerance(value);
    const clusters = this.standard.starts.length - 1;
    const raised = this.counts.refine(forDerivatives(tolerance, clusters), (cluster, count) =>
      this.density.integrate(cluster, 0, count),
    );
    if (Number.isFinite(this.counts.error)) this.noise = Math.max(tolerance, this.counts.error);
    return raised;
  }

  integration(): Integration {
    const { design, primary } = this.standard;
    const names = design.coding.groups.map(({ name }) => name);
    const [inner] = names.splice(primary, 1);
    const nodes = describeNodes(this.counts.range(), this.density.structure.inner);
    return {
      description: `adaptive quadrature, ${nodes}, over ${inner}; Laplace approximation over ${names.join(", ")}`,
      correction: this.counts.correction,
    };
  }
}
