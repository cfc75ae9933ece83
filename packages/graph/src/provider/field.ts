import { compareStrings, orderedObject, type Type, type Value } from '@clusterkit/hcl/internal';
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from './schema.ts';
import { encode, shape, type Shape } from './shape.ts';

export interface FieldOptions extends Pick<AttributeSchema, 'sensitive' | 'deprecated' | 'description'> {
  /** A change replaces the object. A function is asked only when the two values differ. */
  readonly replace?: boolean | ((prior: Value, planned: Value) => boolean);
  /** Siblings that must not be set along with this one. */
  readonly conflictsWith?: readonly string[];
  /** Siblings that must be set along with this one. */
  readonly requires?: readonly string[];
}

export interface ArgumentOptions extends FieldOptions, Pick<AttributeSchema, 'writeOnly'> {}

export interface ComputedOptions extends FieldOptions, Pick<AttributeSchema, 'copyOf'> {
  /** Every update makes it unknown. Otherwise it keeps the value that it got at creation. */
  readonly recompute?: boolean;
}

export interface BlockOptions extends FieldOptions, Pick<NestedBlockSchema, 'minItems' | 'maxItems'> {}

/** Who gives the value: the configuration, the provider, or the provider when the configuration does not. */
export type Origin = 'argument' | 'computed' | 'either';

/** One attribute or nested block. Its value is an `Input` before a change and an `Output` in state. */
export interface Field<Input = unknown, Output = unknown, From extends Origin = Origin>
  extends ArgumentOptions, ComputedOptions, BlockOptions {
  readonly origin: From;
  readonly shape: Shape<unknown>;
  readonly required?: boolean;
  readonly default?: Value;
  readonly nested?: { readonly nesting: 'single' | 'list' | 'set'; readonly fields: FieldList };
  /** A nested block that is an attribute to the engine, and so is null when it is left out. */
  readonly asAttribute?: boolean;
  /** Never set: it only carries the types. */
  readonly types?: { readonly input: Input; readonly output: Output };
}

export type Fields = Readonly<Record<string, Field>>;

/** In code point order of the names, as an object's attributes are. */
export type FieldList = readonly (readonly [name: string, field: Field])[];

type NamesFrom<F extends Fields, From> = { [Name in keyof F]: F[Name]['origin'] extends From ? Name : never }[keyof F];

/** What the configuration gives, with defaults filled in. */
export type Inputs<F extends Fields> = {
  readonly [Name in NamesFrom<F, 'argument' | 'either'>]: NonNullable<F[Name]['types']>['input'];
};

/** A whole object, as state holds it. */
export type Attributes<F extends Fields> = { readonly [Name in keyof F]: NonNullable<F[Name]['types']>['output'] };

/** Every computed attribute, and any other that the provider fills in. */
export type Results<F extends Fields> = Pick<Attributes<F>, NamesFrom<F, 'computed'>> & Partial<Attributes<F>>;

export function required<T>(of: Shape<T>, options?: ArgumentOptions): Field<T, T, 'argument'> {
  return { ...options, origin: 'argument', shape: of, required: true };
}

export function optional<T>(
  of: Shape<T>,
  options: ArgumentOptions & { readonly default: NoInfer<T> },
): Field<T, T, 'argument'>;
export function optional<T>(of: Shape<T>, options?: ArgumentOptions): Field<T | null, T | null, 'argument'>;
export function optional<T>(of: Shape<T>, options: ArgumentOptions & { readonly default?: T } = {}): Field {
  const fallback = options.default === undefined ? undefined : encode(of, options.default);
  return { ...options, origin: 'argument', shape: of, default: fallback };
}

export function computed<T>(of: Shape<T>, options?: ComputedOptions): Field<never, T, 'computed'> {
  return { ...options, origin: 'computed', shape: of };
}

export function optionalComputed<T>(of: Shape<T>, options?: ComputedOptions): Field<T | null, T, 'either'> {
  return { ...options, origin: 'either', shape: of };
}

/** A nested block that may appear once. */
export function block<F extends Fields>(
  fields: F,
  options?: FieldOptions,
): Field<Inputs<F> | null, Attributes<F> | null, 'argument'> {
  const list = listFields(fields);
  return { ...options, origin: 'argument', shape: objectShape(list), nested: { nesting: 'single', fields: list } };
}

/** A nested block that may repeat. With `unordered` the blocks form a set, and cannot hold computed attributes. */
export function blocks<F extends Fields>(
  fields: F,
  options: BlockOptions & { readonly unordered?: boolean } = {},
): Field<readonly Inputs<F>[], readonly Attributes<F>[], 'argument'> {
  const list = listFields(fields);
  const nesting = options.unordered ? 'set' : 'list';
  if (options.unordered && list.some(([, field]) => field.origin !== 'argument')) {
    throw new TypeError('Unordered blocks cannot hold computed attributes.');
  }
  return {
    ...options,
    origin: 'argument',
    shape: shape[nesting](objectShape(list)),
    nested: { nesting, fields: list },
  };
}

/** An object in attribute syntax, of which optional attributes may be left out and only sensitive ones are hidden. */
export function objectOf<F extends Fields>(fields: F): Shape<Inputs<F>> {
  const list = listFields(fields);
  const members = list.map(([name, field]) => [name, field.required ? field.shape : shape.nullable(field.shape)]);
  return { ...(shape.object(Object.fromEntries(members)) as Shape<Inputs<F>>), block: blockSchema(list) };
}

/** Lets a `block` or `blocks` be written either way: `name { … }` or `name = …`. */
export function attributeOrBlock<Input, Output>(
  field: Field<Input, Output, 'argument'>,
  options?: ArgumentOptions,
): Field<Input | null, Output | null, 'argument'> {
  return { ...field, ...options, asAttribute: true };
}

export function listFields(fields: Fields): FieldList {
  return Object.entries(fields).sort(([a], [b]) => compareStrings(a, b));
}

/** An object with a value for each field. It probably has the type `likely`. */
export function valueOfFields(fields: FieldList, valueOf: (field: Field, name: string) => Value, likely?: Type): Value {
  const entries = new Map<string, Value>();
  for (const entry of fields) entries.set(entry[0], valueOf(entry[1], entry[0]));
  return orderedObject(entries, likely);
}

export function objectShape(fields: FieldList): Shape<Readonly<Record<string, unknown>>> {
  return shape.object(Object.fromEntries(fields.map(([name, field]) => [name, field.shape])));
}

export function blockSchema(fields: FieldList): BlockSchema {
  const attributes = new Map<string, AttributeSchema>();
  const nestedBlocks = new Map<string, NestedBlockSchema>();
  for (const [name, field] of fields) {
    if (field.nested && !field.asAttribute) {
      const { minItems, maxItems } = field;
      nestedBlocks.set(name, {
        nesting: field.nested.nesting,
        block: blockSchema(field.nested.fields),
        minItems,
        maxItems,
      });
      continue;
    }
    attributes.set(name, {
      type: field.shape.type,
      nested: field.shape.block && { nesting: 'single', block: field.shape.block },
      ...(field.nested && {
        nested: { nesting: field.nested.nesting, block: blockSchema(field.nested.fields) },
        alsoBlock: true,
      }),
      required: field.required,
      optional: !field.required && field.origin !== 'computed',
      // A plan may differ from the configuration only in computed attributes, so one with a default is computed.
      computed: field.origin !== 'argument' || field.default !== undefined,
      sensitive: field.sensitive,
      writeOnly: field.writeOnly,
      copyOf: field.copyOf,
      deprecated: field.deprecated,
      description: field.description,
    });
  }
  return { attributes, blocks: nestedBlocks };
}
