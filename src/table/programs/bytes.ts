import { decodeField } from "../decode.js";

/** Reads a file from start to end. Every read is checked against the end, so a damaged length costs no memory. */
export class ByteReader {
  at = 0;
  littleEndian = true;
  encoding = "utf-8";
  readonly view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get remaining(): number {
    return this.bytes.length - this.at;
  }

  /** Moves past so many bytes, and returns where they start. */
  skip(length: number): number {
    if (!(length >= 0 && length <= this.remaining)) throw new Error("it ends too early");
    this.at += length;
    return this.at - length;
  }

  take(length: number): Uint8Array {
    return this.bytes.subarray(this.skip(length), this.at);
  }

  /** A reader of the next bytes alone. */
  part(length: number): ByteReader {
    return Object.assign(new ByteReader(this.take(length)), {
      littleEndian: this.littleEndian,
      encoding: this.encoding,
    });
  }

  unsigned(length: number): number {
    const start = this.skip(length);
    let value = 0;
    for (let k = 0; k < length; k++) value = 256 * value + this.bytes[this.littleEndian ? this.at - 1 - k : start + k];
    return value;
  }

  int32(): number {
    return this.view.getInt32(this.skip(4), this.littleEndian);
  }

  float64(): number {
    return this.view.getFloat64(this.skip(8), this.littleEndian);
  }

  text(length: number): string {
    return decodeField(this.take(length), this.encoding);
  }

  /** So many items, each of which takes at least a byte. */
  list<Item>(count: number, read: () => Item): Item[] {
    if (!(count >= 0 && count <= this.remaining)) throw new Error("it ends too early");
    return Array.from({ length: count }, read);
  }

  /** Whether these ASCII characters come next. */
  sees(mark: string): boolean {
    for (let k = 0; k < mark.length; k++) if (this.bytes[this.at + k] !== mark.charCodeAt(k)) return false;
    return true;
  }

  expect(mark: string): void {
    if (!this.sees(mark))
      throw new Error(this.remaining < mark.length ? "it ends too early" : `${mark} is not at byte ${this.at}`);
    this.at += mark.length;
  }
}
