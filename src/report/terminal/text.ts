/** Characters that a terminal acts on instead of showing: controls but the line end, and overrides of direction. */
const UNPRINTABLE = /[^\n -~\u00a0-\u2027\u202f-\u2065\u206a-\uffff]/g;
const ZERO_WIDTH = /[\u0300-\u036f]|[\u200b-\u200f]|[\ufe00-\ufe0f]/g;
const DOUBLE_WIDTH = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60]/g;

const LINE_WIDTH = 100;

/** Text that only shows: what a terminal would obey is spelled as in JSON. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const widthOf = (text: string): number => text.replace(ZERO_WIDTH, "").replace(DOUBLE_WIDTH, "  ").length;

/** A paragraph broken at spaces. The first line starts with `lead`, and the others line up after it. */
export function wrap(text: string, lead = ""): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of text.split(/[ \n]+/)) {
    if (line !== "" && lead.length + line.length + word.length >= LINE_WIDTH) {
      lines.push(line);
      line = word;
    } else line += line === "" ? word : ` ${word}`;
  }
  return [...lines, line].map((part, at) => (at === 0 ? lead : " ".repeat(lead.length)) + part);
}

export interface TerminalColumn {
  title: string;
  cells: string[];
  /** Text is set flush left, numbers flush right. */
  isText?: boolean;
}

/** A table as text, for the terminal and the report alike. */
export interface TextTable {
  title: string;
  columns: TerminalColumn[];
  note?: string;
}

/** The table without its empty columns, in a list that is empty if all are. */
export function filledTable(title: string, columns: TerminalColumn[], note?: string): TextTable[] {
  const filled = columns.filter(({ cells }) => cells.some((cell) => cell !== ""));
  return filled.length > 0 ? [{ title, columns: filled, ...(note && { note }) }] : [];
}

/** A table's lines, its columns aligned. */
export function layOut({ title, columns, note }: TextTable): string[] {
  const padded = columns.map(({ title, cells, isText }) => {
    const texts = [title, ...cells].map((cell) => printable(cell).replaceAll("\n", "\\n"));
    const widths = texts.map(widthOf);
    const widest = widths.reduce((a, b) => Math.max(a, b));
    return texts.map((text, at) => {
      const gap = " ".repeat(widest - widths[at]);
      return isText ? text + gap : gap + text;
    });
  });
  const rows = padded[0].map((_, row) => `  ${padded.map((texts) => texts[row]).join("  ")}`.trimEnd());
  return [title, ...rows, ...(note ? wrap(note, "  ") : [])];
}

/** Sections, each a list of lines, with a blank line between those that have any. */
export function joinSections(sections: string[][]): string {
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

export const bullets = (sentences: string[]): string[] => sentences.flatMap((sentence) => wrap(sentence, "  - "));
