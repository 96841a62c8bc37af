/** The part of saxen, which ships no types, that xlsx-parts.ts uses. */
declare module "saxen" {
  type Decode = (text: string) => string;
  export class Parser {
    on(
      event: "openTag",
      handle: (name: string, attributes: () => Record<string, string>, decode: Decode) => void,
    ): this;
    on(event: "closeTag" | "cdata", handle: (text: string) => void): this;
    on(event: "text", handle: (text: string, decode: Decode) => void): this;
    parse(xml: string): void;
  }
}
