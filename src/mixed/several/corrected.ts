import { constantTerm } from "../../families/constant.js";
import { differenceInformation } from "../../numeric/information.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import { dot } from "../../numeric/matrix.js";
import type { Position } from "../../numeric/optimizer.js";
import { hermiteGrid } from "../../numeric/quadrature.js";
import type { IntegratedLikelihood, Integration } from "../likelihood.js";
import { unpack } from "../parameters.js";
import { describeNodes } from "../quadrature/one-factor.js";
import type { Standard } from "../standard.js";
import { JointDensity } from "./joint-density.js";
import { ModeSearch } from "./mode-search.js";
import type { NodeCounts } from "./node-counts.js";
import { OuterDensity } from "./outer-density.js";
import { OuterGradient } from "./outer-gradient.js";
import { structureOf } from "./structure.js";
import { steerVariances, workingInformation } from "./working-information.js";

/**
 * Quadrature over the factor with the most levels, and so the least information in each, given all the other effects;
 * then Laplace's approximation over those, around the mode of what the quadrature leaves.
 */
export class CorrectedLaplace implements IntegratedLikelihood {
  noise: number;
  private readonly density: OuterDensity;
  private readonly search: ModeSearch;
  private readonly slopes: OuterGradient;
  private readonly working: JointDensity;
  private readonly constant: ReturnType<typeof constantTerm>;
  private last!: { point: Float64Array; gradient: Float64Array };

  constructor(
    private readonly standard: Standard,
    private readonly counts: NodeCounts,
  ) {
    // Until the counts are refined, and for good if they are fixed, the value follows the gradient only roughly.
    this.noise = 1e-4 * standard.y.length;
    const structure = structureOf(standard.design, standard, standard.primary);
    this.density = new OuterDensity(standard, structure, counts);
    this.search = new ModeSearch(this.density, structure.matrix.size);
    this.slopes = new OuterGradient(standard, this.density);
    this.working = new JointDensity(standard, structure);
    this.constant = constantTerm(standard.family, standard.y, standard.weights);
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { density, search } = this;
    const { layout } = this.standard;
    density.set(unpack(layout, point));
    if (!search.find() || !Number.isFinite(density.logDeterminant)) return Number.NaN;
    this.slopes.write(search, gradient);
    const constant = this.constant(density.integrand.point.dispersion);
    if (layout.dispersion.size) gradient[layout.dispersion.at] += constant.score;
    this.last = { point: point.slice(), gradient: gradient.slice() };
    return constant.value + density.logIntegrals - 0.5 * (dot(search.mode, search.mode) + density.logDeterminant);
  }

  approximateInformation(): Float64Array | undefined {
    const { standard, density, working, last } = this;
    const effects = this.search.mode.slice();
    effects.set(density.integrand.modes);
    working.set(unpack(standard.layout, last.point));
    if (!working.measure(effects, effects.slice(), true)) return undefined;
    return steerVariances(standard.layout, last, workingInformation(standard, working, effects));
  }

  async information(position: Position): Promise<Float64Array> {
    this.density.held = true;
    const information = await differenceInformation((point, gradient) => this.evaluate(point, gradient), position);
    this.density.held = false;
    return information;
  }

  refine({ value }: Position): boolean {
    const { integrand } = this.density;
    const tolerance = integrationTolerance(value);
    const raised = this.counts.refine(tolerance, (cluster, count) =>
      integrand.integrate(cluster, hermiteGrid(integrand.dimension, count), false),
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
      description: `${nodes}, over ${inner}; Laplace approximation over ${names.join(", ")}`,
      correction: this.counts.correction,
    };
  }
}
