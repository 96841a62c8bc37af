import { InputError } from "../../errors.js";
import type { Family } from "../../families/family.js";
import { chooseFamily } from "../../families/index.js";
import type { Input } from "../../formula/coding.js";
import { checkFactorOptions } from "../../formula/factor-options.js";
import { type Frame, frameOn } from "../../formula/frame.js";
import { learnCoding } from "../../formula/learn.js";
import { namedColumns, requiredColumns } from "../../formula/names.js";
import { parseFormula } from "../../formula/parse.js";
import { print } from "../../formula/print.js";
import { columnRecipe, type Sample } from "../../formula/recipe.js";
import { subsetRows } from "../../formula/subset.js";
import { formulaError } from "../../formula/syntax.js";
import { expandTerms, expressionsOf, type Terms } from "../../formula/terms.js";
import { zeros } from "../../numeric/matrix.js";
import type { MixedOptions, Plain } from "../../options/model.js";
import { requireColumn } from "../../table/lookup.js";
import type { Table } from "../../table/table.js";
import type { Design, GroupCoding, MixedCoding } from "../design.js";
import { mapAuxiliary } from "../design.js";
import { hasNormalErrors, isLinear } from "../effects.js";
import { checkMixture, componentCount } from "../mixture.js";
import { refuseTiedTerms } from "../tied-terms.js";
import { censorArguments } from "./censor.js";
import { checkEstimable } from "./estimable.js";
import { bareGroup, codeGroup, learnGroup, planGroups } from "./groups.js";
import { learnResponse, readWeights } from "./response.js";
import { assemblePredictors, codeObservations, predictorCodings, usableRows } from "./rows.js";
import { learnCorrelation, planCorrelation } from "./serial.js";

export interface DesignSettings {
  /** False when the parameters come from elsewhere, so that one row is enough. */
  estimable?: boolean;
  /** The 0-based table rows to choose from, ascending, in place of those that the option `subset` keeps. */
  rows?: Int32Array;
  /** Those parameters, as `parameters()` lists them. Their terms tell the levels that the data lack. */
  names?: readonly { component: string; term: string; group?: string }[];
  /** `reference` may name factors of other submodels, so the caller runs `checkFactorOptions` on them all. */
  sharesReference?: boolean;
}

function checkCombination(options: Plain<MixedOptions>, { name, dispersion }: Family): void {
  for (const option of ["variance", "dispersion"] as const) {
    if (options[option] === undefined || option === dispersion?.option) continue;
    const advice = dispersion
      ? `Its ${dispersion.term} takes the option ${dispersion.option}.`
      : "It has no dispersion.";
    throw new InputError(`${option} cannot be combined with the ${name} family. ${advice}`);
  }
  if (options.varianceLink !== undefined && options.variance === undefined) {
    throw new InputError('varianceLink needs a variance formula, such as variance: "~ time".');
  }
}

/** Refuses what only a model with plainly normal errors can have. */
function checkNormalOptions(coding: MixedCoding, { name, normal, censored }: Family): void {
  const { correlation, varianceLink, method } = coding.options;
  const other = normal ? "random effects in the variance" : censored ? "censor()" : `the ${name} family`;
  if (!hasNormalErrors(coding) && (correlation !== undefined || varianceLink === "identity")) {
    const option = correlation === undefined ? 'varianceLink "identity"' : "correlation";
    throw new InputError(`${option} describes Gaussian errors, so it cannot be combined with ${other}.`);
  }
  if (method === "REML" && !isLinear(coding)) {
    const reason = hasNormalErrors(coding) ? "effectsMixture" : other;
    throw new InputError(`method REML is for linear Gaussian models. A model with ${reason} is fitted by ML.`);
  }
}

/** The formula of an auxiliary predictor. */
function auxiliaryTerms(option: string, text: string | undefined): Terms | undefined {
  if (text === undefined) return undefined;
  const { response, right } = parseFormula(text);
  if (response) throw formulaError(response, `The ${option} formula has nothing before its ~.`);
  const terms = expandTerms(right);
  if (terms.offsets[0]) throw formulaError(terms.offsets[0], `The ${option} formula cannot hold an offset.`);
  if (!terms.intercept && terms.products.length === 0) throw formulaError(right, `The ${option} formula has no terms.`);
  return terms;
}

/** Reads the options' formulas, and finds every column that they use. */
function plan(table: Table, options: Plain<MixedOptions>) {
  const { response, right } = parseFormula(options.formula);
  if (!response) throw formulaError(right, "The formula needs a response before its ~.");
  const fixed = expandTerms(right);
  const auxiliary = mapAuxiliary((name) => auxiliaryTerms(name, options[name]));
  const groups = planGroups({ fixed, ...auxiliary }, table);
  const serial = options.correlation === undefined ? undefined : planCorrelation(options.correlation, table);
  const [time, weights] = [options.time, options.weights].map((name) =>
    name === undefined ? name : requireColumn(table, name),
  );
  const allTerms = [
    fixed,
    ...groups.flatMap(({ bars }) => bars.map(({ terms }) => terms)),
    ...Object.values(auxiliary),
  ];
  // A row that lacks a limit of censor() has none, and is kept.
  const measured = censorArguments(response)?.measured ?? response;
  const predictors = allTerms.flatMap(expressionsOf);
  const columns = [
    ...requiredColumns(
      [measured, ...predictors, ...[serial?.position, serial?.arm].filter((node) => node !== undefined)],
      table,
    ),
    ...(serial?.subject ?? []),
    ...groups.flatMap((group) => group.columns),
    ...[time, weights].filter((column) => column !== undefined),
  ];
  // A misspelt column inside a removed term would leave that term in without a word.
  namedColumns(fixed.inputs, table);
  const label = print(measured);
  const itself = predictors.find((node) => print(node) === label);
  if (itself) throw formulaError(itself, `${label} is the response, so it cannot also be a predictor.`);
  return { response, fixed, groups, auxiliary, serial, time, columns };
}

function givenNames({ names }: DesignSettings, component: string, group?: string): string[] | undefined {
  const terms = names
    ?.filter((entry) => entry.component === component && (group === undefined || entry.group === group))
    .map(({ term }) => term);
  return group === undefined
    ? terms
    : terms?.filter((term) => term.startsWith("var(")).map((term) => term.slice(4, -1));
}

export const inputsOf = (coding: MixedCoding): Input[] =>
  [coding.response, ...predictorCodings(coding)].flatMap(({ inputs }) => inputs);

/** A table and a model's options, as the numbers that the likelihood takes. */
export function buildDesign(table: Table, options: Plain<MixedOptions>, settings: DesignSettings = {}): Design {
  const family = chooseFamily(options);
  checkCombination(options, family);
  const planned = plan(table, options);
  const { reference, contrasts, dateUnit } = options;
  const sampleOf = (frame: Frame): Sample => ({
    ...frame,
    reference,
    contrasts,
    dateUnit,
    estimable: settings.estimable,
  });
  const responseOn = (frame: Frame) =>
    learnResponse(planned.response, family, sampleOf(frame), givenNames(settings, "threshold"));
  const isWeighted =
    options.weights !== undefined || (planned.response.kind === "call" && planned.response.name === "cbind");
  const weigh = (frame: Frame) =>
    isWeighted ? readWeights(responseOn(frame), options.weights, family, frame) : undefined;
  const { rows, dropped, weights } = usableRows(
    table,
    planned.columns,
    weigh,
    settings.rows ?? subsetRows(table, options),
  );

  const sample = sampleOf(frameOn(table, rows));
  const learn = (terms: Terms, component: string, impliedIntercept = false) =>
    learnCoding(terms, sample, { given: givenNames(settings, component), impliedIntercept });
  const response = responseOn(sample);
  const fixed = learn(planned.fixed, "fixed", family.categorical);
  const random = planned.groups.map((group) => learnGroup(group, sample, givenNames(settings, "random", group.name)));
  const auxiliary = mapAuxiliary((name) => planned.auxiliary[name] && learn(planned.auxiliary[name], name));
  const coding: MixedCoding = {
    options,
    response,
    fixed: fixed.coding,
    groups: random.map((group) => group.coding),
    ...mapAuxiliary((name) => auxiliary[name]?.coding),
  };
  checkMixture(coding);
  if (componentCount(coding) > 1) refuseTiedTerms(coding, "effectsMixture");
  checkNormalOptions(coding, family);
  const groups = coding.groups.map((group) => codeGroup(group, sample));
  if (planned.time) coding.time = { label: planned.time.name, recipe: columnRecipe(planned.time, sample) };
  const addGroup = (group: GroupCoding) => {
    coding.groups.push(group);
    groups.push(codeGroup(group, sample));
  };
  if (planned.serial) {
    const { serial, added } = learnCorrelation(
      planned.serial,
      sample,
      coding.groups,
      groups,
      givenNames(settings, "dispersion"),
    );
    coding.serial = serial;
    if (added) addGroup(added);
  }
  if (groups.length === 0) addGroup(bareGroup([]));
  if (!settings.sharesReference) checkFactorOptions(options, inputsOf(coding), table);

  const design: Design = {
    coding,
    table,
    rows,
    dropped,
    groups,
    ...assemblePredictors(
      coding,
      { fixed, ...auxiliary },
      groups.map((_, g) => random[g]?.matrix ?? zeros(rows.length, 0)),
    ),
    ...codeObservations(coding, family, sample, groups, weights),
  };
  if (settings.estimable !== false) checkEstimable(design, family);
  return design;
}
