import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";

async function bundle(from) {
  const { outputFiles, metafile } = await build({
    stdin: { contents: `import { loadModel } from "${from}"; globalThis.loadModel = loadModel;`, resolveDir: "." },
    platform: "browser",
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    logLevel: "error",
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  return { code: outputFiles[0].text, files: Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0) };
}

test("a page that imports only loadModel has no reader, plot, fitting code, thread or Node code", async () => {
  const { files } = await bundle("./src/index.ts");
  expect(files).toContain("src/prognosis/survival.ts");
  const packages = files.filter((file) => file.includes("node_modules/"));
  expect(packages.filter((file) => !file.includes("@stdlib/"))).toEqual([]);
  const unwanted =
    /src\/(report|checks|inference|threads|cli|likelihood\/(multilevel|sparse|gaussian))\/|\/(fit|optimizer|likelihood|coding\/build|parse|read|csv|xlsx|parquet|arrow|files\.\w+)\.ts/;
  expect(files.filter((file) => unwanted.test(file))).toEqual([]);
});

test("so does one built from the package, which predicts with the language's own globals", async () => {
  const [{ code }, source] = [await bundle("mixlens"), await bundle("./src/index.ts")];
  expect(code).not.toMatch(/node:|Papa|<svg|new Worker|WebAssembly/);
  expect(gzipSync(code).length).toBeLessThan(1.1 * gzipSync(source.code).length);
  expect(gzipSync(code).length).toBeLessThan(145_000);

  const page = { TextEncoder, structuredClone };
  runInNewContext(code, page);
  const [{ args, expected }] = JSON.parse(readFileSync("test/fixtures/saved/expected.json", "utf8"))["joint-v1"];
  const { survival } = await page
    .loadModel(readFileSync("test/fixtures/saved/joint-v1.json", "utf8"))
    .survival(...args);
  expect(survival[0]).toBeCloseTo(expected.survival[0], 5);
});
