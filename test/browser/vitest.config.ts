import { defineConfig } from "vitest/config";

const inBrowser = (name: string) => ({ extends: true, test: { name, env: { TEST_BROWSER: name } } });

// `--project chromium` runs the tests in one browser alone.
export default defineConfig({
  test: {
    include: ["test/browser/*.test.ts"],
    projects: ["chromium", "firefox"].map(inBrowser),
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
