import type { Diagnosis, Finding } from "../../checks/diagnosis.js";
import { counted } from "../../checks/wording.js";
import { hasRandomEffects } from "../../model/effects.js";
import type { FittedResponse, ReplicatedResponse } from "../../residuals/replicates/response.js";
import { REPLICATES } from "../../residuals/replicates/response.js";
import { type ContentBlock, mapPanels, type Panel, panelsOf, type Section } from "../content.js";
import { plottedColumns } from "../panels/covariates.js";
import { influencePanels } from "../panels/influence.js";
import { pictureOf } from "../panels/pictures.js";
import type { TextTable } from "../terminal/text.js";
import { allEffectPanels, largestResiduals, meansBlocks, panelsBlock, residualBlocks } from "./response.js";

/** The responses of either kind of model: on all their rows, and on those that are pictured. */
export interface Responses {
  whole: FittedResponse[];
  studies: ReplicatedResponse[];
  joint: boolean;
}

const rowCount = (responses: FittedResponse[]): number =>
  responses.reduce((total, { design }) => total + design.rows.length, 0);

export const isSampled = ({ whole, studies }: Responses): boolean => rowCount(studies) < rowCount(whole);

function aboutBands(responses: Responses): ContentBlock[] {
  const { whole, studies, joint } = responses;
  const same = joint ? "visits and event times, and so the same dropout" : "rows";
  const text = `A blue band holds what ${REPLICATES} data sets simulated from the fitted model gave, with the same ${same}${hasRandomEffects(whole[0].design.coding) ? ", each with its own b̂" : ""}. At any one place, a correct model stays inside about 95% of the time, so a short excursion is to be expected.`;
  const blocks: ContentBlock[] = [{ kind: "text", text }];
  if (joint)
    blocks.push({
      kind: "text",
      text: "Observed means are of those still in the study, so dropout draws them away from the marginal mean even when the model is right.",
    });
  if (isSampled(responses)) {
    const sample = `The pictures show a random sample of the clusters, with ${counted(rowCount(studies), "row")} of ${counted(rowCount(whole), "row")}. The estimates, the findings, the overall means, the largest residuals, shrinkage and influence use them all.`;
    blocks.push({ kind: "note", text: sample });
  } else if (studies.some(({ design, pointLimit }) => design.rows.length > pointLimit)) {
    blocks.push({
      kind: "note",
      text: "Points are thinned, keeping the most extreme. Smooths and bands use every row.",
    });
  }
  return blocks;
}

/** With several markers, each panel's title names its own, so that it can be told apart when it is linked or saved. */
function titled(panel: Panel, study: ReplicatedResponse, { length }: ReplicatedResponse[]): Panel {
  return length > 1 ? { ...panel, title: `${study.design.coding.response.label}: ${panel.title}` } : panel;
}

/** Each response's blocks in turn, under its name when there are several. */
function byResponse(
  studies: ReplicatedResponse[],
  blocksOf: (study: ReplicatedResponse) => ContentBlock[],
): ContentBlock[] {
  return studies.flatMap((study) => [
    ...(studies.length > 1 ? [{ kind: "heading", text: study.design.coding.response.label } as const] : []),
    ...blocksOf(study).map((block) => mapPanels(block, (panel) => titled(panel, study, studies))),
  ]);
}

export function meansSection(responses: Responses, means: TextTable): Section {
  const blocks = byResponse(responses.studies, (study) => meansBlocks(study, plottedColumns(study.design)));
  return {
    id: "means",
    title: "Fitted means",
    blocks: [{ kind: "tables", tables: [means] }, ...aboutBands(responses), ...blocks],
  };
}

export function residualsSection({ whole, studies, joint }: Responses): Section {
  const blocks = byResponse(studies, (study) => residualBlocks(study, plottedColumns(study.design), joint));
  return {
    id: "residuals",
    title: "Residuals",
    blocks: [...blocks, { kind: "tables", tables: whole.map(largestResiduals) }],
  };
}

export function clustersSection({ studies }: Responses, { clusters }: Diagnosis): Section {
  const panels = [
    ...studies.flatMap((study) => allEffectPanels(study).map((panel) => titled(panel, study, studies))),
    ...clusters.flatMap(influencePanels),
  ];
  const title = hasRandomEffects(studies[0].design.coding) ? "Random effects" : "Influence";
  return { id: "clusters", title, blocks: panelsBlock(panels) };
}

/** The picture of each flagged finding. Those that no section has yet are added to `home`. */
export function pictureFindings(
  { findings }: Diagnosis,
  { studies }: Responses,
  sections: Section[],
  home: Section,
  ofEvent?: (finding: Finding) => Panel | undefined,
): Map<Finding, Panel | undefined> {
  const ofResponse = (finding: Finding) => {
    const study = studies[(finding.marker ?? 1) - 1];
    const panel = pictureOf(finding, study);
    return panel && titled(panel, study, studies);
  };
  const flagged = findings.filter((finding) => finding.flagged);
  const pictures = new Map(flagged.map((finding) => [finding, ofEvent?.(finding) ?? ofResponse(finding)]));
  const missing = new Map([...pictures.values()].flatMap((panel) => (panel ? [[panel.id, panel] as const] : [])));
  for (const { id } of sections.flatMap(panelsOf)) missing.delete(id);
  if (missing.size > 0)
    home.blocks.push({ kind: "heading", text: "More pictures of the findings" }, ...panelsBlock([...missing.values()]));
  return pictures;
}
