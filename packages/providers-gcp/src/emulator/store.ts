import { parentOf } from '../model/place.ts';
import { alreadyExists, inUse, notFound } from './errors.ts';
import { pruned } from './fields.ts';
import type { Fields } from './fields.ts';

interface Ties {
  /** Keys that cannot be deleted while this entry exists. */
  readonly uses?: readonly string[];
  /** The entry is deleted with its owner. */
  readonly owner?: string;
}

interface Entry extends Ties {
  readonly value: Fields;
}

/** A key's new entry, or null once it is deleted. */
export type Change = readonly [key: string, entry: Entry | null];

class Index {
  readonly #sets = new Map<string, Set<string>>();

  get(key: string): string[] {
    return [...(this.#sets.get(key) ?? [])];
  }

  set(key: string | undefined, member: string, present: boolean): void {
    if (key === undefined) return;
    const members = this.#sets.get(key) ?? new Set();
    if (present) this.#sets.set(key, members.add(member));
    else if (members.delete(member) && members.size === 0) this.#sets.delete(key);
  }
}

/**
 * Every object of the emulated cloud, by a key that is a path. Keys that start with `#` are the emulator's own records.
 * Values are copied on the way in and out, and changes can be undone until `commit`.
 */
export class Store {
  readonly #entries = new Map<string, Entry>();
  readonly #children = new Index();
  readonly #users = new Index();
  readonly #owned = new Index();
  #undo: Change[] = [];

  constructor(changes: Iterable<Change> = []) {
    for (const [key, entry] of changes) this.#write(key, entry);
  }

  entries(): Iterable<readonly [string, Entry]> {
    return this.#entries;
  }

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  find<T extends Fields = Fields>(key: string): T | undefined {
    return pruned(this.#entries.get(key)?.value) as T | undefined;
  }

  get<T extends Fields = Fields>(key: string): T {
    const value = this.find<T>(key);
    if (value === undefined) throw notFound(key);
    return value;
  }

  /** The keys one segment below this one, in order. */
  keysIn(collection: string): string[] {
    return this.#children.get(collection).sort();
  }

  usersOf(key: string): string[] {
    return this.#users.get(key);
  }

  ownerOf(key: string): string | undefined {
    return this.#entries.get(key)?.owner;
  }

  ownedBy(key: string): string[] {
    return this.#owned.get(key);
  }

  /** Ties that are left out stay as they were. */
  put(key: string, value: Fields, ties: Ties = {}): void {
    this.#change(key, { ...this.#entries.get(key), ...ties, value: pruned(value) });
  }

  add(key: string, value: Fields, ties?: Ties): void {
    if (this.has(key)) throw alreadyExists(key);
    this.put(key, value, ties);
  }

  /** Deletes an entry with all that it owns, unless something else uses one of them. */
  delete(key: string): void {
    if (!this.has(key)) throw notFound(key);
    const doomed = new Set([key]);
    for (const each of doomed) for (const owned of this.ownedBy(each)) doomed.add(owned);
    for (const each of doomed) {
      const user = this.usersOf(each).find((candidate) => !doomed.has(candidate));
      if (user !== undefined) throw inUse(each, user);
    }
    for (const each of doomed) this.erase(each);
  }

  /** Deletes one entry, whatever its ties. */
  erase(key: string): void {
    this.#change(key, null);
  }

  get mark(): number {
    return this.#undo.length;
  }

  rollBack(mark: number): void {
    for (const [key, entry] of this.#undo.splice(mark).reverse()) this.#write(key, entry);
  }

  /** Brings back what was deleted since the mark, and gives its keys. */
  undelete(mark: number): string[] {
    const deleted = this.#undo.slice(mark).filter(([key, entry]) => entry !== null && !this.has(key));
    for (const [key, entry] of deleted) this.#change(key, entry);
    return deleted.map(([key]) => key);
  }

  commit(): Change[] {
    const keys = new Set(this.#undo.map(([key]) => key));
    this.#undo = [];
    return Array.from(keys, (key) => [key, this.#entries.get(key) ?? null]);
  }

  #change(key: string, entry: Entry | null): void {
    this.#undo.push([key, this.#entries.get(key) ?? null]);
    this.#write(key, entry);
  }

  #write(key: string, entry: Entry | null): void {
    this.#index(key, this.#entries.get(key), false);
    this.#index(key, entry ?? undefined, true);
    if (entry) this.#entries.set(key, entry);
    else this.#entries.delete(key);
  }

  #index(key: string, entry: Entry | undefined, present: boolean): void {
    if (entry === undefined) return;
    this.#children.set(parentOf(key), key, present);
    this.#owned.set(entry.owner, key, present);
    for (const used of entry.uses ?? []) this.#users.set(used, key, present);
  }
}
