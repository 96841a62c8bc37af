// Writes the licences of the packages whose code is bundled into dist/, and those of the examples' data.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const INTRODUCTION = "mixlens includes the packages and the data below, each under its own licence.";

/** The data that the package ships and the page embeds. data/README.md credits them too. */
const DATA = [
  {
    title:
      "toenail.csv: De Backer et al. (1998), from the R package HSAUR3, with the outcome as 0 and 1 (GPL-2.0-only)",
    licence: "GPL-2.0",
  },
  {
    title: "pbcseq.csv: the Mayo Clinic trial, Murtaugh et al. (1994), from the R package survival (LGPL-2.0-or-later)",
    licence: "LGPL-2.0",
  },
];

const standardText = (licence) => readFileSync(`licenses/${licence}.txt`, "utf8").trimEnd();

/** A package's own licence files, or else the standard text of the licence that it names, with its author. */
function licenceOf(folder, { name, license, author }) {
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  if (files.length > 0) return files.map((file) => readFileSync(`${folder}/${file}`, "utf8").trim()).join("\n\n");
  if (!existsSync(`licenses/${license}.txt`))
    throw new Error(`${name} has no licence file. Add licenses/${license}.txt.`);
  return `Copyright (c) ${author?.name ?? author ?? `the authors of ${name}`}\n\n${standardText(license)}`;
}

/**
 * The comments at the heads of some source files that hold a copyright. Code that a package took from elsewhere, such
 * as the Brotli decoder, is credited only there, and bundling removes comments.
 */
function fileNotices(files) {
  const heads = files.map((file) => /^\s*(\/\*.*?\*\/|(\/\/[^\n]*\n)+)/s.exec(readFileSync(file, "utf8"))?.[1].trim());
  return [...new Set(heads)].filter((head) => head && /copyright/i.test(head));
}

function noticeOf(folder, files) {
  const manifest = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  // The hundreds of files of @stdlib repeat what its licence files say.
  const notices = manifest.name.startsWith("@stdlib/") ? [] : fileNotices(files);
  const apache = notices.some((notice) => /apache/i.test(notice)) ? [standardText("Apache-2.0")] : [];
  return {
    title: `${manifest.name} ${manifest.version} (${manifest.license})`,
    text: [licenceOf(folder, manifest), ...notices, ...apache].join("\n\n"),
  };
}

/** `inputs` are the paths of the bundled source files. Packages that have the same text share one copy of it. */
export function noticesOf(inputs) {
  const filesByFolder = new Map();
  for (const path of [...new Set(inputs)].filter((input) => existsSync(input)).sort()) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0];
    if (folder) filesByFolder.set(folder, [...(filesByFolder.get(folder) ?? []), path]);
  }
  const titlesByText = new Map(DATA.map(({ title, licence }) => [standardText(licence), [title]]));
  for (const [folder, files] of filesByFolder) {
    const { title, text } = noticeOf(folder, files);
    titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  }
  const sections = [...titlesByText].map(([text, titles]) => `${titles.join("\n")}\n\n${text}`);
  return `${[INTRODUCTION, ...sections].join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}

export const writeNotices = (inputs) => writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesOf(inputs));
