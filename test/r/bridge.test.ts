import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../cli/run.js";

const hasR = spawnSync("Rscript", ["--version"]).status === 0;
/** The status with which the script says that R lacks the package. */
const NOT_INSTALLED = 77;

test.runIf(hasR).for(["lme4", "glmmTMB", "nlme"])(
  "fits of %s come over from R whole",
  { timeout: 300_000 },
  (name, { skip }) => {
    const report = name === "lme4" ? [join(scratch(), "a report.html")] : [];
    const { status, stdout, stderr } = spawnSync("Rscript", ["test/r/fits.R", name, ...report], { encoding: "utf8" });
    skip(status === NOT_INSTALLED, `${name} is not installed`);
    expect(status, stderr).toBe(0);
    const [fits, changed] = stdout.split("changed data: ");
    expect(fits).toMatch(/^(\w+: agrees\n){4,}$/);
    expect(changed).toMatch(/^mixlens does not get R's fitted values/);
    for (const file of report) {
      expect(changed).toMatch(/with given parameters.*Findings/s);
      expect(readFileSync(file, "utf8")).toContain("log(Reaction)");
    }
  },
);
