import {
  antedependence,
  autoregressive,
  type CorrelationForm,
  continuousAutoregressive,
  exchangeable,
  toeplitz,
  unstructured,
} from "./forms.js";

/** A covariance of one subject's errors, as the option `correlation` names it. */
export interface CovarianceStructure {
  form: CorrelationForm;
  /** Whether each visit has its own variance. */
  heterogeneous: boolean;
  /** What a paper calls it. */
  title: string;
}

export const STRUCTURES = {
  us: { form: unstructured, heterogeneous: true, title: "unstructured" },
  cs: { form: exchangeable, heterogeneous: false, title: "compound-symmetric" },
  csh: { form: exchangeable, heterogeneous: true, title: "heterogeneous compound-symmetric" },
  toep: { form: toeplitz, heterogeneous: false, title: "Toeplitz" },
  toeph: { form: toeplitz, heterogeneous: true, title: "heterogeneous Toeplitz" },
  ar1: { form: autoregressive, heterogeneous: false, title: "first-order autoregressive" },
  ar1h: { form: autoregressive, heterogeneous: true, title: "heterogeneous first-order autoregressive" },
  ad: { form: antedependence, heterogeneous: false, title: "first-order antedependence" },
  adh: { form: antedependence, heterogeneous: true, title: "heterogeneous first-order antedependence" },
  car1: { form: continuousAutoregressive, heterogeneous: false, title: "continuous-time first-order autoregressive" },
} satisfies Record<string, CovarianceStructure>;

export type StructureName = keyof typeof STRUCTURES;

export const STRUCTURE_NAMES = Object.keys(STRUCTURES) as StructureName[];

/** A structure with the names of its visits and arms. Either list is empty if the structure does not tell them apart. */
export interface CovarianceShape {
  kind: StructureName;
  visits: string[];
  arms: string[];
}

/**
 * Where a structure's parameters stand in the block `correlation`. A cell is a set of rows with one SD: an arm, or in a
 * heterogeneous structure one visit of an arm. First come the logarithms of each cell's SD over that of the first cell,
 * and then the raw correlations of each arm in turn.
 */
export class CovarianceLayout {
  readonly form: CorrelationForm;
  readonly armCount: number;
  readonly visitCount: number;
  readonly cellsInArm: number;
  readonly ratioCount: number;
  readonly termCount: number;
  readonly size: number;

  constructor({ kind, visits, arms }: CovarianceShape) {
    const { form, heterogeneous } = STRUCTURES[kind];
    this.form = form;
    this.armCount = arms.length || 1;
    this.visitCount = visits.length;
    this.cellsInArm = heterogeneous ? visits.length : 1;
    this.ratioCount = this.armCount * this.cellsInArm - 1;
    this.termCount = form.termCount(visits.length);
    this.size = this.firstOf(this.armCount);
  }

  cellOf(arm: number, visit: number): number {
    return arm * this.cellsInArm + (this.cellsInArm > 1 ? visit : 0);
  }

  /** The place of an arm's first raw correlation. */
  firstOf(arm: number): number {
    return this.ratioCount + arm * this.termCount;
  }

  /** A view of an arm's raw correlations. */
  rawOf(block: Float64Array, arm: number): Float64Array {
    return block.subarray(this.firstOf(arm), this.firstOf(arm + 1));
  }

  reportedOf(block: Float64Array, arm: number): Float64Array {
    return this.form.reported(this.rawOf(block, arm), this.visitCount);
  }
}

/** Whether distances are times, as in `car1`, and not whole steps. */
export function isContinuous({ kind }: Pick<CovarianceShape, "kind">): boolean {
  const { form } = STRUCTURES[kind];
  return form.markov && form.continuous;
}

/** The logarithm of a cell's SD over that of the first cell. */
export const logRatioOf = (block: Float64Array, cell: number): number => (cell ? block[cell - 1] : 0);
