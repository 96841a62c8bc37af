// Bundles the library for Node and for browsers.
import { rmSync } from "node:fs";
import { build } from "esbuild";

const common = { bundle: true, format: "esm", splitting: true, target: "es2023", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
await build({
  ...common,
  entryPoints: ["src/index.ts"],
  platform: "node",
  outdir: "dist/node",
  // Bundled CommonJS dependencies call require for Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
});
