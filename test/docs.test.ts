import { execFile } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { afterAll, describe, expect, test } from "vitest";

const run = promisify(execFile);
const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const { bin } = JSON.parse(readFileSync("package.json", "utf8"));

/** A folder like a user's project, with the built package installed and the data beside it. */
function project() {
  const folder = mkdtempSync(join(tmpdir(), "mixlens-docs-"));
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("."), join(folder, "node_modules/mixlens"), "junction");
  symlinkSync(resolve("data"), join(folder, "data"), "junction");
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A line such as `model.statistics().logLik; // -625.40` must give that number, to the digits shown. */
function withChecks(code) {
  const checked = code.replace(
    /^(?!const |let |console\.)(\S.*); \/\/ (-?\d+(?:\.(\d+))?)$/gm,
    (_, expression, shown, decimals = "") => {
      return `assertEqual((${expression}).toFixed(${decimals.length}), "${shown}");`;
    },
  );
  return `import { equal as assertEqual } from "node:assert";\n${transformSync(checked, { loader: "ts" }).code}`;
}

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (file) =>
  [...readFileSync(file, "utf8").matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );

describe.each(pages)("%s", (page) => {
  const text = readFileSync(page, "utf8");
  const blocks = [...text.matchAll(/^```(ts|sh)\n(.*?)^```/gms)].map(([, language, code]) => ({ language, code }));
  const commands = (code) =>
    code
      .replaceAll("\\\n", " ")
      .split("\n")
      .filter((line) => line.startsWith("mixlens "));
  const folder = project();

  test("links lead to files that exist", () => {
    const targets = [...text.matchAll(/\]\((?!https?:|#)([^)#\s]+)[^)]*\)/g)].map(([, target]) =>
      resolve(dirname(page), target),
    );
    expect(targets.filter((target) => !existsSync(target))).toEqual([]);
  });

  test("links lead to headings that exist", () => {
    const broken = [...text.matchAll(/\]\((?!https?:)([^)#\s]*)#([^)]+)\)/g)].filter(
      ([, target, anchor]) => !anchorsOf(target ? resolve(dirname(page), target) : page).includes(anchor),
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  test.runIf(blocks.length)("examples run", async () => {
    for (const [i, { language, code }] of blocks.entries()) {
      if (language === "ts") writeFileSync(join(folder, `${i}.mjs`), withChecks(code));
      const lines =
        language === "ts"
          ? [`node ${i}.mjs`]
          : commands(code).map((line) => `node "${resolve(bin.mixlens)}" ${line.slice(8)}`);
      for (const line of lines)
        await expect(run("sh", ["-c", line], { cwd: folder, maxBuffer: 1e8 }), code).resolves.toBeDefined();
    }
  });
});
