import { errorDesign, errorVariances } from "../covariance/error-model.js";
import { blockEntries } from "../model/parameters.js";
import { columnOf, columnsOf } from "../numeric/columns.js";
import { dot, type Matrix, multiply, take, times, transpose } from "../numeric/matrix.js";
import { orthogonalize, standardizeCoefficients } from "../numeric/standardize.js";
import { type EfficientScores, efficientScores } from "./evidence.js";
import { type Direction, directionOf, type Form, formInformation, formScores, hollow } from "./forms.js";
import type { Panel } from "./panel.js";

/** Score tests of changes to a panel's covariance, allowing for the variance parameters that the model has. */
export class CovarianceTests {
  /** The columns of ZT, which are orthogonal within their blocks. */
  readonly effects: Direction[];
  private readonly transform: Matrix;
  /** Rows hold so little information that a form's diagonal is mostly a change of the mean. */
  private readonly sparse: boolean;
  readonly nuisance: Form[];
  private readonly information: number[][];
  private scores: number[] | undefined;

  constructor(private readonly panel: Panel) {
    const { design, group, scales } = panel;
    const { blocks } = design.coding.groups[group];
    const random = { ...design.random[group], values: design.random[group].values.slice() };
    this.transform = orthogonalize(random, blocks);
    this.effects = Array.from({ length: random.columns }, (_, a) => directionOf(panel, columnOf(random, a)));
    this.sparse = scales !== undefined && dot(scales, scales) < scales.length;
    const { rows, columns } = blockEntries(blocks, true);
    const entries = rows.map((a, k): Form["pairs"] => [[this.effects[a], this.effects[columns[k]]]]);
    this.nuisance = entries.map((pairs) => this.covariance(pairs));
    if (!scales) this.nuisance.push(...errorForms(panel));
    else if (!this.sparse) this.nuisance.push(...entries.map(hollow));
    this.information = this.nuisance.map((form, i) =>
      this.nuisance.slice(0, i + 1).map((other) => formInformation(panel, form, other)),
    );
  }

  /** The form of a covariance between a new random effect and one that the model has. */
  covariance(pairs: Form["pairs"]): Form {
    return this.sparse ? hollow(pairs) : { pairs };
  }

  /** The form of multiplying each row's z b by 1 + τf/2, which is ZDZᵀF. Its pairs are those of (ZT)(T⁻¹DZᵀF). */
  stretching(rates: Float64Array): Form {
    const { panel, effects, transform } = this;
    const factor = panel.parameters.factors[panel.group];
    const turned = columnsOf(multiply(factor, transpose(factor))).map((column) =>
      standardizeCoefficients(transform, column),
    );
    return this.covariance(
      effects.map((effect, a) => {
        const weights = turned.map((column) => column[a]);
        const partner = times(panel.design.random[panel.group], weights);
        for (let j = 0; j < partner.length; j++) partner[j] *= rates[j];
        return [effect, directionOf(panel, partner)];
      }),
    );
  }

  test(forms: Form[]): EfficientScores {
    const { panel, nuisance, information } = this;
    const all = [...nuisance, ...forms];
    const scores = this.scores ? [...this.scores, ...formScores(panel, forms)] : formScores(panel, all);
    this.scores = scores.slice(0, nuisance.length);
    return efficientScores(
      (i, j) => information[i]?.[j] ?? formInformation(panel, all[i], all[j]),
      scores,
      nuisance.length,
    );
  }
}

/** A test with nuisance forms of its own. */
export function formTest(panel: Panel, nuisance: Form[], forms: Form[]): EfficientScores {
  const all = [...nuisance, ...forms];
  return efficientScores((i, j) => formInformation(panel, all[i], all[j]), formScores(panel, all), nuisance.length);
}

/** The Gaussian error model's parameters. A correlation is stood in for by its first lag, which errs on the safe side. */
function errorForms({ design, parameters, order, starts }: Panel): Form[] {
  const count = order.length;
  let diagonals: Float64Array[] = [new Float64Array(count).fill(1)];
  if (design.variance) {
    const terms = { ...design.variance, values: design.variance.values.slice() };
    orthogonalize(terms);
    const errors = { ...errorDesign(design), weights: undefined };
    const variances = errors.link === "identity" ? errorVariances(errors, parameters.variance) : undefined;
    diagonals = columnsOf(terms).map((term) => take(variances ? term.map((x, j) => x / variances[j]) : term, order));
  }
  const forms: Form[] = diagonals.map((diagonal) => ({ pairs: [], diagonal }));
  if (!design.serial) return forms;
  const lag = new Float64Array(count).fill(1);
  for (const start of starts) lag[start] = 0;
  return [...forms, { pairs: [], lag }];
}
