// Makes a parser's inputs. Each depends on its seed and number alone, so that a finding can be made again.
import { hash } from 'node:crypto';

/** A whole number from 0 to below `count`. */
export type Choose = (count: number) => number;

export interface Language {
  /** Valid texts. Called once for each seed. */
  readonly samples: (seed: number) => readonly string[];
  /** Its punctuation and keywords. */
  readonly words: readonly string[];
}

const LONGEST = 100_000;
const ODDITIES = [
  ...'\0 \t \n \r \r\n \ufeff \u2028 \u0085 \ud800 😀 é \\ " \' __proto__ constructor toString'.split(' '),
  ...'0 -1 1e999 1e-999 0x 65536 4294967296 9007199254740993 99999999999999999999'.split(' '),
  ' ',
];

function chooser(seed: number, number: number): Choose {
  let state = hash('sha256', `${seed} ${number}`, 'buffer').readInt32LE() || 1;
  return (count) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % count;
  };
}

export const pick = <Item>(items: readonly Item[], choose: Choose): Item => items[choose(items.length)]!;

/** Texts from rules in which `‹x›` stands for one of the forms of x. The first form of each rule must end the descent. */
export function fromGrammar(rules: Record<string, readonly string[]>, start: string): Language['samples'] {
  const expand = (form: string, depth: number, choose: Choose): string =>
    form.replace(/‹(\w+)›/g, (_, name: string) =>
      expand(depth > 0 ? pick(rules[name]!, choose) : rules[name]![0]!, depth - 1, choose),
    );
  return (seed) => Array.from({ length: 500 }, (_, number) => expand(start, 6, chooser(seed, -1 - number)));
}

export function inputsOf({ samples, words }: Language, seed: number): (number: number) => string {
  const texts = samples(seed);
  return (number) => {
    const choose = chooser(seed, number);
    const word = (): string => pick(choose(5) === 0 ? ODDITIES : words, choose);
    const phrase = (most: number): string => Array.from({ length: 1 + choose(most) }, word).join(choose(2) ? '' : ' ');
    const excerpt = (text: string, at = choose(text.length + 1)): string => text.slice(at, at + 1 + choose(24));
    // Long runs are what shows deep recursion and backtracking.
    const times = (): number => (choose(100) === 0 ? 2 ** choose(16) : 2 + choose(40));
    let text = choose(20) === 0 ? phrase(30) : pick(texts, choose);
    for (let edits = choose(4); edits > 0; edits--) {
      const at = choose(text.length + 1);
      const insertions = [
        () => '',
        word,
        () => phrase(4),
        () => String.fromCharCode(choose(256)),
        () => excerpt(pick(texts, choose)),
        () => excerpt(text, at).repeat(times()),
        () => phrase(2).repeat(times()),
      ];
      const removed = choose(20) === 0 ? text.length : pick([0, 0, 1, choose(12)], choose);
      text = (text.slice(0, at) + pick(insertions, choose)() + text.slice(at + removed)).slice(0, LONGEST);
    }
    return text;
  };
}
