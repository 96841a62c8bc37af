// Builds dist/: the library for Node and for browsers, its declarations, the command, the page and the notices.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { buildCommand } from "./command.mjs";
import { writeNotices } from "./notices.mjs";

rmSync("dist", { recursive: true, force: true });
if (existsSync("scripts/kernel.mjs")) await import("./kernel.mjs");

const library = {
  entryPoints: {
    index: "src/index.ts",
    ...(existsSync("src/worker.ts") && { worker: "src/worker.ts" }),
  },
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2023",
  metafile: true,
  logLevel: "warning",
};
const builds = await Promise.all([
  build({
    ...library,
    platform: "node",
    mainFields: ["module", "main"],
    outdir: "dist/node",
    // Bundled CommonJS dependencies call require for Node's own modules.
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  }),
  build({ ...library, platform: "browser", outdir: "dist/browser" }),
]);
if (existsSync("src/cli/commands.ts")) builds.push(...(await buildCommand()));
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.types.json"], {
  stdio: "inherit",
});
if (existsSync("scripts/page.mjs")) await import("./page.mjs");
writeNotices(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
