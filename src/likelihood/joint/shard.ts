import type { AtRisk, JointDesign } from "../../model/joint/design.js";
import { exposuresOf } from "../../model/joint/exposure.js";
import { featureStandardizer, type HazardScaling } from "../../model/joint/hazard-scaling.js";
import type { JointLayout } from "../../model/joint/parameters.js";
import type { StandardizedDesign } from "../../model/standardized.js";
import { take } from "../../numeric/matrix.js";
import type { Histories, MarkerRows } from "../clustered/histories.js";

/** What the likelihood reads of a standardized design: all of it, or with `among` a run of its subjects. */
export interface JointShard extends HazardScaling {
  /** Of all subjects, while `markers` and `rows` have only the shard's. */
  design: AtRisk & Pick<JointDesign, "entry" | "stop" | "cause">;
  layout: JointLayout;
  markers: Pick<StandardizedDesign, "starts" | "scaling">[];
  rows: MarkerRows[];
  among?: { first: number; jacobian: number };
}

/** What turns the log-likelihood of standardized markers into that of the user's. */
export const jacobianOf = ({ markers, rows }: JointShard): number =>
  -rows.reduce((total, { y }, m) => total + y.length * Math.log(markers[m].scaling.unit), 0);

/** The subjects' whole histories; then, with delayed entry, their being event-free at entry. */
export function historiesOf(shard: JointShard, own: Int32Array, fineness: number): Histories {
  const { design, markers, among } = shard;
  const { entry, stop, cause } = design;
  const first = among?.first ?? 0;
  const length = own.length * (entry ? 2 : 1);
  const subjects = new Int32Array(length);
  const to = new Float64Array(length);
  const causes = new Int32Array(length).fill(-1);
  subjects.set(own);
  to.set(take(stop, own));
  causes.set(own.map((subject) => cause[subject]));
  if (entry) {
    subjects.set(own, own.length);
    to.set(take(entry, own), own.length);
  }
  return {
    visits: markers.map(({ starts }) => ({
      from: subjects.map((subject) => starts[subject - first]),
      to: subjects.map((subject, i) => starts[subject - first + (i < own.length ? 1 : 0)]),
    })),
    exposures: exposuresOf(design, { subjects, to }, causes, fineness, featureStandardizer(shard)),
  };
}
