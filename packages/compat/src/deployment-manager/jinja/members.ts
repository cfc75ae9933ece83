// Attributes, items, slices, and the methods of lists and dicts.
import { equal, order } from './operators.ts';
import { repr } from './printing.ts';
import { stringMethods } from './strings.ts';
import {
  asInteger,
  asKey,
  callable,
  characters,
  checkLength,
  defined,
  entryOf,
  fault,
  isDict,
  isSeries,
  isTrue,
  itemsOf,
  missing,
  pairsOf,
  taking,
  tuple,
  typeName,
  wrongType,
} from './values.ts';
import type { Arguments, Builtin, Dict, Instance, Py } from './values.ts';

/** What `dict(...)` makes of its arguments. */
export function dictOf({ positional: [from = []], named }: Arguments): Dict {
  const pairs = isDict(from)
    ? [...from]
    : itemsOf(from).map((pair): [Py, Py] => {
        const items = itemsOf(pair);
        return items.length === 2 ? [asKey(items[0]!), items[1]!] : fault('a dict is made of pairs');
      });
  return new Map<Py, Py>([...pairs, ...named]);
}

/** The methods that change their object give None. */
function changing<Self>(parameters: string, change: (self: Self, ...values: Py[]) => unknown): Builtin<Self> {
  return taking(parameters, (self: Self, ...values) => {
    change(self, ...values);
    return null;
  });
}

function indexIn(list: readonly Py[], item: Py): number {
  const index = list.findIndex((candidate) => equal(candidate, item));
  return index < 0 ? fault('the item is not in the list') : index;
}

function extend(list: Py[], items: readonly Py[]): void {
  checkLength(list.length + items.length, 'items');
  for (const item of items.slice()) list.push(item);
}

const dictMethods: Readonly<Record<string, Builtin<Dict>>> = {
  clear: changing('', (dict) => dict.clear()),
  copy: taking('', (dict) => new Map(dict)),
  get: taking('key! default', (dict, key, fallback = null) => (dict.has(key) ? dict.get(key)! : fallback)),
  items: taking('', (dict) => ({ kind: 'dict_items', items: pairsOf(dict) })),
  keys: taking('', (dict) => ({ kind: 'dict_keys', items: [...dict.keys()] })),
  pop: taking('key! default', (dict, key, fallback?: Py) => {
    const value = dict.has(key) ? dict.get(key) : fallback;
    dict.delete(key);
    return value === undefined ? fault(`there is no key ${repr(key)}`) : value;
  }),
  setdefault: taking('key! default', (dict, key, value = null) =>
    (dict.has(key) ? dict : dict.set(asKey(key), value)).get(key)!,
  ),
  update(dict, args) {
    for (const [key, value] of dictOf(args)) dict.set(key, value);
    return null;
  },
  values: taking('', (dict) => ({ kind: 'dict_values', items: [...dict.values()] })),
};

/** The service ran templates under Python 2 for most of its life. A key of the same name comes first. */
const oldDictMethods: Readonly<Record<string, Builtin<Dict>>> = {
  has_key: taking('key!', (dict, key) => dict.has(key)),
  iteritems: dictMethods['items']!,
  iterkeys: dictMethods['keys']!,
  itervalues: dictMethods['values']!,
};

const allDictMethods = { ...oldDictMethods, ...dictMethods };

const tupleMethods: Readonly<Record<string, Builtin<readonly Py[]>>> = {
  count: taking('item!', (list, item) => BigInt(list.filter((candidate) => equal(candidate, item)).length)),
  index: taking('item!', (list, item) => BigInt(indexIn(list, item))),
};

const listMethods: Readonly<Record<string, Builtin<Py[]>>> = {
  ...tupleMethods,
  append: changing('item!', (list, item) => extend(list, [item])),
  clear: changing('', (list) => list.splice(0)),
  copy: taking('', (list) => [...list]),
  extend: changing('items!', (list, items) => extend(list, itemsOf(items))),
  insert: changing('index! item!', (list, index, item) => list.splice(asInteger(index), 0, item)),
  pop: taking('index', (list, index = -1n) =>
    list.at(asInteger(index)) === undefined
      ? fault('there is no such item to pop')
      : list.splice(asInteger(index), 1)[0]!,
  ),
  remove: changing('item!', (list, item) => list.splice(indexIn(list, item), 1)),
  reverse: changing('', (list) => list.reverse()),
  sort: changing('reverse', (list, reverse = false) =>
    list.sort((left, right) => (isTrue(reverse) ? order(right, left) : order(left, right))),
  ),
};

function method<Self>(table: Readonly<Record<string, Builtin<Self>>>, self: Self, name: string): Py | undefined {
  const found = entryOf(table, name);
  return found && callable((args) => found(self, args));
}

function attribute(owner: Py, name: string): Py | undefined {
  if (typeof owner === 'string') return method(stringMethods, owner, name);
  if (typeof owner !== 'object' || owner === null) return undefined;
  if (Array.isArray(owner)) return method(listMethods, owner, name);
  if (isDict(owner)) return method(owner.has(name) ? dictMethods : allDictMethods, owner, name);
  if (isSeries(owner)) return method(tupleMethods, owner.items, name);
  const instance = owner as Instance;
  return instance.attribute ? instance.attribute(name) : instance.attributes?.get(name);
}

function indexable(owner: Py): string | readonly Py[] | undefined {
  if (typeof owner === 'string') return characters(owner);
  return ['list', 'tuple', 'range'].includes(typeName(owner)) ? itemsOf(owner) : undefined;
}

function item(owner: Py, key: Py): Py | undefined {
  if (isDict(owner)) return owner.get(key);
  return typeof key === 'bigint' || typeof key === 'boolean' ? indexable(owner)?.at(Number(key)) : undefined;
}

const absent = (owner: Py, key: Py): Py => missing(`this ${typeName(owner)} has no ${repr(key)}`);

/** `owner.name`, where a method comes before a key. */
export function attributeOf(owner: Py, name: string): Py {
  const found = attribute(defined(owner), name);
  const value = found === undefined ? item(owner, name) : found;
  return value === undefined ? absent(owner, name) : value;
}

/** `owner[key]`, where a key comes before a method. */
export function itemOf(owner: Py, key: Py): Py {
  const found = item(defined(owner), key);
  const value = found === undefined && typeof key === 'string' ? attribute(owner, key) : found;
  return value === undefined ? absent(owner, key) : value;
}

export function sliceOf(owner: Py, start: Py, stop: Py, stride: Py): Py {
  const all = indexable(owner) ?? wrongType(owner, 'a string or a list');
  const step = stride === null ? 1 : asInteger(stride) || fault('the step of a slice cannot be zero');
  const [lowest, highest] = step > 0 ? [0, all.length] : [-1, all.length - 1];
  const bound = (given: Py, fallback: number): number => {
    if (given === null) return fallback;
    const index = asInteger(given);
    return Math.max(lowest, Math.min(highest, index < 0 ? index + all.length : index));
  };
  const [from, to] = [bound(start, step > 0 ? lowest : highest), bound(stop, step > 0 ? highest : lowest)];
  const items = Array.from({ length: Math.ceil((to - from) / step) }, (_, index) => all[from + index * step]!);
  if (typeof owner === 'string') return (items as string[]).join('');
  return Array.isArray(owner) ? items : tuple(items);
}
