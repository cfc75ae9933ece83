/** Stands for a module's exports, and loads the module when one is first read. Later reads find a plain property. */
export function lazyModule(load: () => unknown): object {
  const get = (_target: object, name: string, self: object): unknown => {
    // Tells the bundler's wrapper to ask for `default` later, not to make one up now.
    if (name === '__esModule') return true;
    const exports = load() as Record<string, unknown>;
    const value = name === 'default' && !exports['__esModule'] ? exports : exports[name];
    Object.defineProperty(self, name, { value });
    return value;
  };
  return Object.create(new Proxy({}, { get })) as object;
}
