import { seededChoices } from './choices.ts';
import { UNKNOWN, UNKNOWN_BOOL, UNKNOWN_STRING } from './grammar.ts';
import type { Subject } from './outcome.ts';

/** A type constraint, and a way to write values that mostly meet it. */
interface Shape {
  readonly type: string;
  /** A constant that is sure to convert, for use as a default. */
  readonly constant: string;
  readonly sample: () => string;
}

const SIMPLE = {
  string: ['"a"', '"b"', '1', 'true'],
  number: ['1', '"2"', '0.5', '10'],
  bool: ['true', 'false', '"true"'],
  any: ['"a"', '"b"', '1', '2', 'true', '[1]', '[]', '{ a = 1 }', '{}'],
};

export function generateInputs(seed: number, count: number): Subject[] {
  const { random, pick } = seededChoices(seed);
  const some = <T>(make: (name: string) => T) => ['a', 'b', 'c'].slice(0, pick([0, 1, 2, 2, 3])).map(make);
  // tofu crashes on a map of untyped nulls that needs defaults, and mistypes a set with unknowns as it becomes a list.
  const wrapped = (text: string, ...functions: string[]) =>
    random() < 0.25 && !/null|unknown/.test(text) ? `${pick(functions)}(${text})` : text;

  function sampleOf({ sample }: Shape): string {
    const oddity = random();
    if (oddity < 0.07) return 'null';
    if (oddity < 0.1) return pick([UNKNOWN, UNKNOWN_STRING]);
    if (oddity < 0.12) return `(${UNKNOWN_BOOL} ? ${sample()} : ${pick(['null', sample()])})`;
    if (oddity < 0.14) return `(true ? null : ${sample()})`;
    if (oddity < 0.16) return pick(SIMPLE.any);
    return oddity < 0.21 ? `sensitive(${sample()})` : sample();
  }

  function objectShape(depth: number): Shape {
    const attributes = some((name) => ({
      name,
      inner: shape(depth - 1),
      form: pick(['required', 'optional', 'default']),
    }));
    const declared = attributes.map(({ name, inner: { type, constant }, form }) => {
      return `${name} = ${form === 'required' ? type : `optional(${type}${form === 'default' ? `, ${constant}` : ''})`}`;
    });
    const required = attributes.filter(({ form }) => form === 'required');
    const sample = () => {
      const given = attributes.filter(({ form }) => random() < (form === 'required' ? 0.97 : 0.5));
      const items = given.map(({ name, inner }) => `${name} = ${sampleOf(inner)}`);
      const text = `{ ${[...items, ...(random() < 0.1 ? ['extra = 1'] : [])].join(', ')} }`;
      // From a map, tofu gives an absent attribute a type that still has its optional(), and then trips over that.
      return attributes.some(({ inner }) => inner.type.includes('optional')) ? text : wrapped(text, 'tomap');
    };
    const constant = `{ ${required.map(({ name, inner }) => `${name} = ${inner.constant}`).join(', ')} }`;
    return { type: `object({ ${declared.join(', ')} })`, constant, sample };
  }

  function shape(depth: number): Shape {
    const kind = depth <= 0 ? 'simple' : pick(['simple', 'list', 'set', 'map', 'tuple', 'object', 'object', 'object']);
    if (kind === 'object') return objectShape(depth);
    if (kind === 'simple') {
      const [type, samples] = pick(Object.entries(SIMPLE));
      return { type, constant: pick(samples), sample: () => pick(samples) };
    }
    if (kind === 'tuple') {
      const elements = some(() => shape(depth - 1));
      const list = (write: (element: Shape) => string) => `[${elements.map(write).join(', ')}]`;
      return {
        type: `tuple(${list(({ type }) => type)})`,
        constant: list(({ constant }) => constant),
        sample: () => list(sampleOf),
      };
    }
    const element = shape(depth - 1);
    const type = `${kind}(${element.type})`;
    if (kind === 'map') {
      return {
        type,
        constant: '{}',
        sample: () => wrapped(`{ ${some((key) => `${key} = ${sampleOf(element)}`).join(', ')} }`, 'tomap'),
      };
    }
    return {
      type,
      constant: pick(['[]', `[${element.constant}]`]),
      sample: () => wrapped(`[${some(() => sampleOf(element)).join(', ')}]`, 'tolist', 'toset'),
    };
  }

  return Array.from({ length: count }, () => {
    const chosen = shape(pick([1, 2, 2, 3]));
    return { type: chosen.type, text: sampleOf(chosen) };
  });
}
