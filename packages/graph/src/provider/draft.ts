import {
  identical,
  listValue,
  nullValue,
  numberValue,
  orderedObject,
  setValue,
  unknownValue,
  type CollectionType,
  type Path,
  type SequenceValue,
  type Value,
} from '@clusterkit/hcl/internal';
import type { Attributes, Field, FieldList, Fields, Inputs } from './field.ts';
import type { PlannedObject } from './provider.ts';
import { attributeOf, decode, encode } from './shape.ts';
import { pathTo } from './validation.ts';

/** The plan that the schema implies, which a resource's `plan` hook may change. */
export interface Draft<F extends Fields> {
  /** Undefined for a create. The engine plans the new half of a replacement as a create. */
  readonly prior: Attributes<F> | undefined;
  /** Whether the user has asked for `prior` to be replaced, whatever this plan says. */
  readonly replacing: boolean;
  /** Undefined while any argument is unknown. */
  readonly inputs: Inputs<F> | undefined;
  configured(name: keyof F & string): Value;
  get(name: keyof F & string): Value;
  /** Whether the planned value differs from the prior one. True for a create. */
  changed(name: keyof F & string): boolean;
  /** Plans a value, which may be unknown. */
  set(name: keyof F & string, value: Value): void;
  /** Plans known values for attributes that the configuration leaves to the provider. */
  fill(attributes: Partial<Attributes<F>>): void;
  /** Makes attributes unknown, unless the configuration sets them. */
  forget(names: readonly (keyof F & string)[]): void;
  replace(name: keyof F & string): void;
}

type Natives = Readonly<Record<string, unknown>>;

export class PlanDraft {
  readonly replacing: boolean;
  readonly #fields: FieldList;
  readonly #prior: Value;
  readonly #config: Value;
  readonly #planned: Map<string, Value>;
  readonly #replaced: Path[] = [];

  constructor(fields: FieldList, prior: Value, config: Value, replacing: boolean = false) {
    this.replacing = replacing;
    this.#fields = fields;
    this.#prior = prior;
    this.#config = config;
    this.#planned = planAttributes(fields, prior, config, false);
    if (prior.kind !== 'null' && fields.some(([name]) => this.changed(name))) {
      this.#planned = planAttributes(fields, prior, config, true);
    }
  }

  get prior(): Natives | undefined {
    return this.#prior.kind === 'null' ? undefined : decodeAttributes(this.#fields, this.#prior);
  }

  get inputs(): Natives | undefined {
    return this.#config.whollyKnown ? decodeInputs(this.#fields, this.#config) : undefined;
  }

  configured(name: string): Value {
    return attributeOf(this.#config, name);
  }

  get(name: string): Value {
    return this.#planned.get(name)!;
  }

  changed(name: string): boolean {
    return this.#prior.kind === 'null' || !identical(attributeOf(this.#prior, name), this.get(name));
  }

  set(name: string, value: Value): void {
    this.#planned.set(name, value);
  }

  fill(attributes: Natives): void {
    for (const [name, field] of this.#fields) {
      if (attributes[name] !== undefined && this.configured(name).kind === 'null') {
        this.set(name, encode(field.shape, attributes[name]));
      }
    }
  }

  forget(names: readonly string[]): void {
    for (const [name, field] of this.#fields) {
      if (names.includes(name) && this.configured(name).kind === 'null') this.set(name, unknownValue(field.shape.type));
    }
  }

  replace(name: string): void {
    this.#replaced.push(pathTo(name));
  }

  finish(privateBytes: string | undefined): PlannedObject {
    const value = orderedObject(this.#planned, this.#config.type);
    if (this.#prior.kind === 'null') return { value };
    findReplacements(this.#fields, this.#prior, value, [], this.#replaced);
    return { value, private: privateBytes, requiresReplace: this.#replaced };
  }
}

export function decodeAttributes(fields: FieldList, object: Value): Natives {
  const natives: Record<string, unknown> = {};
  for (const [name, field] of fields) natives[name] = decode(field.shape, attributeOf(object, name));
  return natives;
}

/** The arguments of a known configuration, with defaults. Computed attributes are null. */
export function decodeInputs(fields: FieldList, config: Value): Natives {
  const natives: Record<string, unknown> = {};
  for (const [name, field] of fields) {
    natives[name] = decode(field.shape, planField(field, undefined, attributeOf(config, name), false));
  }
  return natives;
}

export function planAttributes(
  fields: FieldList,
  prior: Value | undefined,
  config: Value,
  updating: boolean,
): Map<string, Value> {
  const planned = new Map<string, Value>();
  for (const [name, field] of fields) {
    const before = prior?.kind === 'object' ? attributeOf(prior, name) : undefined;
    planned.set(
      name,
      field.writeOnly ? nullValue(field.shape.type) : planField(field, before, attributeOf(config, name), updating),
    );
  }
  return planned;
}

function planField(field: Field, prior: Value | undefined, configured: Value, updating: boolean): Value {
  if (configured.kind === 'null') {
    if (field.origin === 'argument') return field.default ?? configured;
    return prior === undefined || (updating && field.recompute) ? unknownValue(field.shape.type) : prior;
  }
  if (!field.nested || configured.kind === 'unknown') return configured;

  const { nesting, fields } = field.nested;
  const planBlock = (before: Value | undefined, item: Value): Value =>
    item.kind === 'object' ? orderedObject(planAttributes(fields, before, item, updating), item.type) : item;
  if (nesting === 'single') return planBlock(prior, configured);
  const priorItems = prior?.kind === 'list' ? prior.items : [];
  const items = (configured as SequenceValue).items.map((item, index) => planBlock(priorItems[index], item));
  return (nesting === 'set' ? setValue : listValue)((field.shape.type as CollectionType).element, items);
}

function findReplacements(fields: FieldList, prior: Value, planned: Value, parent: Path, found: Path[]): void {
  for (const [name, field] of fields) {
    if (!field.replace && !field.nested) continue;
    const before = prior.kind === 'object' ? attributeOf(prior, name) : nullValue(field.shape.type);
    const after = planned.kind === 'object' ? attributeOf(planned, name) : nullValue(field.shape.type);
    if (identical(before, after)) continue;
    const path = pathTo(name, parent);
    if (typeof field.replace === 'function' ? field.replace(before, after) : field.replace) {
      found.push(path);
    } else if (field.nested) {
      findNestedReplacements(field.nested, before, after, path, found);
    }
  }
}

function findNestedReplacements(
  { nesting, fields }: NonNullable<Field['nested']>,
  prior: Value,
  planned: Value,
  path: Path,
  found: Path[],
): void {
  if (planned.kind === 'unknown' || nesting === 'set') {
    // There is no telling which block is which, so any of them may have changed where it must not.
    if (mayReplace(fields)) found.push(path);
  } else if (nesting === 'single') {
    findReplacements(fields, prior, planned, path, found);
  } else {
    const before = prior.kind === 'list' ? prior.items : [];
    const after = planned.kind === 'list' ? planned.items : [];
    for (let index = 0; index < Math.max(before.length, after.length); index++) {
      const itemPath: Path = [...path, { kind: 'index', key: numberValue(index) }];
      findReplacements(fields, before[index] ?? nullValue(), after[index] ?? nullValue(), itemPath, found);
    }
  }
}

function mayReplace(fields: FieldList): boolean {
  return fields.some(
    ([, field]) => Boolean(field.replace) || (field.nested !== undefined && mayReplace(field.nested.fields)),
  );
}
