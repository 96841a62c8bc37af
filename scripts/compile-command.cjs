// Runs a small fit, so that V8 compiles the functions which a usual run needs, and stores that code.
const { writeFileSync } = require("node:fs");
const { main, script, cacheFile } = require("../dist/node/mixlens.cjs");

main(["fit", "data/sleepstudy.csv", "--formula", "Reaction ~ Days + (Days | Subject)"]).then(() => {
  writeFileSync(cacheFile, script.createCachedData());
});
