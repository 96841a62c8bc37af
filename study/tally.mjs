import { drawsFor } from "./draws.mjs";

/**
 * Fits and diagnoses `replicates` data sets of one cell with `library`, and counts the outcomes.
 * A data set that the fit refuses, such as one with complete separation, is counted apart.
 */
export async function tally({ fitMixed, fitJoint }, { name, check, options, make }, clusters, replicates) {
  const fitModel = options.event ? fitJoint : fitMixed;
  const counts = { fitted: 0, refused: 0, any: 0, alone: 0, flagged: 0, first: 0, fixes: 0, cleared: 0 };
  for (let replicate = 0; replicate < replicates; replicate++) {
    const data = make(drawsFor(`${name} ${clusters}`, replicate), clusters);
    const model = await fitModel(data, options).catch((error) => {
      if (error.name !== "InputError") throw error;
    });
    counts[model ? "fitted" : "refused"]++;
    if (!model) continue;
    const { findings } = await model.diagnose();
    const own = findings.filter((finding) => finding.check === check);
    const [best] = own;
    counts.any += findings.some(({ flagged }) => flagged);
    counts.alone += own.some(({ p }) => p < 0.05);
    counts.flagged += best?.flagged ?? false;
    counts.first += best === findings[0] && best.flagged;
    if (!best?.fix) continue;
    const after = await (await fitModel(data, best.fix)).diagnose();
    counts.fixes++;
    counts.cleared += !after.findings.some(
      (finding) => finding.flagged && finding.check === check && finding.term === best.term,
    );
  }
  return counts;
}
