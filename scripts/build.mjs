// Builds dist/: the library for Node and for browsers, its declarations, the command, the page and the notices.
import { rmSync } from "node:fs";
import { buildCommand } from "./command.mjs";
import { writeDeclarations } from "./declarations.mjs";
import { buildLibrary } from "./library.mjs";
import { writeNotices } from "./notices.mjs";
import { buildPage } from "./page.mjs";

rmSync("dist", { recursive: true, force: true });
await import("./kernel.mjs");

const builds = [...(await buildLibrary()), ...(await buildCommand())];
writeDeclarations();
builds.push(...(await buildPage()));
writeNotices(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)));
