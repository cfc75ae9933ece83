import { randomInt } from 'node:crypto';
import {
  ArgumentError,
  computed,
  defineEphemeral,
  defineResource,
  optional,
  optionalComputed,
  required,
  shape,
  type Defined,
  type Draft,
  type Inputs,
} from '@clusterkit/graph/provider';
import { boolValue, type JsonObject, type Value } from '@clusterkit/hcl';
import { createGenerator, shuffled, sizeLimit } from './generator.ts';
import { keepers } from '../triggers.ts';

const flag = optional(shape.bool, { default: true, replace: true });
const minimum = optional(shape.range(0, sizeLimit), { default: 0, replace: true });
const secret = computed(shape.string, { sensitive: true });

/** Older providers stored an absent `override_special` as an empty string. */
function isRealChange(prior: Value, planned: Value): boolean {
  return !(prior.kind === 'string' && prior.value === '' && planned.kind === 'null');
}

const recipeFields = {
  length: required(shape.range(1, sizeLimit), { replace: true }),
  upper: flag,
  lower: flag,
  numeric: flag,
  special: flag,
  min_upper: minimum,
  min_lower: minimum,
  min_numeric: minimum,
  min_special: minimum,
  override_special: optional(shape.string, { replace: isRealChange }),
};
type Recipe = Inputs<typeof recipeFields>;

const storedFields = {
  ...recipeFields,
  keepers,
  numeric: optionalComputed(shape.bool, { replace: true }),
  number: optionalComputed(shape.bool, { replace: true, deprecated: 'Use numeric instead.' }),
  id: computed(shape.string),
};
type StoredFields = typeof storedFields;

function checkRecipe(recipe: Recipe): void {
  if (recipe.length < recipe.min_upper + recipe.min_lower + recipe.min_numeric + recipe.min_special) {
    const detail = 'The length must be at least the sum of min_upper, min_lower, min_numeric and min_special.';
    throw new ArgumentError('length', 'Length too short', detail);
  }
  if (!(recipe.upper || recipe.lower || recipe.numeric || recipe.special)) {
    const detail = 'Set at least one of upper, lower, numeric and special to true.';
    throw new ArgumentError('numeric', 'No characters to choose from', detail);
  }
}

function generate(recipe: Recipe): string {
  const classes = [
    { used: recipe.upper, least: recipe.min_upper, characters: 'ABCDEFGHIJKLMNOPQRSTUVWXYZ' },
    { used: recipe.lower, least: recipe.min_lower, characters: 'abcdefghijklmnopqrstuvwxyz' },
    { used: recipe.numeric, least: recipe.min_numeric, characters: '0123456789' },
    { used: recipe.special, least: recipe.min_special, characters: recipe.override_special || '!@#$%&*()-_=+[]{}<>:?' },
  ];
  const draw = (characters: string, length: number): string[] => {
    const choices = Array.from(characters);
    return Array.from({ length }, () => choices[randomInt(choices.length)]!);
  };
  const demanded = classes.flatMap(({ characters, least }) => draw(characters, least));
  const alphabet = classes.map(({ used, characters }) => (used ? characters : '')).join('');
  return shuffled(createGenerator(null), demanded.concat(draw(alphabet, recipe.length - demanded.length))).join('');
}

function recipeOf(inputs: Inputs<StoredFields>): Recipe {
  if (inputs.number !== null && inputs.numeric !== null && inputs.number !== inputs.numeric) {
    throw new ArgumentError('number', 'Conflicting arguments', 'number and numeric differ. Set only numeric.');
  }
  return { ...inputs, numeric: inputs.numeric ?? inputs.number ?? true };
}

/** `number` is the old name of `numeric`, and state holds both. */
function planNumeric(draft: Pick<Draft<StoredFields>, 'configured' | 'set'>): void {
  const names = ['numeric', 'number'] as const;
  const given = names.map((name) => draft.configured(name)).find((value) => value.kind !== 'null');
  for (const name of names) {
    if (draft.configured(name).kind === 'null') draft.set(name, given ?? boolValue(true));
  }
}

function withNumeric(attributes: JsonObject): JsonObject {
  const numeric = attributes['numeric'] ?? attributes['number'] ?? true;
  return { ...attributes, numeric, number: numeric };
}

function imported(result: string): { result: string; length: number; number: boolean; numeric: boolean } {
  return { result, length: Buffer.byteLength(result), number: true, numeric: true };
}

function fieldsFor(major: number): StoredFields {
  return major < 3 ? { ...storedFields, number: storedFields.numeric } : storedFields;
}

export function randomString(major: number): Defined<'managed', unknown> {
  return defineResource({
    residence: 'state',
    version: 2,
    schema: { ...fieldsFor(major), result: computed(shape.string) },
    validate: (inputs) => checkRecipe(recipeOf(inputs)),
    plan: planNumeric,
    create(inputs) {
      const result = generate(recipeOf(inputs));
      return { id: result, result };
    },
    import: (id) => ({ id, ...imported(id) }),
    upgrade: withNumeric,
  });
}

async function hash(password: string): Promise<string> {
  const { bcryptHash } = await import('@clusterkit/hcl/internal/node');
  return bcryptHash(password, 10);
}

export function randomPassword(major: number): Defined<'managed', unknown> {
  return defineResource({
    residence: 'state',
    version: 3,
    schema: { ...fieldsFor(major), result: secret, bcrypt_hash: secret },
    validate: (inputs) => checkRecipe(recipeOf(inputs)),
    plan: planNumeric,
    async create(inputs) {
      const result = generate(recipeOf(inputs));
      return { id: 'none', result, bcrypt_hash: await hash(result) };
    },
    import: async (id) => ({ id: 'none', ...imported(id), bcrypt_hash: await hash(id) }),
    async upgrade(attributes, version) {
      const { result, bcrypt_hash: stored } = attributes;
      if (version === 3 || typeof result !== 'string') return withNumeric(attributes);
      // Version 0 has no hash, and some releases that wrote version 2 hashed the wrong text.
      const { bcryptMatches } = await import('@clusterkit/hcl/internal/node');
      const sound = typeof stored === 'string' && (await bcryptMatches(result, stored));
      return { ...withNumeric(attributes), bcrypt_hash: sound ? stored : await hash(result) };
    },
  });
}

export const ephemeralPassword = defineEphemeral({
  schema: { ...recipeFields, result: secret, bcrypt_hash: secret },
  validate: checkRecipe,
  async open(recipe) {
    const result = generate(recipe);
    return { result, bcrypt_hash: await hash(result) };
  },
});
