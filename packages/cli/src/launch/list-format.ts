/** In the bundle, takes the place of `Intl.ListFormat`: got makes two as it loads, which takes 20 ms, for rare errors. */
export class LazyListFormat {
  readonly #settings: ConstructorParameters<typeof Intl.ListFormat>;

  constructor(...settings: ConstructorParameters<typeof Intl.ListFormat>) {
    this.#settings = settings;
  }

  format(items: Iterable<string>): string {
    const { ListFormat } = Intl;
    return new ListFormat(...this.#settings).format(items);
  }
}
