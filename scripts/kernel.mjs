// Compiles kernel/ to WebAssembly, and writes it as a module that the library imports.
import { statSync, writeFileSync } from "node:fs";

const source = "kernel/sparse.ts";
const target = "src/numeric/tile.generated.ts";
const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changed(target) < Math.max(changed(source), changed("kernel/tile.ts"), changed("scripts/kernel.mjs"))) {
  const { default: compiler } = await import("assemblyscript/asc");
  const flags = "-O3 --enable simd --runtime stub --importMemory --noAssert --outFile tile.wasm".split(" ");
  const { error, stderr } = await compiler.main([source, ...flags], {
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
