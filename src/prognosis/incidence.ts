import type { AtRisk, JointCoding } from "../model/joint/design.js";
import { logHazards } from "../model/joint/hazard-coefficients.js";
import { hazardRows } from "../model/joint/hazard-rows.js";
import type { JointParameters } from "../model/joint/parameters.js";
import { hazardsOf, processesOf } from "../model/joint/processes.js";
import type { TimeRule } from "../model/joint/time-rule.js";
import { exp } from "../numeric/exp.js";
import type { Matrix } from "../numeric/matrix.js";
import { gaussLegendre } from "../numeric/quadrature.js";

const partials: Float64Array[] = [];

/**
 * Entry (i, j) is the share of Gauss point j's mass that lies before point i, by the polynomial through the points:
 * xᵢ + ½ Σₖ Pₖ(yⱼ) (Pₖ₊₁(yᵢ) − Pₖ₋₁(yᵢ)) for k from 1, with Legendre's Pₖ and y = 2x − 1.
 */
function partialMasses(size: number): Float64Array {
  if (partials[size]) return partials[size];
  const { nodes } = gaussLegendre(size);
  const legendre = Array.from(nodes, (x) => {
    const values = [1, 2 * x - 1];
    for (let k = 1; k < size; k++) values.push(((2 * k + 1) * values[1] * values[k] - k * values[k - 1]) / (k + 1));
    return values;
  });
  partials[size] = new Float64Array(size * size).map((_, at) => {
    const [i, j] = [Math.floor(at / size), at % size];
    let share = nodes[i];
    for (let k = 1; k < size; k++) share += 0.5 * legendre[j][k] * (legendre[i][k + 1] - legendre[i][k - 1]);
    return share;
  });
  return partials[size];
}

/** Past this log hazard the event is certain, and sums of hazards stay finite. */
const LARGEST = 300;

/** What is predicted at each time: the survival, then the `risks`, then with a recurrent event the expected number of them. */
export interface Outlook {
  /** One for each cause of the terminal event. A model without one has the risk of the next recurrence. */
  risks: number;
  width: number;
  /** Whether a terminal event puts an end to the recurrences. */
  hasTerminal: boolean;
}

export function outlookOf({ causes, recurrent }: JointCoding): Outlook {
  const risks = Math.max(1, causes.length);
  return { risks, width: 1 + risks + (recurrent ? 1 : 0), hasTerminal: causes.length > 0 };
}

/** Codes a rule's points once, and gives every hazard's `logHazards` there for any parameters. */
export function linesOnRule(cohort: AtRisk, rule: TimeRule): (parameters: JointParameters) => Matrix[] {
  const rows = processesOf(cohort.coding).map((process) => hazardRows(cohort, rule, process));
  return (parameters) => hazardsOf(cohort.coding).map(({ process }, h) => logHazards(rows[process], parameters, h));
}

/** The hazard at one point of a rule, times the point's weight. */
function massAt({ columns, values }: Matrix, point: number, weight: number, effects: Float64Array, at: number): number {
  let eta = values[point * columns];
  for (let a = 1; a < columns; a++) eta += values[point * columns + a] * effects[at + a - 1];
  return weight * exp(Math.min(eta, LARGEST));
}

/** Integrates the hazards over runs of consecutive intervals of a rule, for given random effects. */
export class Incidence {
  /** For each interval of the run, up to its end: the cumulative hazard H, each cause's ∫ h e^−H, and the recurrences' ∫ r e^−H. */
  readonly totals: Float64Array;
  /** Each interval's first piece. */
  private readonly firstPieces: Int32Array;
  /** At the points of one piece: each cause's weighted hazard, their sum, and the survival up to the point. */
  private readonly masses: Float64Array;
  private readonly sums: Float64Array;
  private readonly lasting: Float64Array;

  constructor(
    private readonly rule: TimeRule,
    private readonly outlook: Outlook,
    private readonly runLength: number,
  ) {
    const { starts, sizes } = rule;
    const { risks: causes, width } = outlook;
    this.firstPieces = new Int32Array(starts.length);
    for (let interval = 0, piece = 0, point = 0; interval < starts.length; interval++) {
      while (point < starts[interval]) point += sizes[piece++];
      this.firstPieces[interval] = piece;
    }
    const widest = sizes.reduce((most, size) => Math.max(most, size), 0);
    this.totals = new Float64Array(runLength * width);
    this.masses = new Float64Array(widest * causes);
    this.sums = new Float64Array(widest);
    this.lasting = new Float64Array(widest);
  }

  /** Fills `totals`. `lines` are all the log hazards on the whole rule, and b starts at `at` in `effects`. */
  integrate(run: number, lines: Matrix[], effects: Float64Array, at: number): void {
    const { rule, runLength, totals, firstPieces } = this;
    const { risks: causes, width, hasTerminal } = this.outlook;
    let point = rule.starts[run * runLength];
    for (let to = 0, interval = run * runLength; to < totals.length; to += width, interval++) {
      for (let c = 0; c < width; c++) totals[to + c] = to ? totals[to - width + c] : 0;
      for (let piece = firstPieces[interval]; piece < firstPieces[interval + 1]; piece++) {
        const size = rule.sizes[piece];
        const hazard = this.weigh(point, size, lines, effects, at);
        if (causes > 1) this.divide(size, -Math.exp(-totals[to]) * Math.expm1(-hazard), to + 1);
        if (width > 1 + causes) {
          totals[to + width - 1] += hasTerminal
            ? Math.exp(-totals[to]) * this.count(point, size, lines[causes], effects, at)
            : hazard;
        }
        totals[to] += hazard;
        point += size;
      }
      if (causes === 1) totals[to + 1] = -Math.expm1(-totals[to]);
    }
  }

  private weigh(point: number, size: number, lines: Matrix[], effects: Float64Array, at: number): number {
    const { masses, sums } = this;
    const { risks: causes } = this.outlook;
    const { weights } = this.rule;
    let total = 0;
    for (let j = 0; j < size; j++) {
      let sum = 0;
      for (let c = 0; c < causes; c++) {
        const mass = massAt(lines[c], point + j, weights[point + j], effects, at);
        masses[c * size + j] = mass;
        sum += mass;
      }
      sums[j] = sum;
      total += sum;
    }
    return total;
  }

  /** The recurrences that a subject who is alive at the start of the piece last weighed can expect within it. */
  private count(point: number, size: number, line: Matrix, effects: Float64Array, at: number): number {
    const partial = partialMasses(size);
    let total = 0;
    for (let i = 0; i < size; i++) {
      let hazard = 0;
      for (let j = 0; j < size; j++) hazard += partial[i * size + j] * this.sums[j];
      total += massAt(line, point + i, this.rule.weights[point + i], effects, at) * Math.exp(-Math.abs(hazard));
    }
    return total;
  }

  /** Divides a piece's risk among the causes in proportion to ∫ h e^−H, so that risks and survival sum to 1 exactly. */
  private divide(size: number, risk: number, to: number): void {
    if (risk === 0) return;
    const { masses, sums, lasting, totals } = this;
    const { risks: causes } = this.outlook;
    const partial = partialMasses(size);
    let whole = 0;
    for (let i = 0, first = 0; i < size; i++) {
      let hazard = 0;
      for (let j = 0; j < size; j++) hazard += partial[i * size + j] * sums[j];
      // Relative to the first point, and never above it: a polynomial through a very steep hazard can dip.
      if (i === 0) first = hazard;
      lasting[i] = hazard > first ? Math.exp(first - hazard) : 1;
      whole += lasting[i] * sums[i];
    }
    for (let c = 0; c < causes && whole > 0; c++) {
      let own = 0;
      for (let i = 0; i < size; i++) own += lasting[i] * masses[c * size + i];
      totals[to + c] += risk * (own / whole);
    }
  }
}
