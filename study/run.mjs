// The simulation study of docs/findings.md. After `npm run build`:
//   node study/run.mjs [REPLICATES] [correct | faults]
import * as mixlens from "mixlens";
import { CORRECT } from "./correct.mjs";
import { FAULTS } from "./faults.mjs";
import { tally } from "./tally.mjs";

const replicates = Number(process.argv[2] ?? 1000);
const part = process.argv[3];

/** Slow cells get a share of the replicates. */
const share = (fraction) => Math.max(1, Math.round(replicates * fraction));
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const percent = (count, total) => (total ? `${Math.round((100 * count) / total)}%` : "none");

async function falseAlarms(cell, clusters, count) {
  const { any, fitted } = await tally(mixlens, cell, clusters, { replicates: count });
  const rate = any / fitted;
  return `${(100 * rate).toFixed(1)}% ± ${(100 * Math.sqrt((rate * (1 - rate)) / fitted)).toFixed(1)} (${fitted})`;
}

if (part !== "faults") {
  row("Correct model", "20 clusters", "100 clusters", "1,000 clusters");
  row("---", "---", "---", "---");
  for (const cell of CORRECT) {
    const slow = cell.options.event ? 0.5 : 1;
    if (cell.main) {
      const small = [await falseAlarms(cell, 20, share(slow)), await falseAlarms(cell, 100, share(slow))];
      row(cell.name, ...small, await falseAlarms(cell, 1000, share(0.2 * slow)));
    } else row(cell.name, "", await falseAlarms(cell, 100, share(0.3 * slow)), "");
  }
  console.log();
}

if (part !== "correct") {
  row("Check", "Planted fault", "Data sets", "Own test", "Flagged", "First", "Fix clears");
  row("---", "---", "---", "---", "---", "---", "---");
  for (const cell of FAULTS) {
    const counts = await tally(mixlens, cell, cell.clusters, { replicates: share(cell.options.event ? 0.08 : 0.2) });
    const { fitted, alone, flagged, first, fixes, cleared } = counts;
    const rates = [alone, flagged, first].map((count) => percent(count, fitted));
    row(`\`${cell.check}\``, cell.name, fitted, ...rates, fixes ? `${cleared} of ${fixes}` : "no fix");
  }
}
