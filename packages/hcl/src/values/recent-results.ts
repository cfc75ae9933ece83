import type { Type } from './type.ts';
import { isMapping, isSequence, type Value } from './value.ts';

/** From this many members on, a result is worth remembering. */
const WIDE = 64;
const RESULTS_PER_SUBJECT = 8;

export function isWideType(type: Type): boolean {
  return type.kind === 'tuple' ? type.elements.length >= WIDE : type.kind === 'object' && type.attributes.size >= WIDE;
}

export function isWide(value: Value): boolean {
  return isSequence(value) ? value.items.length >= WIDE : isMapping(value) && value.entries.size >= WIDE;
}

/**
 * Each instance of a resource asks the same of the same wide value, as in `element(a[*].id, count.index)`, which
 * would be quadratic. Answers last only as long as their subject, so nothing passes between engines.
 */
export class RecentResults<Subject extends object, Question, Result> {
  private readonly known: WeakMap<Subject, { readonly question: Question; readonly result: Result }[]> = new WeakMap();
  private readonly isSame: (a: Question, b: Question) => boolean;

  constructor(isSame: (a: Question, b: Question) => boolean = Object.is) {
    this.isSame = isSame;
  }

  get(subject: Subject, question: Question, compute: () => Result): Result {
    const recent = this.known.get(subject) ?? [];
    const found = recent.find((entry) => this.isSame(entry.question, question));
    if (found) return found.result;
    const result = compute();
    this.known.set(subject, [{ question, result }, ...recent.slice(0, RESULTS_PER_SUBJECT - 1)]);
    return result;
  }
}

/** For a costly reading of a text that tends to be the same many times in a row. */
export function repeatingLast<Result>(read: (text: string) => Result): (text: string) => Result {
  let last: { readonly text: string; readonly result: Result } | undefined;
  return (text) => {
    if (last?.text !== text) last = { text, result: read(text) };
    return last.result;
  };
}
