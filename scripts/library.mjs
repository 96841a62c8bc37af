// Bundles the library as ES modules, for Node and for browsers.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { quickSpreads } from "./spreads.mjs";

const common = {
  // As an entry of its own, the saved-model loader shares no file with the fitting code, which bundlers can then drop.
  entryPoints: { index: "src/index.ts", worker: "src/worker.ts", saved: "src/api/saved.ts" },
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2023",
  // The licences are gathered in the notices file.
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
};

/** esbuild imports every chunk for its side effects. There are none, and a user's bundler would warn of each import. */
function removeBareImports({ metafile }) {
  for (const file of Object.keys(metafile.outputs)) {
    writeFileSync(file, readFileSync(file, "utf8").replace(/^import "\.\/chunk-\w+\.js";\n/gm, ""));
  }
}

export async function buildLibrary() {
  const builds = await Promise.all([
    build({
      ...common,
      platform: "node",
      mainFields: ["module", "main"],
      outdir: "dist/node",
      plugins: [quickSpreads],
      // Bundled CommonJS dependencies call require for Node's own modules, which any path finds. import.meta.url would
      // be undefined once a user's bundler had turned this file into CommonJS.
      banner: {
        js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(process.execPath);',
      },
    }),
    build({ ...common, platform: "browser", outdir: "dist/browser" }),
  ]);
  builds.forEach(removeBareImports);
  return builds;
}
