/** An object whose properties are computed when first read, so that a column that nobody wants costs nothing. */
export function lazyColumns<Columns extends object>(
  makers: { [Name in keyof Columns]: (() => Columns[Name]) | undefined },
): Columns {
  const columns = {} as Columns;
  for (const [name, make] of Object.entries<(() => unknown) | undefined>(makers)) {
    if (!make) continue;
    const set = (value: unknown) => Object.defineProperty(columns, name, { value, writable: true });
    Object.defineProperty(columns, name, {
      enumerable: true,
      configurable: true,
      set,
      get: () => set(make())[name as keyof Columns],
    });
  }
  return columns;
}
