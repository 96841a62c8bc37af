import { afterEach, expect, test, vi } from "vitest";
import { commandLine } from "../../src/options/command-line.js";
import { quoteWord, userShell } from "../../src/options/shell.js";

afterEach(() => vi.unstubAllGlobals());

test.each(["cmd", "powershell"])("a usual command for %s is in double quotes", (shell) => {
  const options = { formula: "y ~ x + (1 | id)", subset: `arm == "a" & site != "St John's"`, contrasts: "sum" };
  expect(commandLine("mixed", "C:\\trials\\a.csv", options, shell)).toBe(
    `mixlens fit C:\\trials\\a.csv --formula "y ~ x + (1 | id)" --subset "arm == 'a' & site != ""St John's""" --contrasts sum`,
  );
});

test.each([
  ["`cost $`", "cmd", '"`cost $`"'],
  ["`cost $`", "powershell", '"``cost `$``"'],
  ["$(x)", "cmd", '"`$(x)"'],
  ["2,4", "powershell", '"2,4"'],
  ["my folder\\", "cmd", '"my folder\\\\"'],
])("%s for %s is %s", (word, shell, quoted) => expect(quoteWord(word, shell)).toBe(quoted));

test.each([
  [{ platform: "darwin", env: {} }, "posix"],
  [{ platform: "win32", env: { SHELL: "/usr/bin/bash" } }, "posix"],
  [{ platform: "win32", env: { PROMPT: "$P$G" } }, "cmd"],
  [{ platform: "win32", env: {} }, "powershell"],
  [undefined, "powershell"],
])("the shell of %j is %s", (process, shell) => {
  vi.stubGlobal("navigator", { userAgent: "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" });
  vi.stubGlobal("process", process);
  const found = userShell();
  vi.unstubAllGlobals();
  expect(found).toBe(shell);
});
