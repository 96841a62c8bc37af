#!/usr/bin/env node
// Starts the bundled command. Compiling it would be much of a small run, so the build stores V8's compiled code.
const { existsSync, readFileSync, statSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const filename = join(__dirname, "command.script");
// Compiled code suits only the very build of Node that made it. Any other compiles as usual.
const nodeBuild = [process.version, process.platform, process.arch, statSync(process.execPath).size].join("-");
const cacheFile = join(__dirname, `command-${nodeBuild}.cache`);

const script = new Script(readFileSync(filename, "latin1"), {
  // Not the whole path, which would be stored with the compiled code.
  filename: "command.script",
  cachedData: existsSync(cacheFile) ? readFileSync(cacheFile) : undefined,
});
const command = { exports: {} };
script.runInThisContext()(command, require, filename);
const { main } = command.exports;

if (require.main === module) {
  main(process.argv.slice(2)).then((status) => {
    process.exitCode = status;
  });
}

module.exports = { main, script, cacheFile };
