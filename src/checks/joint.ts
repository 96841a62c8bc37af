import type { Control } from "../control.js";
import { chooseFamily } from "../families/index.js";
import { fitJointDesign } from "../fit/joint/fit.js";
import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import { buildJointDesign } from "../model/joint/coding/build.js";
import { jointFactor } from "../model/joint/parameters.js";
import { transferParameters } from "../model/joint/transfer.js";
import type { JointOptions, Plain } from "../options/model.js";
import { estimateJointEffects, jointEffects, markerEffects } from "../residuals/joint-effects.js";
import { type Examination, quietly, unlessRefused } from "./examination.js";
import { FEWEST_EVENTS } from "./hazard/alternatives.js";
import { hazardTests } from "./hazard/tests.js";
import { clusterNotes, clusterTable } from "./influence/cluster-table.js";
import { coefficientNames, jointInfluence } from "./influence/joint.js";
import { testResponse, whyUnchecked } from "./response/battery.js";
import { CheckedResponse } from "./response/checked-response.js";
import { cavityOf } from "./score-tests/cavity.js";
import { twoSided } from "./score-tests/evidence.js";
import type { Remedy, TestResult } from "./test-result.js";

function optionsWith(
  { design: { coding } }: JointFit,
  { change }: Remedy,
  marker: number,
): Plain<JointOptions> | undefined {
  const { formula, family, link, zero, ...rest } = change;
  if (zero !== undefined) return undefined;
  const { options, markers } = coding;
  const set = <Value>(value: Value, own: (m: number) => Value): Value | Value[] =>
    markers.length > 1 ? markers.map((_, m) => (m === marker ? value : own(m))) : value;
  const chosen = (m: number) => chooseFamily(markers[m].options);
  return {
    ...options,
    ...rest,
    ...(formula && { formula: set(formula, (m) => markers[m].options.formula) }),
    ...(family && { family: set(family, (m) => chosen(m).name) }),
    ...(link && { link: set(link, (m) => chosen(m).link.name) }),
  };
}

/** From the fit's own estimates, if only the event part changes. */
function refit(fit: JointFit, options: Plain<JointOptions>, control: Control): Promise<JointFit> {
  const { coding, source } = fit.design;
  const design = buildJointDesign(source.visits, options, source);
  const isSame = JSON.stringify(design.coding.markers) === JSON.stringify(coding.markers);
  const start = isSame ? transferParameters(coding, jointParametersOf(fit), design.coding) : undefined;
  return fitJointDesign(design, { ...control, start });
}

/** Past this `work`, only flags are worth a refit. */
const REFITTED_WORK = 1e6;
const SHARPENED_EVENTS = 30;

/**
 * The markers' parameters absorb part of a missing association, which its score test does not allow for, and so errs
 * on the safe side. A borderline result gives way to the likelihood ratio, where the fix adds a single parameter.
 */
async function settleByLikelihoodRatio(
  fit: JointFit,
  result: TestResult,
  refitOnce: (options: Plain<JointOptions>) => Promise<JointFit>,
): Promise<void> {
  const { coding, cause } = fit.design;
  const [remedy] =
    result.check === "association" && result.p < 0.03 && result.p > 1e-4 ? (result.remedies?.() ?? []) : [];
  const events = cause.filter((place) => place >= 0).length;
  if (!remedy || coding.markers.length * coding.causes.length > 1 || events < SHARPENED_EVENTS) return;
  const wider = await unlessRefused(() => refitOnce(optionsWith(fit, remedy, 0) ?? coding.options));
  if (wider?.converged) Object.assign(result, twoSided(Math.sqrt(2 * Math.max(0, wider.logLik - fit.logLik))));
}

/** A marker is checked given the event time and the other markers, so dropout cannot bend its residuals. */
export function examineJoint(fit: JointFit): Examination {
  const { design } = fit;
  const { coding, markers } = design;
  const parameters = jointParametersOf(fit);
  const { effects: kind = "mean", information = "all" } = coding.options;
  const posterior =
    kind === "mean" && information === "all" ? jointEffects(fit) : estimateJointEffects(design, parameters, {});
  const responses = markers.map((marker, m) => {
    const own = parameters.markers[m];
    const { factor, prior } = cavityOf(marker, own, markerEffects(design, posterior, m));
    return new CheckedResponse(marker, { ...own, factors: [factor] }, { prior });
  });
  const work = 30 * markers.reduce((total, { y }) => total + y.length, 0) * markers.length ** 2;
  // The model that settles a borderline association is also the fix of that association.
  const refits = new Map<string, Promise<JointFit>>();
  const refitOnce = (options: Plain<JointOptions>, control: Control): Promise<JointFit> => {
    const key = JSON.stringify(options);
    const made = refits.get(key) ?? refit(fit, options, quietly(control));
    refits.set(key, made);
    return made;
  };
  return {
    logLik: fit.logLik,
    parameterCount: fit.parameterCount,
    converged: fit.converged,
    work,
    async runTests(control, wanted) {
      const results = hazardTests(design, parameters, posterior, wanted);
      if (!wanted && work <= REFITTED_WORK)
        for (const result of results)
          await settleByLikelihoodRatio(fit, result, (options) => refitOnce(options, control));
      for (const [m, response] of responses.entries()) {
        const own = await testResponse(response, control, wanted);
        if (markers.length > 1) for (const result of own) nameMarker(result, m, response);
        results.push(...own);
      }
      return results;
    },
    optionsWith: (remedy, { marker = 1 }) => optionsWith(fit, remedy, marker - 1),
    refit: async (options, control) => examineJoint(await refitOnce(options as Plain<JointOptions>, control)),
    responseOf: ({ marker = 1 }) => responses[marker - 1],
    async survey(control) {
      const influence = await jointInfluence(fit, parameters, work <= REFITTED_WORK, quietly(control));
      const groupings = markers.map(({ groups }) => groups[0]);
      const { name } = coding.markers[0].groups[0];
      const table = clusterTable(
        name,
        groupings,
        jointFactor(parameters),
        posterior.covariances[0],
        coefficientNames(fit),
        () => influence,
      );
      const rare = coding.causes.filter((_, c) => design.cause.filter((cause) => cause === c).length < FEWEST_EVENTS);
      const notes = [
        ...responses.flatMap((response) => whyUnchecked(response) ?? []),
        ...rare.map(
          (cause) =>
            `The hazard${coding.causes.length > 1 ? ` of ${cause}` : ""} is not checked: it has fewer than ${FEWEST_EVENTS} events.`,
        ),
        ...clusterNotes(table, true),
      ];
      return { clusters: [table], notes };
    },
  };
}

function nameMarker(result: TestResult, m: number, { design }: CheckedResponse): void {
  const { label } = design.coding.response;
  const { explain, claim } = result;
  result.marker = m + 1;
  // The error model serves all markers, and may not suit the others.
  result.sure = false;
  result.claim = `${claim} (${label})`;
  result.explain = (mended) => {
    const { message, ...rest } = explain(mended);
    return { ...rest, message: `For ${label}, ${message[0].toLowerCase()}${message.slice(1)}` };
  };
}
