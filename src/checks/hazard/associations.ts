import { effectsOn } from "../../model/effects.js";
import type { JointParameters } from "../../model/joint/parameters.js";
import { times } from "../../numeric/matrix.js";
import { mean } from "../../numeric/summary.js";
import { contrastCount, contrastsOf } from "../response/covariates.js";
import { rounded } from "../wording.js";
import { type CheckedHazard, type HazardAlternative, whyTooThin } from "./alternatives.js";

const PHRASES = {
  value: "the value of",
  slope: "the slope of",
  area: "the area under",
  variability: "the variability of",
};

/**
 * For each marker: the kinds of association that the model lacks, a curve in the value, and a value whose weight differs
 * by a covariate.
 */
export function associationAlternatives(checked: CheckedHazard, parameters: JointParameters): HazardAlternative[] {
  const { design, covariates, carried, name: hazard } = checked;
  const { coding, markers } = design;
  const asked = [coding.options.association ?? "value"].flat();
  return markers.flatMap((response, m) => {
    const own = coding.associations.filter(({ marker }) => marker === m);
    const has = (kind: string) => own.some((association) => association.kind === kind && !association.lag);
    const { label } = response.coding.response;
    const marker = markers.length > 1 ? m + 1 : undefined;
    const adding = (kind: string, by = "") => [
      { change: { association: [...asked, `${kind}${marker ? `(marker = ${marker})` : ""}${by}`] } },
    ];
    const hasVariability = effectsOn(response.coding.groups[0], "variance").size === 1;
    const kinds = ["value", "slope", "area", ...(hasVariability ? (["variability"] as const) : [])] as const;
    const missing = kinds
      .filter((kind) => !has(kind))
      .map((kind): HazardAlternative => {
        const what = `${PHRASES[kind]} ${label}`;
        return {
          check: "association",
          term: kind,
          marker,
          claim: `${hazard} also depends on ${what}`,
          fault: `Beyond what the model gives it, ${hazard} depends on ${what}`,
          advice: "Check the marker's trajectory first, since the association rests on it.",
          links: [{ marker: m, association: kind }],
          size: ([value]) => ({
            value,
            measure: `log hazard ratio per unit of ${what}`,
            text: `the log hazard ratio is about ${rounded(value)} per unit`,
          }),
          remedies: () => adding(kind),
        };
      });
    if (!has("value")) return missing;
    const curve: HazardAlternative = {
      check: "association",
      term: "value^2",
      marker,
      claim: `the log of ${hazard} bends in the value of ${label}`,
      fault: `The log of ${hazard} bends in the value of ${label}`,
      advice: `Try another scale for ${label}.`,
      links: [
        {
          marker: m,
          association: "value",
          centre: mean(times(response.fixed, parameters.markers[m].fixed, response.offset)),
        },
      ],
    };
    const modified = covariates.flatMap((covariate): HazardAlternative[] => {
      const { name, spelling } = covariate;
      if (
        own.some(({ kind, modifiers }) => kind === "value" && modifiers?.variables.some((each) => each.name === name))
      )
        return [];
      return [
        {
          check: "association",
          term: `value:${name}`,
          marker,
          claim: `the association of ${hazard} with ${label} differs by ${name}`,
          fault: `The association of ${hazard} with ${label} differs by ${name}`,
          advice: `Fit the model apart for groups of ${name}.`,
          obstacle: carried.includes(name)
            ? `${name} changes over time`
            : whyTooThin(checked, contrastCount(covariate)),
          links: contrastsOf(covariate).map((modifier) => ({ marker: m, association: "value", modifier })),
          remedies: () => adding("value", `:${spelling}`),
        },
      ];
    });
    return [...missing, curve, ...modified];
  });
}
