// Installs the package outside the checkout, from a tarball and from the last commit by git URL, and uses it there.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, stdio: ["ignore", "ignore", "inherit"] });
const tool = (cwd, name, ...args) => execFileSync(resolve("node_modules/.bin", name), args, { cwd, stdio: "inherit" });

const USE = `import { fitMixed, readTable } from "mixlens";
readTable("node_modules/mixlens/data/toenail.csv").then(async (data) => {
  const model = await fitMixed(data, { formula: "outcome ~ time + (1 | patientID)", family: "binomial" });
  const converged: boolean = model.statistics().converged;
  if (!converged) throw new Error("The fit did not converge.");
  await model.intervals({ method: "bootstrap", replicates: 40, threads: 2 });
  // @ts-expect-error The types must know the families.
  await fitMixed(data, { formula: "", family: "normal" }).catch(() => {});
});`;

function checkInstall(app, source) {
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), "{}");
  run(app, "npm", "install", "--no-audit", "--no-fund", source);
  run(app, "npx", "--no-install", "mixlens", "example");
  if (!existsSync(join(app, "mixlens-example.html"))) throw new Error("The example wrote no report.");
  for (const file of ["use.mts", "use.cts"]) writeFileSync(join(app, file), USE);
  tool(app, "tsc", "--strict", "--module", "nodenext", "--target", "es2023", "use.mts", "use.cts");
  for (const file of ["use.mjs", "use.cjs"]) run(app, process.execPath, file);
  console.log(`Installed and used ${source}`);
}

const folder = mkdtempSync(join(tmpdir(), "mixlens-"));
try {
  run(".", "npm", "pack", "--silent", "--pack-destination", folder);
  const tarball = join(folder, readdirSync(folder)[0]);
  tool(".", "publint", "run", "--strict", tarball);
  tool(".", "attw", tarball);
  checkInstall(join(folder, "from-tarball"), tarball);
  checkInstall(join(folder, "from-git"), `git+${pathToFileURL(resolve("."))}`);
} finally {
  rmSync(folder, { recursive: true });
}
