import { equal } from './operators.ts';
import { callable, fault, tuple, type Arguments, type Instance, type Py } from './values.ts';

/** The variable `loop`. */
export class LoopState implements Instance {
  readonly kind = 'loop';
  readonly call: ((args: Arguments) => Py) | undefined;
  index: number = 0;
  readonly #items: readonly Py[];
  readonly #depth: number;
  #lastSeen: Py = null;

  constructor(items: readonly Py[], depth: number, recurse: ((args: Arguments) => Py) | undefined) {
    this.#items = items;
    this.#depth = depth;
    this.call = recurse;
  }

  attribute(name: string): Py | undefined {
    const { index } = this;
    const { length } = this.#items;
    switch (name) {
      case 'index':
        return BigInt(index + 1);
      case 'index0':
        return BigInt(index);
      case 'revindex':
        return BigInt(length - index);
      case 'revindex0':
        return BigInt(length - index - 1);
      case 'first':
        return index === 0;
      case 'last':
        return index === length - 1;
      case 'length':
        return BigInt(length);
      case 'depth':
        return BigInt(this.#depth + 1);
      case 'depth0':
        return BigInt(this.#depth);
      case 'previtem':
        return this.#items[index - 1];
      case 'nextitem':
        return this.#items[index + 1];
      case 'cycle':
        return callable(({ positional }) =>
          positional.length > 0 ? positional[index % positional.length]! : fault('there is nothing to cycle through'),
        );
      case 'changed':
        return callable(({ positional }) => {
          const before = this.#lastSeen;
          this.#lastSeen = tuple(positional);
          return !equal(before, this.#lastSeen);
        });
      default:
        return undefined;
    }
  }
}
