import { moduleText, selectorText, type InstanceAddress, type ResourceName, type Selector } from './address.ts';

type Declared = ResourceName & { readonly module: readonly { readonly name: string }[] };

const withoutKeys = (module: Declared['module']): Selector['module'] =>
  module.map(({ name }) => ({ name, key: undefined }));

/** The text of a selector with all its keys left out. */
export function keylessText({ module, resource }: Selector): string {
  return selectorText({ module: withoutKeys(module), resource });
}

/** The text of each selector without keys that takes in a resource: its modules from the outermost, then itself. */
export function keylessHolders(resource: Declared): string[] {
  const module = withoutKeys(resource.module);
  return [...module.map((_, index) => moduleText(module.slice(0, index + 1))), selectorText({ module, resource })];
}

/** Asks many selectors at once, in a time that does not grow with their number. */
export class SelectorSet {
  private readonly texts: ReadonlySet<string>;
  private readonly keyless: ReadonlySet<string>;

  constructor(selectors: readonly Selector[]) {
    this.texts = new Set(selectors.map(selectorText));
    this.keyless = new Set(selectors.map(keylessText));
  }

  /** Whether `selects` holds for one of them. */
  selects(address: InstanceAddress): boolean {
    const { texts } = this;
    const { module } = address;
    if (texts.size === 0) return false;
    if (texts.has(address.text) || texts.has(selectorText({ module, resource: address }))) return true;
    return module.some((step, index) =>
      [step, { name: step.name, key: undefined }].some((last) =>
        texts.has(moduleText([...module.slice(0, index), last])),
      ),
    );
  }

  /** Whether one of them could mean an instance of this resource. */
  touches(resource: Declared): boolean {
    return keylessHolders(resource).some((text) => this.keyless.has(text));
  }
}
