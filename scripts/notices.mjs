// Writes the licences of the packages whose code is bundled into dist/.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const INTRODUCTION = `mixlens bundles the packages below, each under its own licence.
The example data in data/ keep the licences and credits that data/README.md gives.`;

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = files.map((file) => readFileSync(`${folder}/${file}`, "utf8").trim());
  return { title: `${name} ${version} (${license})`, text: texts.join("\n\n") };
}

/** `inputs` are the paths of the bundled source files. Packages that have the same text share one copy of it. */
export function noticesOf(inputs) {
  const folders = inputs.map(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path.replace(/^\(disabled\):/, ""))?.[0],
  );
  const titlesByText = new Map();
  for (const { title, text } of [...new Set(folders)].filter(Boolean).sort().map(noticeOf)) {
    titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  }
  const sections = [...titlesByText].map(([text, titles]) => `${titles.join("\n")}\n\n${text}`);
  return `${[INTRODUCTION, ...sections].join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}

export const writeNotices = (inputs) => writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesOf(inputs));
