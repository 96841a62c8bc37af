import { build } from "esbuild";
import { expect, test } from "vitest";

test("a page that only loads a saved model bundles no readers, fitting, plots or Node code", async () => {
  const { outputFiles, warnings } = await build({
    stdin: { contents: 'export { loadModel } from "mixlens";', resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  const [{ text }] = outputFiles;
  expect(warnings).toEqual([]);
  for (const sign of [
    "Papa",
    "hyparquet",
    "xl/workbook",
    "http://www.w3.org/2000/svg",
    '"node:',
    "new Worker",
    "cannot identify",
  ]) {
    expect(text.includes(sign), sign).toBe(false);
  }
  // docs/saved-models.md gives the size.
  expect(text.length).toBeLessThan(420_000);
});
