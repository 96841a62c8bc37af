import type { Control } from "../../control.js";
import { constantTerm } from "../../families/constant.js";
import { integrationTolerance } from "../../numeric/ladder.js";
import type { Position } from "../../numeric/optimizer.js";
import type { IntegratedLikelihood, Integration } from "../likelihood.js";
import { unpack } from "../parameters.js";
import { describeNodes } from "../quadrature/one-factor.js";
import type { Standard } from "../standard.js";
import { Hierarchy } from "./hierarchy.js";
import type { Derivatives } from "./innermost.js";
import { Laplace } from "./laplace.js";
import { laplaceStart } from "./laplace-start.js";
import type { Nesting } from "./nesting.js";
import { forDerivatives, isSpent, type NodeCounts } from "./node-counts.js";

const STEP = 1e-6;

/** The likelihood of nested factors, by quadrature within quadrature. Each pass gives the information too. */
export class NestedQuadrature implements IntegratedLikelihood {
  readonly newton = true;
  noise: number;
  private readonly hierarchy: Hierarchy;
  private readonly derivatives: Derivatives;
  private readonly constant: ReturnType<typeof constantTerm>;
  private last: Float64Array = new Float64Array(0);

  constructor(
    private readonly standard: Standard,
    nesting: Nesting,
    counts: NodeCounts[],
  ) {
    this.hierarchy = new Hierarchy(standard, standard.layout, nesting, counts);
    // Until the counts are refined, and for good if they are fixed, the value follows the gradient only roughly.
    this.noise = 1e-3 * standard.y.length;
    const { size } = this.hierarchy;
    this.derivatives = { gradient: new Float64Array(size), information: new Float64Array(size * size) };
    this.constant = constantTerm(standard.family, standard.y, standard.weights);
  }

  async start(guess: Float64Array, control: Control): Promise<Float64Array> {
    const { standard } = this;
    return (await laplaceStart(new Laplace(standard), standard.layout, guess, { ...control, informed: false })).point;
  }

  evaluate(point: Float64Array, gradient: Float64Array): number {
    const { hierarchy, derivatives } = this;
    const { layout } = this.standard;
    const { places, size, outer } = hierarchy;
    const parameters = unpack(layout, point);
    this.last = point.slice();
    hierarchy.set(parameters);
    derivatives.gradient.fill(0);
    derivatives.information.fill(0);
    const total = outer[0].sum(0, outer[0].starts.length - 1, derivatives);
    const constant = this.constant(Math.exp(parameters.logDispersion));
    if (layout.dispersion.size) {
      const at = places[layout.dispersion.at];
      const moved = this.constant(Math.exp(parameters.logDispersion + STEP));
      derivatives.gradient[at] += constant.score;
      derivatives.information[at * size + at] += (constant.score - moved.score) / STEP;
    }
    gradient.set(places.map((at) => derivatives.gradient[at]));
    return total + constant.value;
  }

  information(): Float64Array {
    const { places, size } = this.hierarchy;
    return Float64Array.from(places.flatMap((i) => places.map((k) => this.derivatives.information[i * size + k])));
  }

  arrived(decrement: number): true | undefined {
    return isSpent(this.standard.layout, this.last, decrement, this.error()) || undefined;
  }

  refine({ value }: Position): boolean {
    const tolerance = integrationTolerance(value);
    const raised = this.hierarchy.refine(forDerivatives(tolerance, this.standard.starts.length - 1));
    if (Number.isFinite(this.error())) this.noise = Math.max(tolerance, this.error()) / 10;
    return raised;
  }

  private error(): number {
    return this.hierarchy.counts.reduce((total, { error }) => total + error, 0);
  }

  integration(): Integration {
    const { nesting, counts } = this.hierarchy;
    const parts = nesting.tiers.map(({ group }, depth) => {
      const { name, names } = this.standard.design.coding.groups[group];
      return `${describeNodes(counts[depth].range(), names.length).replace(/^.*?, /, "")} for ${name}`;
    });
    return {
      description: `nested adaptive quadrature, ${parts.join(", ")}`,
      error: this.error() || undefined,
      correction: counts.reduce((total, { correction }) => total + correction, 0),
    };
  }
}
