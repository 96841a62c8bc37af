import { jointDirectionsOf } from "../fit/joint/result.js";
import type { JointStatistics } from "../fit/joint/statistics.js";
import type { JointCoding } from "../model/joint/design.js";
import { eachBlock, HAZARD_BLOCKS } from "../model/joint/hazard-blocks.js";
import { type JointParameters, jointLayout, packJoint, unpackJoint } from "../model/joint/parameters.js";
import { zeros } from "../numeric/matrix.js";
import type { KnownClusters } from "../prediction/known-clusters.js";
import type { Prognosis } from "../prognosis/request.js";
import { checkEffects, clusterEffects } from "./effects.js";
import {
  choice,
  converted,
  demand,
  demandLength,
  type Field,
  list,
  optional,
  real,
  record,
  text,
  vector,
  whole,
} from "./field.js";
import { jointCoding } from "./joint-coding.js";
import { baselineName, familyName, linkName } from "./options.js";
import { checkParameters, responseParameters } from "./response.js";
import { commonStatistics } from "./statistics.js";

/** A joint model without its data. */
export interface JointContents {
  statistics: JointStatistics;
  model: Prognosis;
  /** For each marker. */
  effects?: KnownClusters[];
}

const statistics = (): Field<JointStatistics> =>
  record({
    ...commonStatistics(),
    subjects: whole(),
    droppedSubjects: whole(),
    excludedSubjects: optional(whole()),
    events: whole(),
    causes: list(record({ cause: text(), events: whole() })),
    markers: list(record({ response: text(), family: familyName(), link: linkName(), n: whole(), dropped: whole() })),
    baseline: baselineName(),
    knots: list(real()),
    association: list(text()),
    associationSds: optional(
      list(record({ term: text(), marker: optional(whole(1)), sd: real(), time: optional(real()) })),
    ),
    recurrent: optional(record({ events: whole(), knots: list(real()) })),
    information: choice("all", "markers"),
  });

/** A block that a hazard lacks may be left out of the file. */
const hazardBlock = (): Field<Float64Array> =>
  converted(
    optional(vector()),
    (values) => values ?? new Float64Array(0),
    (values) => values,
  );

const jointParameters = (): Field<JointParameters> =>
  record({
    markers: list(responseParameters()),
    frailty: optional(real()),
    causes: list(record(eachBlock(hazardBlock))),
  });

/** Checks the sizes of a set of parameters, and gives them as one vector. */
function packer(coding: JointCoding): (parameters: JointParameters, path: string) => Float64Array {
  const layout = jointLayout(coding);
  return (parameters, path) => {
    const { markers, frailty, causes } = parameters;
    demand(
      (frailty !== undefined) === (coding.recurrent !== undefined),
      `${path}.frailty`,
      "go with a recurrent event",
    );
    demandLength(markers, coding.markers.length, `${path}.markers`);
    demandLength(causes, layout.causes.length, `${path}.causes`);
    for (const [m, marker] of markers.entries())
      checkParameters(coding.markers[m], marker, `${path}.markers[${m}]`, layout.factor.effects);
    for (const [c, cause] of causes.entries()) {
      for (const part of HAZARD_BLOCKS)
        demandLength(cause[part], layout.causes[c][part].size, `${path}.causes[${c}].${part}`);
    }
    return packJoint(layout, parameters);
  };
}

export function jointFile(): Field<JointContents> {
  const stored = record({
    statistics: statistics(),
    coding: jointCoding(),
    estimates: jointParameters(),
    directions: list(jointParameters()),
    effects: optional(list(clusterEffects())),
  });
  return converted(
    stored,
    ({ statistics, coding, estimates, directions: along, effects }): JointContents => {
      const pack = packer(coding);
      const values = pack(estimates, "estimates");
      const rows = along.map((direction, k) => pack(direction, `directions[${k}]`));
      const directions = zeros(rows.length, values.length);
      for (const [k, row] of rows.entries()) directions.values.set(row, k * values.length);
      if (effects) demandLength(effects, coding.markers.length, "effects");
      for (const [m, own] of effects?.entries() ?? [])
        checkEffects(own, coding.markers[m], rows.length, `effects[${m}]`);
      return { statistics, model: { coding, estimates: { values, directions } }, effects };
    },
    ({ statistics, model: { coding, estimates }, effects }) => ({
      statistics,
      coding,
      estimates: unpackJoint(jointLayout(coding), estimates.values),
      directions: jointDirectionsOf(coding, estimates),
      effects,
    }),
  );
}
