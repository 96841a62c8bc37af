import { fitJointDesign } from "../../fit/joint/fit.js";
import { type JointFit, jointParametersOf } from "../../fit/joint/result.js";
import { jointScores } from "../../likelihood/clustered/cluster-scores.js";
import { codeJointDesign } from "../../model/joint/coding/new-subjects.js";
import { hazardTerms } from "../../model/joint/hazard-blocks.js";
import type { JointParameters } from "../../model/joint/parameters.js";
import { hazardsOf } from "../../model/joint/processes.js";
import { placesBeyond } from "../../numeric/columns.js";
import { invertInformation } from "../../numeric/information.js";
import { crossProduct, multiply, transpose, zeros } from "../../numeric/matrix.js";
import { LATE, type TimeLimit } from "../time-limit.js";
import type { Influence } from "./cluster-table.js";
import { influenceOf } from "./mixed.js";

const coefficientsOf = ({ markers, causes }: JointParameters): number[] => [
  ...markers.flatMap(({ fixed }) => [...fixed]),
  ...causes.flatMap(({ covariates, associations }) => [...covariates, ...associations]),
];

export function coefficientNames({ design: { coding } }: JointFit): string[] {
  const { markers } = coding;
  const of = (m?: number) => (m !== undefined && markers.length > 1 ? ` of ${markers[m].response.label}` : "");
  return [
    ...markers.flatMap(({ fixed }, m) => fixed.names.map((name) => name + of(m))),
    ...hazardsOf(coding).flatMap((hazard) => {
      const { covariates, associations } = hazardTerms(coding, hazard);
      const which = hazard.label === undefined ? "" : ` of ${hazard.label}`;
      return [...covariates, ...associations].map(({ term, marker }) => `${term}${of(marker)} in the hazard${which}`);
    }),
  ];
}

/** One Newton step understates a large pull, so up to this many subjects past this many SEs are left out in earnest. */
const REFITTED = { subjects: 3, shift: 0.5 };

/** One Newton step in all parameters, without each subject's score. With a `limit`, the largest are refitted. */
export async function jointInfluence(
  fit: JointFit,
  parameters: JointParameters,
  limit?: TimeLimit,
): Promise<Influence> {
  const { layout, scores, information, toUser } = await jointScores(fit.design, parameters);
  const { root } = invertInformation(information, layout.size);
  const estimates = coefficientsOf(parameters);
  const directions = zeros(root.rows, estimates.length);
  for (let k = 0; k < root.rows; k++)
    directions.values.set(coefficientsOf(toUser(root.values.subarray(k * root.columns))), k * directions.columns);
  const pull = multiply(scores, multiply(transpose(root), directions));
  const measure = () => influenceOf({ ...pull, values: pull.values.slice() }, crossProduct(directions));
  const first = measure();
  const largest = limit ? placesBeyond(first.shift, REFITTED.shift).slice(0, REFITTED.subjects) : [];
  const { coding, source, ids } = fit.design;
  for (const i of largest) {
    const without = await limit?.attempt((control) => {
      const design = codeJointDesign(coding, source.visits, source, { keep: (id) => id !== ids[i] });
      return fitJointDesign(design, { ...control, start: parameters });
    });
    const moved = without !== LATE && without?.converged ? coefficientsOf(jointParametersOf(without)) : [];
    pull.values.set(
      moved.map((value, c) => estimates[c] - value),
      i * pull.columns,
    );
  }
  return largest.length ? measure() : first;
}
