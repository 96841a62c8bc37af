import { InputError } from "../errors.js";
import { isRecord } from "../table/table.js";
import { damaged, demand } from "./field.js";
import { fromVersion1 } from "./version-1.js";

const FORMAT = "mixlens model";
const VERSION = 2;

type Contents = Record<string, unknown>;

/** FNV-1a over the JSON with sorted keys, so that it survives reformatting, and a database that reorders keys. */
function checksumOf(contents: Contents): string {
  const sorted = (_: string, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(JSON.stringify(contents, sorted)))
    hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/** The text of a file: one line for each of its main parts. */
export function seal(parts: Contents): string {
  const contents = { format: FORMAT, version: VERSION, ...parts };
  const lines = Object.entries({ ...contents, checksum: checksumOf(contents) }).map(
    ([key, value]) => ` ${JSON.stringify(key)}: ${JSON.stringify(value)}`,
  );
  return `{\n${lines.join(",\n")}\n}\n`;
}

function parse(saved: unknown): unknown {
  if (typeof saved === "string" && !/^\s*\{/.test(saved)) {
    throw new InputError(
      saved.trim() === ""
        ? "The saved model is empty."
        : "This is not a saved mixlens model, which is JSON text that starts with {. Give a file's contents, not its name.",
    );
  }
  if (typeof saved !== "string" && (!isRecord(saved) || saved instanceof Promise || ArrayBuffer.isView(saved))) {
    throw new InputError("loadModel takes the text that `await model.save()` gives, or that text parsed as JSON.");
  }
  try {
    return JSON.parse(typeof saved === "string" ? saved.trim() : JSON.stringify(saved));
  } catch {
    throw damaged("it is not valid JSON, and may have been cut short");
  }
}

/** The contents of a file that this release can read, and that is as it was written. */
export function unseal(saved: unknown): Contents {
  const json = parse(saved);
  if (!isRecord(json) || json.format !== FORMAT) {
    throw new InputError(`This is not a saved mixlens model: it lacks "format": "${FORMAT}".`);
  }
  const { checksum, ...contents } = json;
  const { version } = contents;
  demand(typeof version === "number" && Number.isInteger(version) && version >= 1, "version", "be a whole number");
  if (version > VERSION) {
    throw new InputError(
      `The saved model has format version ${version}, from a newer mixlens. This one reads up to version ${VERSION}: update mixlens.`,
    );
  }
  let found: string;
  try {
    found = checksumOf(contents);
  } catch {
    throw damaged("it is nested too deeply");
  }
  if (checksum !== found) throw damaged("its contents do not match its checksum, so it was changed after it was saved");
  return version === 1 ? fromVersion1(contents) : contents;
}
