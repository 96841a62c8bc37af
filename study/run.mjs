// The simulation study of the findings, in docs/studies.md. After `npm run build`:
//   node study/run.mjs [REPLICATES] [RUN] [correct | faults]
// Each name of a RUN gives other seeds.
import * as mixlens from "mixlens";
import { CORRECT } from "./correct.mjs";
import { FAULTS } from "./faults.mjs";
import { tally } from "./tally.mjs";

const [count = "200", run = "", part] = process.argv.slice(2);

/** A share of the replicates. A cell that is `slow` times as slow as the usual one gets that many times fewer. */
const share = (fraction, { slow = 1 }) => Math.max(1, Math.round((Number(count) * fraction) / slow));
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const percent = (some, total) => `${Math.round((100 * some) / total)}%`;

function addTo(total, counts) {
  for (const [name, value] of Object.entries(counts)) total[name] = (total[name] ?? 0) + value;
  return counts;
}

if (part !== "faults") {
  const totals = { 20: {}, 100: {}, 1000: {} };
  const falseAlarms = async (cell, clusters, fraction) => {
    const counts = await tally(mixlens, cell, clusters, { replicates: share(fraction, cell), run });
    const { any, fitted } = addTo(totals[clusters], counts);
    return `${any} of ${fitted}`;
  };
  row("Correct model", "20 clusters", "100 clusters", "1,000 clusters");
  row("---", "---", "---", "---");
  for (const cell of CORRECT) {
    const small = [
      cell.large ? "" : await falseAlarms(cell, 20, cell.main ? 1 : 0.4),
      await falseAlarms(cell, 100, cell.main ? 0.5 : 0.3),
    ];
    row(cell.name, ...small, cell.main ? await falseAlarms(cell, 1000, 0.05) : "");
  }
  const rates = Object.values(totals).map(({ any, fitted }) => {
    const rate = any / fitted;
    return `${(100 * rate).toFixed(1)}% ± ${(100 * Math.sqrt((rate * (1 - rate)) / fitted)).toFixed(1)}`;
  });
  row("**All**", ...rates);
  console.log();
}

if (part !== "correct") {
  const total = {};
  const describe = ({ fitted, alone, flagged, first, fixes, cleared, judged, right }) => [
    fitted,
    ...[alone, flagged, first].map((some) => percent(some, fitted)),
    `${cleared} of ${fixes}`,
    judged ? `${right} of ${judged}` : "",
  ];
  row("Check", "Planted fault", "Data sets", "Own test", "Flagged", "First", "Fix clears", "Fix is right");
  row("---", "---", "---", "---", "---", "---", "---", "---");
  for (const cell of FAULTS) {
    const settings = { replicates: share(0.25, cell), audited: share(0.04, cell), run };
    row(`\`${cell.check}\``, cell.name, ...describe(addTo(total, await tally(mixlens, cell, cell.clusters, settings))));
  }
  row("**All**", "", ...describe(total));
}
