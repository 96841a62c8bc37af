import { unzipSync } from "fflate";
import { Parser } from "saxen";
import { InputError } from "../errors.js";
import { limits } from "../limits.js";

/** What to do at the start and at the end of each element. `text` is what the element holds after its last child. */
export interface XmlVisitor {
  open?(name: string, attribute: (name: string) => string | undefined): void;
  close?(name: string, text: string): void;
}

/** Writers choose their own namespace prefixes, and the names that a workbook uses do not clash without them. */
const localName = (name: string): string => name.slice(name.indexOf(":") + 1);
/** The names of parts ignore case, and some writers separate folders as Windows does. */
const partKey = (path: string): string => path.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();

/** The XML parts in a workbook's zip archive, and the links between them (ECMA-376, part 2). */
export class WorkbookParts {
  private readonly parts = new Map<string, Uint8Array>();

  constructor(bytes: Uint8Array) {
    let unpacked = 0;
    const filter = ({ name, originalSize }: { name: string; originalSize: number }) => {
      if (!/\.(xml|rels)$/i.test(name)) return false;
      unpacked += originalSize;
      if (unpacked <= limits.unpackedWorkbookBytes) return true;
      throw new InputError(
        `The workbook unpacks to over ${limits.unpackedWorkbookBytes} bytes, the limit. Save it as CSV.`,
      );
    };
    for (const [name, part] of Object.entries(unzipSync(bytes, { filter }))) this.parts.set(partKey(name), part);
  }

  has(path: string): boolean {
    return this.parts.has(partKey(path));
  }

  visit(path: string, { open, close }: XmlVisitor): void {
    const part = this.parts.get(partKey(path));
    if (!part) throw new Error(`it lacks the part ${path}`);
    let text = "";
    const parser = new Parser();
    parser.on("openTag", (name, attributes, decode) => {
      text = "";
      open?.(localName(name), (wanted) => {
        const all = attributes();
        let value = all[wanted];
        if (value === undefined) for (const key in all) if (localName(key) === wanted) value = all[key];
        return value && decode(value);
      });
    });
    parser.on("text", (piece, decode) => {
      text += decode(piece);
    });
    parser.on("cdata", (piece) => {
      text += piece;
    });
    parser.on("closeTag", (name) => close?.(localName(name), text));
    parser.parse(new TextDecoder().decode(part));
  }

  /** The parts that this one links to, each with the last word of the link's type. The archive itself is "". */
  linksOf(path: string): { id?: string; type?: string; path: string }[] {
    const list = path.replace(/[^/]*$/, (file) => `_rels/${file}.rels`);
    const links: { id?: string; type?: string; path: string }[] = [];
    if (!this.has(list)) return links;
    this.visit(list, {
      open(name, attribute) {
        if (name !== "Relationship" || attribute("TargetMode") === "External") return;
        const target = decodeURI(new URL(attribute("Target") ?? "", `file:///${path}`).pathname.slice(1));
        links.push({ id: attribute("Id"), type: attribute("Type")?.split("/").pop(), path: target });
      },
    });
    return links;
  }
}
