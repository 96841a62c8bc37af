// Bundles the command for a quick start: one CommonJS file, with V8's compiled code stored beside it.
// The library for `require` is made in the same way.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { quickSpreads } from "./spreads.mjs";

/** Large dependencies that most runs do without. Each becomes a file of its own, which is loaded when first needed. */
const LARGE = /^(@observablehq\/plot|linkedom|saxen|fflate|hyparquet|@uwdata\/flechette|lz4js|docx|write-excel-file)/;

const common = {
  bundle: true,
  minify: true,
  format: "cjs",
  platform: "node",
  mainFields: ["module", "main"],
  target: "es2023",
  outdir: "dist/node",
  outExtension: { ".js": ".cjs" },
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
};

/** The bundle as one function expression in ASCII, which the launcher hands to V8 without decoding or copying it. */
function wrapCommand() {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const source = readFileSync("dist/node/command.cjs", "utf8").replace(/[\u0080-\uffff]/g, escaped);
  writeFileSync("dist/node/command.script", `(function (module, require, __filename) {${source}\n})`);
  rmSync("dist/node/command.cjs");
}

export async function buildCommand() {
  const apart = {};
  const keepApart = {
    name: "keep large dependencies apart",
    setup({ onResolve }) {
      onResolve({ filter: LARGE }, async ({ path }) => {
        const name = `vendor/${path.replace(/\W+/g, "-").replace(/^-/, "")}`;
        apart[name] = path;
        return { path: `./${name}.cjs`, external: true };
      });
    },
  };
  const command = await build({
    ...common,
    entryPoints: { command: "src/cli/main.ts", index: "src/index.ts" },
    plugins: [keepApart, quickSpreads],
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "fileUrl" },
    banner: { js: '"use strict";const fileUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
  const vendor = await build({
    ...common,
    entryPoints: apart,
    // To an ES module, the default export of a CommonJS file is its whole `module.exports`.
    footer: {
      js: "if (module.exports.default) module.exports = Object.assign(module.exports.default, module.exports);",
    },
  });
  wrapCommand();
  copyFileSync("src/cli/bin.cjs", "dist/node/mixlens.cjs");
  chmodSync("dist/node/mixlens.cjs", 0o755);
  execFileSync(process.execPath, ["scripts/compile-command.cjs"], { stdio: ["ignore", "ignore", "inherit"] });
  return [command, vendor];
}
