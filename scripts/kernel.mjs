// Compiles kernel/ to WebAssembly, and writes each module as one that the library imports.
import { readdirSync, statSync, writeFileSync } from "node:fs";

const MODULES = {
  "kernel/sparse.ts": "src/numeric/tile.generated.ts",
  "kernel/product.ts": "src/numeric/product.generated.ts",
};
const FLAGS = "-O3 --enable simd --runtime stub --importMemory --noAssert --outFile kernel.wasm".split(" ");

const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const newest = Math.max(
  changed("scripts/kernel.mjs"),
  ...readdirSync("kernel").map((name) => changed(`kernel/${name}`)),
);

for (const [source, target] of Object.entries(MODULES)) {
  if (changed(target) >= newest) continue;
  const { default: compiler } = await import("assemblyscript/asc");
  const { error, stderr } = await compiler.main([source, ...FLAGS], {
    writeFile(_, bytes) {
      const text = Buffer.from(bytes).toString("base64");
      writeFileSync(
        target,
        `// Written by scripts/kernel.mjs from ${source}.\nexport const KERNEL: string = "${text}";\n`,
      );
    },
  });
  if (error) throw new Error(`${source} does not compile:\n${stderr}`);
}
