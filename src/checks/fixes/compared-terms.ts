import type { Coding } from "../../formula/coding.js";
import { parseFormula } from "../../formula/parse.js";
import { print } from "../../formula/print.js";
import { isCall } from "../../formula/syntax.js";
import { designsOf, type Fit, parameterRowsOf, responsesOf } from "../../inference/fits.js";
import { componentCount } from "../../model/mixture.js";
import type { Parameter } from "../../model/parameter-table.js";
import { criticalValue } from "../../numeric/distributions.js";
import type { ComparedTerm } from "../diagnosis.js";
import { marginalSummary } from "./marginal-effects.js";

export interface TermEstimate {
  estimate: number;
  se: number;
  lower: number;
  upper: number;
}

/** One quantity in each of several models. A model that has no such quantity has `undefined`. */
export interface TermAcrossModels extends ComparedTerm {
  estimates: (TermEstimate | undefined)[];
}

/** The coefficients of the means and the hazards: the answers that an analysis is run for. */
export const coefficientsOf = (fit: Fit, level?: number): Parameter[] =>
  parameterRowsOf(fit, level).filter(({ component }) => ["fixed", "event", "association"].includes(component));

/** What a response's coefficients measure: the left side, without any censoring, and the link. */
function scaleOf(fit: Fit, marker: number): string {
  const { coding, family } = responsesOf(fit)[marker];
  const { response } = parseFormula(coding.options.formula);
  const inner = response && isCall(response, "censor") ? response.args[0].value : response;
  return `${family.link.name} ${inner && print(inner)}`;
}

/** What stands between a response's coefficients and its marginal mean: a zero part, or under a link a mixture. */
function routeToMean(fit: Fit, marker: number): string {
  const { coding, family } = responsesOf(fit)[marker];
  const components = family.link.name === "identity" ? 1 : componentCount(coding);
  return `${family.zeroModel} ${coding.zero?.names} ${components}`;
}

/**
 * The terms that read all the columns that a coefficient's term reads. A new one, such as an interaction, changes what
 * the coefficient means. A cluster mean does not: it frees the effect of the same column from confounding.
 */
function relativesOf({ names, terms }: Coding, name: string): string {
  const own = terms.find(({ columns }) => columns.includes(names.indexOf(name)));
  const related = terms.filter(({ variables }) => own?.variables.every((variable) => variables.includes(variable)));
  return JSON.stringify(
    related
      .map(({ label }) => label)
      .filter((label) => !label.startsWith("ave("))
      .sort(),
  );
}

/** A text that is the same in two models if a coefficient of this name means the same in both. */
function meaningOf(fit: Fit, { component, term, marker = 1 }: Parameter): string {
  if (component === "event" && fit.kind === "joint") return relativesOf(fit.design.coding.covariates.coding, term);
  const scale = scaleOf(fit, marker - 1);
  return component === "fixed" ? `${scale} ${relativesOf(designsOf(fit)[marker - 1].coding.fixed, term)}` : scale;
}

function nameOf(fit: Fit, { component, term, marker, cause }: Parameter): string {
  const of = marker ? ` of ${designsOf(fit)[marker - 1].coding.response.label}` : "";
  return component === "fixed" ? term + of : `${term}${of} in the hazard${cause ? ` of ${cause}` : ""}`;
}

/** Models of the same rows, compared with the first. */
export class ModelComparison {
  private readonly summaries: ReturnType<typeof marginalSummary>[][];

  constructor(private readonly fits: Fit[]) {
    this.summaries = fits.map(() => []);
  }

  summaryOf(model: number, marker: number): ReturnType<typeof marginalSummary> {
    this.summaries[model][marker] ??= marginalSummary(this.fits[model], this.fits[0], marker);
    return this.summaries[model][marker];
  }

  private agreeIn(describe: (fit: Fit) => string): boolean {
    return new Set(this.fits.map(describe)).size === 1;
  }

  /** Whether all the models give a response's mean the same form. */
  haveOneMean(marker: number): boolean {
    return this.agreeIn(
      (fit) => `${scaleOf(fit, marker)} ${designsOf(fit)[marker].coding.fixed.names} ${routeToMean(fit, marker)}`,
    );
  }

  /**
   * Each coefficient of the first model. An intercept is left out, unless it is all that there is. A term's marginal
   * effect stands in if a model changes the coefficient's meaning, and is added if one changes how it reaches the mean.
   */
  terms(level = 0.95): TermAcrossModels[] {
    const { fits } = this;
    const tables = fits.map((fit) => coefficientsOf(fit, level));
    const slopes = tables[0].filter(({ term }) => term !== "(Intercept)");
    return (slopes.length > 0 ? slopes : tables[0]).flatMap((row): TermAcrossModels[] => {
      const term = nameOf(fits[0], row);
      const meaning = meaningOf(fits[0], row);
      const isTwin = (other: Parameter) =>
        (["component", "term", "marker", "cause"] as const).every((key) => other[key] === row[key]);
      const twins = fits.map((fit, k) => (meaningOf(fit, row) === meaning ? tables[k].find(isTwin) : undefined));
      const coefficient = {
        term,
        scale: "coefficient",
        estimates: twins.map((twin) => twin && fromRow(twin)),
      } as const;
      const marker = (row.marker ?? 1) - 1;
      const isKept = twins.every(Boolean);
      if (row.component !== "fixed" || (isKept && this.agreeIn((fit) => routeToMean(fit, marker))))
        return [coefficient];
      const column = designsOf(fits[0])[marker].coding.fixed.names.indexOf(row.term);
      const estimates = fits.map((_, k) => {
        const { effects } = this.summaryOf(k, marker);
        const [estimate, se] = [effects.estimates[column], effects.errors[column]];
        const reach = criticalValue(level, row.df) * se;
        return fromRow({ estimate, se, lower: estimate - reach, upper: estimate + reach });
      });
      return [...(isKept ? [coefficient] : []), { term, scale: "marginal effect", estimates }];
    });
  }
}

function fromRow({ estimate, se, lower, upper }: Partial<TermEstimate>): TermEstimate | undefined {
  const isKnown = estimate !== undefined && se && lower !== undefined && upper !== undefined;
  return isKnown && Number.isFinite(estimate + se) ? { estimate, se, lower, upper } : undefined;
}
