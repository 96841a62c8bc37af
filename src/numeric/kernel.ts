const PAGE_BYTES = 65_536;
const modules = new Map<string, WebAssembly.Module>();

/** A fresh instance of a compiled kernel, with a memory of at least `bytes`. */
export function startKernel<Kernel>(base64: string, bytes: number): { kernel: Kernel; buffer: ArrayBuffer } {
  const module =
    modules.get(base64) ?? new WebAssembly.Module(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
  modules.set(base64, module);
  const memory = new WebAssembly.Memory({ initial: Math.ceil(bytes / PAGE_BYTES) });
  return { kernel: new WebAssembly.Instance(module, { env: { memory } }).exports as Kernel, buffer: memory.buffer };
}
