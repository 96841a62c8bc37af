import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** The path of a data set, such as `sleepstudy`: one of the users' examples, or one that only the tests use. */
export function dataFile(name) {
  const example = resolve("data", `${name}.csv`);
  return existsSync(example) ? example : resolve("test/fixtures/data", `${name}.csv`);
}
