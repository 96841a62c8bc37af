// Writes the type declarations, once for import and once for require.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const EMITTED = "dist/emitted";

export function writeDeclarations() {
  const compiler = "node_modules/typescript/bin/tsc";
  execFileSync(process.execPath, [compiler, "-p", "scripts/tsconfig.types.json", "--outDir", EMITTED], {
    stdio: "inherit",
  });
  // Only what the public types lead to: the rest names packages that are bundled, and so not installed.
  const reached = new Set(["index.d.ts"]);
  for (const file of reached) {
    const text = readFileSync(join(EMITTED, file), "utf8");
    for (const [, path] of text.matchAll(/"(\.\.?\/[^"]+)\.js"/g)) reached.add(join(dirname(file), `${path}.d.ts`));
    for (const folder of ["dist/types", "dist/types-require"]) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), text);
    }
  }
  writeFileSync("dist/types-require/package.json", '{ "type": "commonjs" }\n');
  rmSync(EMITTED, { recursive: true });
}
