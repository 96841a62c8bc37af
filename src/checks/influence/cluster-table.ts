import type { Grouping } from "../../model/design.js";
import { placesBeyond } from "../../numeric/columns.js";
import { dot, type Matrix } from "../../numeric/matrix.js";
import { lazyColumns } from "../../residuals/lazy-columns.js";
import type { ClusterTable } from "../diagnosis.js";
import { listed, rounded } from "../wording.js";

export type Influence = Pick<ClusterTable, "influence" | "mostMoved" | "shift">;

/**
 * `groupings` are those of each marker, over the same levels. `influence` is absent if it is unknown, and a function if it is
 * measured when first read. The table keeps alive whatever the closures of that function's scope use.
 */
export function clusterTable(
  group: string,
  groupings: Grouping[],
  factor: Matrix,
  covariances: Matrix,
  coefficients: string[],
  influence?: Influence | (() => Influence),
): ClusterTable {
  const { levels } = groupings[0];
  const size = new Int32Array(levels.length);
  for (const { index } of groupings) for (let j = 0; j < index.length; j++) size[index[j]]++;
  const { rows: q, columns, values } = factor;
  const variances = Array.from({ length: q }, (_, a) => {
    const row = values.subarray(a * columns, (a + 1) * columns);
    return dot(row, row);
  });
  const shrinkage = new Float64Array(levels.length);
  for (let i = 0; i < levels.length; i++) {
    for (let a = 0; a < q; a++)
      shrinkage[i] += (variances[a] > 0 ? Math.min(1, covariances.values[(i * q + a) * q + a] / variances[a]) : 1) / q;
  }
  let measured: Influence | undefined;
  const column =
    <Name extends keyof Influence>(name: Name) =>
    () => {
      const unknown = () => new Float64Array(levels.length).fill(Number.NaN);
      measured ??= typeof influence === "function" ? influence() : influence;
      measured ??= { influence: unknown(), shift: unknown(), mostMoved: size.map(() => -1) };
      return measured[name];
    };
  return lazyColumns<ClusterTable>({
    group: () => group,
    id: () => [...levels],
    size: () => size,
    shrinkage: () => shrinkage,
    influence: column("influence"),
    mostMoved: column("mostMoved"),
    shift: column("shift"),
    coefficients: () => [...coefficients],
  });
}

/** Past this shrinkage, a cluster's conditional values owe more to the other clusters than to its own rows. */
const SPARSE = 0.5;
/** The share of sparse clusters that is worth a remark. */
const MANY_SPARSE = 0.2;
/** A cluster is worth a note if a coefficient moves by this many standard errors without it. */
const INFLUENTIAL = 1;

export function shrinkageRemarks({ group, shrinkage }: ClusterTable): string[] {
  const sparse = shrinkage.reduce((count, value) => count + +(value > SPARSE), 0);
  if (sparse === 0 || sparse < MANY_SPARSE * shrinkage.length || shrinkage.every((value) => value >= 1)) return [];
  return [
    `${sparse} of ${shrinkage.length} levels of ${group} hold so little information that their effects are shrunk by more than half. Their conditional means and residuals are unreliable; the marginal ones are not affected.`,
  ];
}

export function influenceNotes(table: ClusterTable): string[] {
  const { group, shift, mostMoved, coefficients } = table;
  const places = placesBeyond(shift, INFLUENTIAL);
  if (places.length === 0) return [];
  const { id } = table;
  const [top, ...others] = places;
  const more = others.length
    ? ` Without ${listed(others.map((i) => id[i]))}, one at a time, some coefficient also moves by more than one.`
    : "";
  return [
    `Without ${group} ${id[top]}, ${coefficients[mostMoved[top]]} would ${shift[top] > 0 ? "rise" : "fall"} by about ${rounded(Math.abs(shift[top]))} standard errors.${more}`,
  ];
}
