import type { Control } from "../control.js";
import { chooseFamily } from "../families/index.js";
import { fitJointDesign } from "../fit/joint/fit.js";
import { type JointFit, jointParametersOf } from "../fit/joint/result.js";
import { buildJointDesign } from "../model/joint/coding/build.js";
import type { JointCoding } from "../model/joint/design.js";
import { type JointParameters, jointFactor } from "../model/joint/parameters.js";
import { transferParameters } from "../model/joint/transfer.js";
import { checkOptions } from "../options/check.js";
import type { JointOptions, MixedOptions, Plain } from "../options/model.js";
import { estimateJointEffects, jointEffects, markerEffects } from "../residuals/joint-effects.js";
import type { CheckSubject } from "./diagnosis.js";
import type { Examination } from "./examination.js";
import { hazardTests } from "./hazard/tests.js";
import { clusterTable, influenceNotes, shrinkageRemarks } from "./influence/cluster-table.js";
import { coefficientNames, jointInfluence } from "./influence/joint.js";
import { testResponse } from "./response/battery.js";
import { CheckedResponse } from "./response/checked-response.js";
import { cavityOf } from "./score-tests/cavity.js";
import { twoSided } from "./score-tests/evidence.js";
import { changed, type Remedy, type TestResult } from "./test-result.js";
import { LATE, type TimeLimit } from "./time-limit.js";
import { counted } from "./wording.js";

/** `formula`, `family` and `link` are those of the 0-based marker. Every other option serves all the markers. */
function optionsWith({ design: { coding } }: JointFit, { change }: Remedy, marker: number): Plain<JointOptions> {
  const { formula, family, link, ...rest } = change as Partial<MixedOptions>;
  const { options, markers } = coding;
  const edited = markers.map(({ options: own }, m) =>
    m === marker
      ? ({ ...own, ...(family && { link: undefined }), ...defined({ formula, family, link }) } as typeof own)
      : own,
  );
  const each = <Value>(pick: (own: (typeof edited)[number]) => Value) =>
    markers.length > 1 ? edited.map(pick) : pick(edited[0]);
  return {
    ...changed(options, rest),
    formula: each((own) => own.formula),
    ...(family && { family: each((own) => own.family ?? "gaussian") }),
    ...((link || (family && options.link)) && { link: each((own) => chooseFamily(own).link.name) }),
  };
}

const defined = (values: object): object =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));

/** A refit starts from this fit's estimates, if only the event part changes. */
function startFor(fit: JointFit, next: JointCoding): JointParameters | undefined {
  const { coding } = fit.design;
  const isSame = JSON.stringify(next.markers) === JSON.stringify(coding.markers);
  return isSame ? transferParameters(coding, jointParametersOf(fit), next) : undefined;
}

/** What a visit costs to fit with one marker, beside a row of a Gaussian mixed model. */
const ROW_COST = 30;
/** Past this `work`, only flags are worth a refit. */
const REFITTED_WORK = 1e6;
/** The score tests of an association that are settled by a refit: those with a p in this range, and this many events. */
const BORDERLINE = { most: 0.03, least: 1e-4, events: 30 };

/**
 * The markers' parameters absorb part of a missing association, which its score test does not allow for, and so errs
 * on the safe side. A borderline result gives way to the likelihood ratio, where the fix adds a single parameter.
 */
async function settleByLikelihoodRatio(primary: Examination, result: TestResult, limit: TimeLimit): Promise<void> {
  const { fit } = primary;
  const { coding, cause } = (fit as JointFit).design;
  const isBorderline = result.check === "association" && result.p < BORDERLINE.most && result.p > BORDERLINE.least;
  const [remedy] = (isBorderline && result.remedies?.()) || [];
  const events = cause.filter((place) => place >= 0).length;
  if (!remedy || coding.markers.length * coding.causes.length > 1 || events < BORDERLINE.events) return;
  const wider = await limit.attempt((control) => primary.prepare(primary.optionsWith(remedy)).fit(control));
  if (wider === LATE || !wider?.fit.converged || wider.fit.parameterCount !== fit.parameterCount + 1) return;
  Object.assign(result, twoSided(Math.sqrt(2 * Math.max(0, wider.fit.logLik - fit.logLik))));
}

/** The effects given all that is known of each subject, and each marker with its effects given all else. */
async function markerResponses(fit: JointFit, parameters: JointParameters) {
  const { design } = fit;
  const { effects: kind = "mean", information = "all" } = design.coding.options;
  const posterior =
    kind === "mean" && information === "all" ? jointEffects(fit) : estimateJointEffects(design, parameters, {});
  const markers = design.markers.map(async (marker, m) => {
    const own = parameters.markers[m];
    const { factor, prior, failures } = await cavityOf(marker, own, markerEffects(design, posterior, m));
    const response = new CheckedResponse(marker, { ...own, factors: [factor] }, { prior });
    return { response, failures };
  });
  return { posterior, markers: await Promise.all(markers) };
}

/** If more than this share of the subjects have no distribution given the rest of their data, a marker is not checked. */
const MOST_FAILED = 0.05;

/** A marker is checked given the event time and the other markers, so dropout cannot bend its residuals. */
export function examineJoint(fit: JointFit): Examination {
  const { design } = fit;
  const { coding, markers, ids } = design;
  const parameters = jointParametersOf(fit);
  let made: ReturnType<typeof markerResponses> | undefined;
  const conditioned = () => (made ??= markerResponses(fit, parameters));
  const work = ROW_COST * markers.reduce((total, { y }) => total + y.length, 0) * markers.length ** 2;
  // The model that settles a borderline association is also the fix of that association.
  const refits = new Map<string, Examination>();
  const examination: Examination = {
    fit,
    logLik: () => fit.logLik,
    work,
    async runTests(limit) {
      const run = hazardTests(design, parameters, (await conditioned()).posterior);
      for (const [m, { response, failures }] of (await conditioned()).markers.entries()) {
        const failed = `the effects of ${counted(failures, "subject")} could not be freed of the event time`;
        const own = await testResponse(response, limit, failures > MOST_FAILED * ids.length ? failed : undefined);
        if (markers.length > 1) for (const result of own.results) nameMarker(result, m, response);
        run.results.push(...own.results);
        run.notRun.push(...own.notRun.map((each) => (markers.length > 1 ? { ...each, marker: m + 1 } : each)));
      }
      if (work <= REFITTED_WORK)
        for (const result of run.results) await settleByLikelihoodRatio(examination, result, limit);
      const named = <Each extends CheckSubject>(each: Each): Each =>
        Object.assign(each, each.marker && { response: markers[each.marker - 1].coding.response.label });
      return { results: run.results.map(named), notRun: run.notRun.map(named) };
    },
    optionsWith: (remedy, marker = 1) => optionsWith(fit, remedy, marker - 1),
    prepare(options) {
      checkOptions("joint", options);
      const key = JSON.stringify(options);
      const next = buildJointDesign(design.source.visits, options as Plain<JointOptions>, design.source);
      const refit = async (control: Control) => {
        const start = startFor(fit, next.coding);
        const refitted = refits.get(key) ?? examineJoint(await fitJointDesign(next, { ...control, start }));
        refits.set(key, refitted);
        return refitted;
      };
      return { codings: next.coding.markers, fit: refit };
    },
    responseOf: (marker = 1) => ({ design: markers[marker - 1], parameters: parameters.markers[marker - 1] }),
    async survey(limit) {
      const influence = await jointInfluence(fit, parameters, work <= REFITTED_WORK ? limit : undefined);
      const table = clusterTable(
        coding.markers[0].groups[0].name,
        markers.map(({ groups }) => groups[0]),
        jointFactor(parameters),
        (await conditioned()).posterior.covariances[0],
        coefficientNames(fit),
        influence,
      );
      const notes = (await conditioned()).markers.flatMap(({ response, failures }) =>
        failures > 0 && failures <= MOST_FAILED * ids.length
          ? `For ${counted(failures, "subject")}, ${response.design.coding.response.label} is checked without regard to the event time.`
          : [],
      );
      return { clusters: [table], notes: influenceNotes(table), remarks: [...notes, ...shrinkageRemarks(table)] };
    },
  };
  return examination;
}

function nameMarker(result: TestResult, m: number, { design }: CheckedResponse): void {
  const { label } = design.coding.response;
  const { explain, claim } = result;
  result.marker = m + 1;
  result.claim = `${claim} (${label})`;
  result.explain = (mended) => {
    const { message, ...rest } = explain(mended);
    return { ...rest, message: `For ${label}, ${message[0].toLowerCase()}${message.slice(1)}` };
  };
}
