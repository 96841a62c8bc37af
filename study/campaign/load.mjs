import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

/** Bundles library.ts with the source as it stands, and imports it. */
export async function loadLibrary() {
  await import("../../scripts/kernel.mjs");
  const folder = mkdtempSync(join(tmpdir(), "mixlens-campaign-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  const bundle = join(folder, "library.mjs");
  await build({
    entryPoints: [fileURLToPath(new URL("library.ts", import.meta.url))],
    outfile: bundle,
    bundle: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    // Bundled CommonJS dependencies call require for Node's own modules.
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  });
  return import(pathToFileURL(bundle));
}
