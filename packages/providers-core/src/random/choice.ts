import { randomInt } from 'node:crypto';
import { ArgumentError, computed, defineResource, optional, required, shape } from '@clusterkit/graph/provider';
import { below, createGenerator, shuffled, sizeLimit } from './generator.ts';
import { keepers } from '../triggers.ts';
import { adjectives, adverbs, animals } from './words.ts';

const seed = optional(shape.string, { replace: true });
const id = computed(shape.string);

export const randomInteger = defineResource({
  residence: 'state',
  schema: {
    keepers,
    seed,
    id,
    min: required(shape.int64, { replace: true }),
    max: required(shape.int64, { replace: true }),
    result: computed(shape.int64),
  },
  validate({ min, max }): void {
    if (max < min) throw new ArgumentError('max', 'Invalid range', 'The argument max must not be less than min.');
    if (max - min >= 1n << 63n) throw new ArgumentError('max', 'Invalid range', 'The range must span less than 2^63.');
  },
  create({ min, max, seed }) {
    const result = min + below(createGenerator(seed), max - min + 1n);
    return { id: String(result), result };
  },
  import(id) {
    const [, result, min, max, seed] = /^([+-]?\d{1,19}),([+-]?\d{1,19}),([+-]?\d{1,19})(?:,([^,]*))?$/.exec(id) ?? [];
    if (!result || !min || !max) {
      throw new Error('The import ID of a random_integer must be RESULT,MIN,MAX or RESULT,MIN,MAX,SEED.');
    }
    return { id: result, result: BigInt(result), min: BigInt(min), max: BigInt(max), seed };
  },
});

const strings = shape.list(shape.nullable(shape.string));

export const randomShuffle = defineResource({
  residence: 'state',
  schema: {
    keepers,
    seed,
    id,
    input: required(strings, { replace: true }),
    result_count: optional(shape.range(0, sizeLimit), { replace: true }),
    result: computed(strings),
  },
  create({ input, seed, result_count }) {
    const count = result_count ?? input.length;
    const generator = createGenerator(seed);
    const rounds = input.length === 0 ? 0 : Math.ceil(count / input.length);
    const result = Array.from({ length: rounds }, () => shuffled(generator, input)).flat();
    return { id: '-', result: result.slice(0, count) };
  },
});

function pick(words: string): string {
  const list = words.trim().split(/\s+/);
  return list[randomInt(list.length)]!;
}

export const randomPet = defineResource({
  residence: 'state',
  schema: {
    keepers,
    id,
    length: optional(shape.range(0, 1024), { default: 2, replace: true }),
    prefix: optional(shape.string, { replace: true }),
    separator: optional(shape.string, { default: '-', replace: true }),
  },
  create({ length, prefix, separator }) {
    const words = Array.from({ length }, (_, index) => pick([animals, adjectives][length - 1 - index] ?? adverbs));
    const name = words.join(separator).toLowerCase();
    return { id: prefix ? prefix + separator + name : name };
  },
});
