// Builds the workbench as one static file, with its worker, its style and the examples' data inside.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build, transform } from "esbuild";
import { noticesOf } from "./notices.mjs";

/** The page draws on its main thread, so the worker leaves out `model.report()` and the plotting that it would load. */
const withoutDrawing = {
  name: "leave drawing out",
  setup: ({ onResolve }) => onResolve({ filter: /\/report\/index\.js$/ }, ({ path }) => ({ path, external: true })),
};

const ownHelpers = {
  name: "start helpers from the page's own script",
  setup: ({ onResolve }) => onResolve({ filter: /^#spawn$/ }, () => ({ path: resolve("web/work/spawn.ts") })),
};

/** stdlib tests for generators by `eval`, which the page's policy blocks and Firefox logs. Every target has them. */
const withoutEval = {
  name: "answer stdlib's test for generators",
  setup: ({ onLoad }) =>
    onLoad({ filter: /assert-has-generator-support.lib.index\.js$/ }, () => ({
      contents: "module.exports = () => true;",
    })),
};

const bundle = ({ plugins = [], ...options }) =>
  build({
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    platform: "browser",
    target: "es2023",
    charset: "utf8",
    logLevel: "warning",
    plugins: [withoutEval, ...plugins],
    ...options,
  });

/** Constants of the source that the page shares with the report and the command. */
async function sharedConstants() {
  const contents = 'export { EXAMPLES, SCRIPT, STYLE } from "./src/workbench.js";';
  const { outputFiles } = await bundle({ stdin: { contents, resolveDir: "." }, format: "esm" });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`);
}

/** esbuild sees to `</script`. A comment's opening would also change how HTML reads a script. */
const scriptOf = ({ outputFiles }) => outputFiles[0].text.replaceAll("<!--", "\\x3c!--");
const hashOf = (script) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`;

export async function buildPage() {
  const { SCRIPT, STYLE, EXAMPLES } = await sharedConstants();
  const files = Object.fromEntries(
    Object.values(EXAMPLES).map(({ file }) => [file, readFileSync(`data/${file}`, "utf8")]),
  );
  const [page, worker, style] = await Promise.all([
    bundle({ entryPoints: ["web/main.ts"], define: { EXAMPLE_FILES: JSON.stringify(files) } }),
    bundle({
      entryPoints: ["web/work/worker.ts"],
      define: { "import.meta.url": "undefined" },
      banner: { js: "(function wholeScript() {" },
      footer: { js: "})();" },
      plugins: [withoutDrawing, ownHelpers],
    }),
    transform(STYLE + readFileSync("web/style.css", "utf8"), { loader: "css", minify: true, target: "chrome100" }),
  ]);
  const scripts = [SCRIPT, scriptOf(page)];
  const policy = [
    "default-src 'none'",
    `script-src ${scripts.map(hashOf).join(" ")} 'wasm-unsafe-eval'`,
    "worker-src blob:",
    "style-src 'unsafe-inline'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  // The page is copied about alone, so it carries its licences.
  const licences = [
    readFileSync("LICENSE", "utf8"),
    noticesOf([page, worker].flatMap(({ metafile }) => Object.keys(metafile.inputs))),
  ];
  const parts = {
    licences: `<template id="licences">\n${licences.join("\n").replaceAll("<", "&lt;")}</template>`,
    policy: `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">`,
    style: `<style>${style.code}</style>`,
    scripts: [
      `<script id="worker" type="text/plain">${scriptOf(worker)}</script>`,
      ...scripts.map((script) => `<script>${script}</script>`),
    ].join("\n"),
  };
  mkdirSync("dist", { recursive: true });
  writeFileSync(
    "dist/mixlens.html",
    readFileSync("web/index.html", "utf8").replace(/<!-- (\w+) -->/g, (_, name) => parts[name]),
  );
  return [page, worker];
}
