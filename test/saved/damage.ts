import { seededRandom } from "../../src/numeric/random.js";
import { seal } from "../../src/saved/envelope.js";

// biome-ignore format: a table
const STRANGE = [
  undefined, null, true, "", "x", "__proto__", "NaN", "Infinity", "-Infinity", [], {}, [[]], { column: "x" }, ["log", 0],
  0, 1, 2, -1, 0.5, 40, -40, 1e4, 1e9, -1e9, 1e300, -1e300, 1e-300,
];

/** Every place in some JSON, a long list by its ends alone. */
function placesIn(json, path = []) {
  if (typeof json !== "object" || json === null) return [];
  const keys = Object.keys(json);
  const some = Array.isArray(json) && keys.length > 2 ? [keys[0], keys.at(-1)] : keys;
  return some.flatMap((key) => [[...path, key], ...placesIn(json[key], [...path, key])]);
}

/** Copies of a saved model with one part replaced, removed or repeated, each under a checksum that matches. */
export function* mutations(text, count) {
  const { checksum: _, ...contents } = JSON.parse(text);
  const places = placesIn(contents);
  const random = seededRandom(1);
  const pick = (items) => items[Math.floor(random.uniform() * items.length)];
  const at = (json, path) => path.reduce((part, key) => part[key], json);
  for (let k = 0; k < count * Number(process.env.FUZZ ?? 1); k++) {
    const copy = structuredClone(contents);
    const path = pick(places);
    const [parent, key] = [at(copy, path.slice(0, -1)), path.at(-1)];
    const old = parent[key];
    const alike = STRANGE.filter((value) => typeof value === typeof old);
    const value = pick([
      pick(STRANGE),
      pick(alike),
      pick(alike),
      at(contents, pick(places)),
      Array.isArray(old) ? pick([old.slice(1), [...old, ...old]]) : pick(STRANGE),
    ]);
    if (value !== undefined) parent[key] = value;
    else if (Array.isArray(parent)) parent.splice(Number(key), 1);
    else delete parent[key];
    yield [`${path.join(".")} = ${JSON.stringify(value)?.slice(0, 80)}`, seal(copy)];
  }
}

export async function expectSafe(change, use) {
  try {
    await use();
  } catch (error) {
    if (error.name !== "InputError") throw new Error(`With ${change}: ${error.stack}`);
  }
}
