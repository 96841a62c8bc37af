import { drawsFor } from "./draws.mjs";

/** The study counts outcomes, so no diagnosis may be cut short because the machine is busy. */
const PATIENT = { timeLimit: 600 };
/** Of a correct model only the flags are counted. Its checks take far less than this, and its fixes are not needed. */
const BRIEF = { timeLimit: 5 };
/** A fix fits as well as the model that made the data if its AIC is no more than this above that model's. */
const AS_WELL = 4;

const isAbout = (finding, { check, term, group }) =>
  finding.check === check && [undefined, term].includes(finding.term) && [undefined, group].includes(finding.group);

/** Whether a diagnosis is clear of an earlier finding. A check that did not run has cleared nothing. */
export const isClearOf = ({ findings, notRun }, earlier) =>
  ![...findings.filter(({ flagged }) => flagged), ...notRun].some(
    (each) => isAbout(each, earlier) && (!each.flagged || each.term === earlier.term),
  );

/** Models of different left sides have AICs that do not compare. */
const leftOf = ({ formula }) => formula.split("~")[0];
const hasOptions = (fix, truth) => Object.entries(truth).every(([name, value]) => String(fix[name]) === String(value));

/**
 * Fits and diagnoses `replicates` data sets of one cell with `library`, and counts the outcomes. A data set that the fit
 * refuses, such as one with complete separation, is counted apart. The first `audited` fixes are fitted afresh, to see
 * whether they clear their flag, and whether they are the model that made the data or fit as well.
 */
export async function tally(library, cell, clusters, { replicates, audited = replicates, run = "" }) {
  const { name, check, options, make, truth } = cell;
  const fitModel = options.event ? library.fitJoint : library.fitMixed;
  const counts = {
    fitted: 0,
    refused: 0,
    any: 0,
    alone: 0,
    flagged: 0,
    first: 0,
    fixes: 0,
    cleared: 0,
    judged: 0,
    right: 0,
  };
  for (let replicate = 0; replicate < replicates; replicate++) {
    const data = make(drawsFor(`${run}${name} ${clusters}`, replicate), clusters);
    const model = await fitModel(data, { ...options, threads: 1 }).catch((error) => {
      if (error.name !== "InputError") throw error;
    });
    counts[model ? "fitted" : "refused"]++;
    if (!model) continue;
    const { findings } = await model.diagnose(check ? PATIENT : BRIEF);
    const own = findings.filter((finding) => finding.check === check);
    const [best] = own;
    counts.any += findings.some(({ flagged }) => flagged);
    counts.alone += own.some(({ p }) => p < 0.05);
    counts.flagged += best?.flagged ?? false;
    counts.first += best === findings[0] && best.flagged;
    if (!best?.flagged || counts.fixes >= audited) continue;
    counts.fixes++;
    counts.judged += truth !== undefined;
    if (!best.fix) continue;
    const mended = await fitModel(data, best.fix);
    counts.cleared += isClearOf(await mended.diagnose(PATIENT), best);
    if (!truth) continue;
    const aicOf = async (each) =>
      (await fitModel(data, { ...each, ...(!each.event && { method: "ML" }) })).statistics().aic;
    const made = { ...options, ...truth };
    const fitsAsWell = async () =>
      leftOf(best.fix) === leftOf(made) && (await aicOf(best.fix)) <= (await aicOf(made)) + AS_WELL;
    counts.right += hasOptions(best.fix, truth) || (await fitsAsWell());
  }
  return counts;
}
