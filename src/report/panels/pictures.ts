import type { Finding } from "../../checks/diagnosis.js";
import { type ReplicatedResponse, subjectGroup } from "../../residuals/replicates/response.js";
import type { Panel } from "../content.js";
import { thresholdsPanel } from "./categories.js";
import { plottedColumn, plottedColumns } from "./covariates.js";
import { confoundingPanel, effectPanel, slopesPanel } from "./effects.js";
import { calibrationPanel, meansPanels } from "./means.js";
import { againstCovariate, againstFitted, quantilePanel, spreadPanel, trendPanel } from "./residuals.js";
import { rootogramPanel } from "./rootogram.js";
import { conditionalScale, isCount, isGaussian } from "./scales.js";
import { pairsOf, variogramPanel } from "./variogram.js";

/** The panel that shows what a finding about this response is about. */
export function pictureOf(finding: Finding, study: ReplicatedResponse): Panel | undefined {
  const { design } = study;
  const covariate =
    finding.term === undefined || finding.term === "fitted" ? undefined : plottedColumn(design, finding.term);
  const against = () => (covariate ? againstCovariate(covariate) : againstFitted(study, "conditional"));
  const named = design.coding.groups.findIndex(({ name }) => name === finding.group);
  const group = named < 0 ? subjectGroup(design) : named;
  const scale = conditionalScale(study);
  const ofEffect = () => {
    const effect = design.coding.groups[group].names.indexOf(finding.term as string);
    return effect < 0 ? undefined : effectPanel(study, group, effect);
  };
  switch (finding.check) {
    case "nonlinearity":
      return covariate && !isGaussian(study) ? meansPanels(study, covariate)[0] : trendPanel(study, scale, against());
    case "link":
      return isGaussian(study) ? trendPanel(study, scale, against()) : calibrationPanel(study, finding.target);
    case "proportional-odds":
      return covariate && thresholdsPanel(study, covariate);
    case "variance":
      return spreadPanel(study, scale, against());
    case "dispersion":
      return covariate ? spreadPanel(study, scale, against()) : quantilePanel(study, scale);
    case "response-type":
    case "error-distribution":
      return quantilePanel(study, scale);
    case "zeros":
      return isCount(study) ? rootogramPanel(study) : quantilePanel(study, scale);
    case "covariance":
    case "serial-correlation": {
      const pairs = pairsOf(study, plottedColumns(design).time ?? covariate);
      return pairs && variogramPanel(study, scale, pairs);
    }
    case "random-slope":
      return covariate && slopesPanel(study, group, covariate);
    case "cluster-confounding":
      return covariate && confoundingPanel(study, group, covariate);
    case "outliers":
      return finding.clusters?.length && !finding.rows?.length ? ofEffect() : quantilePanel(study, scale);
    case "effects-distribution":
      return ofEffect();
    default:
      return undefined;
  }
}
