import { chooseFamily } from "../../families/index.js";
import type { BaselineCoding } from "../../model/joint/design.js";
import { associationLabels } from "../../model/joint/links.js";
import { sum } from "../../numeric/summary.js";
import type { FamilyName, LinkName } from "../../options/model.js";
import { outcomeStatistics, type Statistics } from "../statistics.js";
import { type AssociationSd, associationSds } from "./association-sds.js";
import type { JointFit } from "./result.js";

/** `n` and `dropped` are summed over the markers. BIC counts subjects. */
export interface JointStatistics extends Statistics {
  subjects: number;
  /** Left out for a missing event time, status or covariate. */
  droppedSubjects: number;
  /** With the option `subset`, the subjects that it left out. `excluded` counts rows of the visits. */
  excludedSubjects?: number;
  events: number;
  /** Each status that is an event, with its count. */
  causes: { cause: string; events: number }[];
  markers: { response: string; family: FamilyName; link: LinkName; n: number; dropped: number }[];
  baseline: BaselineCoding["kind"];
  knots: number[];
  /** As the option lists them, without their markers. */
  association: string[];
  /** One SD of what each association reads. Models saved in format version 1 lack it. */
  associationSds?: AssociationSd[];
  /** With a recurrent event: its count, and the knots of its baseline. */
  recurrent?: { events: number; knots: number[] };
  /** What b̂ is estimated from. */
  information: "all" | "markers";
}

export function jointStatistics(fit: JointFit): JointStatistics {
  const { coding, ids, cause, episodes, droppedSubjects, excluded } = fit.design;
  const markers = fit.design.markers.map(({ coding: { options, response }, rows, dropped }) => {
    const { name, link } = chooseFamily(options);
    return {
      response: response.label,
      family: name,
      link: link.name,
      n: rows.length,
      dropped: dropped.missing + dropped.weightless,
    };
  });
  const causes = coding.causes.map((name, c) => ({
    cause: name,
    events: cause.reduce((count, each) => count + +(each === c), 0),
  }));
  const parts = [
    ...coding.markers.flatMap(({ fixed, variance }) => [fixed, variance]),
    coding.covariates.coding,
    coding.recurrent?.covariates.coding,
  ];
  return {
    n: sum(markers.map(({ n }) => n)),
    dropped: sum(markers.map(({ dropped }) => dropped)),
    groups: [{ name: coding.markers[0].groups[0].name, levels: ids.length }],
    subjects: ids.length,
    droppedSubjects,
    ...(excluded && { excluded: excluded.rows, excludedSubjects: excluded.subjects }),
    events: sum(causes.map(({ events }) => events)),
    causes,
    markers,
    baseline: coding.baseline.kind,
    knots: [...coding.baseline.knots],
    association: associationLabels(coding),
    associationSds: associationSds(fit),
    ...(coding.recurrent &&
      episodes && { recurrent: { events: sum(episodes.recurs), knots: [...coding.recurrent.baseline.knots] } }),
    ...outcomeStatistics(fit, ids.length),
    effects: coding.options.effects ?? "mean",
    information: coding.options.information ?? "all",
    aliased: parts.flatMap((part) => part?.aliased ?? []),
  };
}
