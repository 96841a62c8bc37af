// Reads seeded mutations of files with the built package: node test/table/mutate.mjs SEED COUNT FILE...
// It runs as a process of its own, so that its memory can be capped and measured.
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { readTable } from "../../dist/node/index.js";

const [seed, count, ...files] = process.argv.slice(2);
/** Lengths and counts do the most harm when they become zero, negative or huge. */
const patch = fc.oneof(
  fc.array(fc.nat(255), { minLength: 1, maxLength: 4 }),
  fc.constantFrom(
    [0, 0, 0, 0],
    [255, 255, 255, 255],
    [255, 255, 255, 127],
    [127, 255, 255, 255],
    [0, 0, 0, 4],
    [57, 57, 57, 57],
  ),
);

const faults = [];
let [tables, refused] = [0, 0];
for (const file of files) {
  const whole = readFileSync(file);
  const edits = fc.array(fc.tuple(fc.nat(whole.length - 4), patch), { minLength: 1, maxLength: 4 });
  for (const edit of fc.sample(edits, { seed: Number(seed), numRuns: Number(count), unbiased: true })) {
    const damaged = Uint8Array.from(whole);
    for (const [at, bytes] of edit) damaged.set(bytes, at);
    try {
      const { rowCount, columns } = await readTable(damaged);
      const isEven = [...columns.values()].every((column) => (column.values ?? column.codes).length === rowCount);
      if (isEven) tables++;
      else faults.push({ file, edit, fault: "columns of unequal length" });
    } catch (error) {
      // An allocation that failed is a fault too, though it reaches the user as a refusal.
      if (error.name === "InputError" && !/allocation|array length/i.test(error.message)) refused++;
      else faults.push({ file, edit, fault: String(error) });
    }
  }
}
console.log(JSON.stringify({ tables, refused, faults, peakMegabytes: process.resourceUsage().maxRSS / 1024 }));
