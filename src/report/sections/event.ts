import type { Finding } from "../../checks/diagnosis.js";
import type { Parameter } from "../../model/parameter-table.js";
import { expectedCounts } from "../../prognosis/expected-incidence.js";
import { everySubject } from "../../residuals/joint-subjects.js";
import type { ReplicatedJointFit } from "../../residuals/replicates/joint.js";
import type { Panel, Section } from "../content.js";
import { covariateIn, isMeasured, plottedColumns } from "../panels/covariates.js";
import {
  covariateMartingalePanel,
  coxSnellPanel,
  eventResiduals,
  markerMartingalePanel,
} from "../panels/event-residuals.js";
import { hazardRatioPanels, survivalPanel } from "../panels/survival.js";
import { dropoutPanels } from "./response.js";

const MOST_COVARIATES = 2;

export function dropoutSection({ markers }: ReplicatedJointFit): Section {
  const text =
    "Subjects leave when they have the event, and those who remain are not a random share. The marginal mean is that of all subjects, as if none had left, so marginal residuals drift over time even when the model is right. Sequential residuals allow for this.";
  const panels = markers.flatMap((marker) => dropoutPanels(marker, plottedColumns(marker.design)));
  return {
    id: "dropout",
    title: "Dropout",
    blocks: [
      { kind: "text", text },
      { kind: "panels", panels },
    ],
  };
}

/** The event submodel's section, and the pictures of findings about it. */
export function eventSection(
  study: ReplicatedJointFit,
  parameters: Parameter[],
  level: number,
): { section: Section; pictureOf(finding: Finding): Panel | undefined } {
  const { design } = study.fit;
  const { coding } = design;
  const counts = expectedCounts(study.fit);
  const residuals = eventResiduals(study);
  const covariateOf = (name: string) =>
    name === coding.time
      ? undefined
      : covariateIn(design.subjects, everySubject(design), coding.covariates.coding, name);
  const covariates = coding.covariates.coding.variables.flatMap(({ name }) => covariateOf(name) ?? []);
  const split = covariates.find((covariate) => !isMeasured(covariate));
  const panels = [
    ...residuals.flatMap(({ cause }) =>
      [undefined, ...(split ? [split] : [])].map((by) => survivalPanel(design, counts, cause, by)),
    ),
    ...hazardRatioPanels(design, parameters, level),
    ...residuals.flatMap((own) => [
      coxSnellPanel(own),
      ...study.markers.map((_, marker) => markerMartingalePanel(own, marker)),
      ...covariates
        .filter(isMeasured)
        .slice(0, MOST_COVARIATES)
        .map((covariate) => covariateMartingalePanel(own, covariate)),
    ]),
  ];
  function pictureOf({ check, term, marker = 1, cause: status, submodel }: Finding): Panel | undefined {
    const cause = Math.max(0, coding.causes.indexOf(status as string));
    if (check === "association") return markerMartingalePanel(residuals[cause], marker - 1);
    if (check === "baseline") return survivalPanel(design, counts, cause);
    if (check === "proportional-hazards")
      return survivalPanel(design, counts, cause, term ? covariateOf(term) : undefined);
    const covariate = submodel === "event" && term ? covariateOf(term) : undefined;
    return covariate && covariateMartingalePanel(residuals[cause], covariate);
  }
  return { section: { id: "event", title: "The event", blocks: [{ kind: "panels", panels }] }, pictureOf };
}
