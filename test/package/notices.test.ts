import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EXAMPLES } from "../../src/api/examples.js";

test.each(["dist/THIRD-PARTY-NOTICES.txt", "dist/mixlens.html"])("%s has the licences of what is included", (file) => {
  const text = readFileSync(file, "utf8");
  for (const words of [
    ...Object.values(EXAMPLES).map((example) => `${example.file}: `),
    "GNU GENERAL PUBLIC LICENSE",
    "GNU LIBRARY GENERAL PUBLIC LICENSE",
    "Copyright (c) John Chadwick",
    "Copyright 2013 Google Inc",
  ]) {
    expect(text.includes(words), words).toBe(true);
  }
});
