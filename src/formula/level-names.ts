/** Printable ASCII in the order of the Unicode collation algorithm, which ignores case until all else ties. */
const ASCII_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

function compareAscii(a: string, b: string): number {
  const [left, right] = [a.toLowerCase(), b.toLowerCase()];
  if (left === right) return a < b ? 1 : a > b ? -1 : 0;
  let at = 0;
  while (left[at] === right[at]) at++;
  if (at === left.length || at === right.length) return left.length - right.length;
  return ASCII_ORDER.indexOf(left[at]) - ASCII_ORDER.indexOf(right[at]);
}

/** English collation order. Loading the collator takes longer than a small fit, so ASCII does without. */
export function sortTexts(texts: string[]): string[] {
  return texts.toSorted(texts.every((text) => /^[ -~]*$/.test(text)) ? compareAscii : new Intl.Collator("en").compare);
}

/** The first few levels, quoted, for a message. */
export function listLevels(levels: string[]): string {
  const shown = levels.slice(0, 10).map((level) => JSON.stringify(level));
  return shown.join(", ") + (levels.length > shown.length ? ", …" : "");
}
