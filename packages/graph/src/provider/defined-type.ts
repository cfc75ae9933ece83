import { isJsonObject, nullValue, orderedObject, unknownAsNull, type Value } from '@clusterkit/hcl/internal';
import type {
  BlockDefinition,
  Change,
  DataSourceDefinition,
  EphemeralDefinition,
  Operation,
  ResourceDefinition,
  StatelessDefinition,
} from './definition.ts';
import { decodeAttributes, decodeInputs, planAttributes, PlanDraft } from './draft.ts';
import {
  blockSchema,
  listFields,
  valueOfFields,
  objectShape,
  type Field,
  type FieldList,
  type Fields,
} from './field.ts';
import type { Finding } from './finding.ts';
import type {
  ApplyRequest,
  Call,
  Checked,
  EphemeralObject,
  ExamineRequest,
  PlannedObject,
  PlanRequest,
  ProviderObject,
  StoredAttributes,
  RecoveredObject,
} from './provider.ts';
import type { ResourceSchema } from './schema.ts';
import { attributeOf, encode } from './shape.ts';
import { decodeStored } from './stored.ts';
import { checkArguments } from './validation.ts';

/** `{"unread":"e30="}` in base64, which plugins take for private data that is not theirs. */
const UNREAD = 'eyJ1bnJlYWQiOiJlMzA9In0=';

const withoutUnread = (bytes: string | undefined): string | undefined => (bytes === UNREAD ? undefined : bytes);

type Natives = Readonly<Record<string, unknown>>;

/** Runs one definition for the engine, turning Values into plain objects and back. */
export class DefinedType {
  readonly name: string;
  readonly schema: ResourceSchema;
  /** The null of this type. */
  readonly absent: Value;
  readonly #fields: FieldList;
  readonly #definition: BlockDefinition<Fields>;

  constructor(name: string, definition: BlockDefinition<Fields>) {
    this.name = name;
    this.#definition = definition;
    this.#fields = listFields(definition.schema);
    const { version = 0, residence, resumable, precious } = this.#resource;
    this.schema = {
      version,
      residence,
      ...(resumable && { resumable }),
      ...(precious && { precious }),
      block: blockSchema(this.#fields),
      ...('check' in definition && { stateless: true }),
    };
    this.absent = nullValue(objectShape(this.#fields).type);
  }

  get #resource(): ResourceDefinition<Fields> {
    return this.#definition as ResourceDefinition<Fields>;
  }

  inputs(config: Value): Natives {
    return decodeInputs(this.#fields, config);
  }

  validate(config: Value, call: Call): void {
    const definition = this.#definition;
    if (definition.deprecated !== undefined) {
      call.report({ severity: 'warning', summary: `${this.name} is deprecated`, detail: definition.deprecated });
    }
    const sound = checkArguments(this.#fields, definition, config, call);
    if (sound && config.kind === 'object' && config.whollyKnown) definition.validate?.(this.inputs(config), call);
  }

  async upgrade({ schemaVersion, attributes }: StoredAttributes): Promise<Value> {
    if (schemaVersion > this.schema.version) {
      throw new Error(
        `A newer provider stored this ${this.name}: its schema version is ${schemaVersion}, and this provider ` +
          `reads up to ${this.schema.version}. Use that provider, or restore an earlier state.`,
      );
    }
    const resource = this.#resource;
    const current =
      resource.upgrade && isJsonObject(attributes) ? await resource.upgrade(attributes, schemaVersion) : attributes;
    return decodeStored(this.#fields, current, this.absent.type);
  }

  move(from: StoredAttributes & { readonly provider: string }): ProviderObject | undefined {
    const attributes = this.#resource.move?.(from);
    return attributes && { value: this.#overlay(decodeStored(this.#fields, {}), attributes) };
  }

  async import(id: string, operation: Operation): Promise<ProviderObject> {
    const resource = this.#resource;
    if (!resource.import) throw new Error(`A ${this.name} cannot be imported. Create it with apply instead.`);
    return { value: this.#overlay(decodeStored(this.#fields, {}), await resource.import(id, operation)) };
  }

  /** The mark must be in the prior state, as the plan that is made again at apply time has known settings. */
  unread(current: ProviderObject): ProviderObject {
    return this.#resource.redoneIfUnread ? { ...current, private: UNREAD } : current;
  }

  async read(current: ProviderObject, operation: Operation): Promise<ProviderObject> {
    const resource = this.#resource;
    if (!resource.read) return current;
    const found = await resource.read(decodeAttributes(this.#fields, current.value), operation);
    if (found === null) return { value: this.absent };
    return { ...current, value: this.#overlay(current.value, found), private: withoutUnread(current.private) };
  }

  async recover(planned: ProviderObject, operation: Operation): Promise<RecoveredObject | undefined> {
    const resource = this.#resource;
    if (!resource.recover) return undefined;
    const note = planned.private && Buffer.from(planned.private, 'base64').toString();
    const found = await resource.recover(decodeAttributes(this.#fields, planned.value), note, operation);
    if (found === null) return { value: this.absent };
    const half = found.unfinished as Natives | undefined;
    return { value: this.#overlay(planned.value, half ?? found), unfinished: half !== undefined };
  }

  async plan({ prior, config, replacing }: PlanRequest, operation: Operation): Promise<PlannedObject> {
    const draft = new PlanDraft(this.#fields, prior.value, config, replacing);
    if (prior.private === UNREAD) draft.forget(this.#resource.redoneIfUnread ?? []);
    const pending = this.#resource.plan?.(draft, operation);
    if (pending) await pending;
    return draft.finish(withoutUnread(prior.private));
  }

  async check(config: Value, operation: Operation): Promise<Checked> {
    const started = this.#started(config);
    if (!config.whollyKnown) return { found: unknownAsNull(started), wanted: started };
    const definition = this.#definition as StatelessDefinition<Fields>;
    const { found, wanted } = await definition.check(this.inputs(config), operation);
    return { found: this.#overlay(started, found), wanted: this.#overlay(started, wanted) };
  }

  async apply({ prior, planned, config }: ApplyRequest, operation: Change): Promise<ProviderObject> {
    const resource = this.#resource;
    if (planned.value.kind === 'null') {
      await resource.delete?.(decodeAttributes(this.#fields, prior), operation);
      return { value: this.absent };
    }
    const inputs = this.inputs(config);
    const results =
      prior.kind === 'null'
        ? await resource.create(inputs, operation)
        : await resource.update?.(inputs, decodeAttributes(this.#fields, prior), operation);
    return { value: this.#complete(planned.value, results ?? {}), private: planned.private };
  }

  async examine({ config, prior }: ExamineRequest, operation: Operation): Promise<readonly Finding[] | undefined> {
    const resource = this.#resource;
    if (!resource.examine) return undefined;
    const known = this.#fields.filter(([name]) => attributeOf(config, name).whollyKnown);
    return resource.examine(decodeInputs(known, config), prior && decodeAttributes(this.#fields, prior), operation);
  }

  async readData(config: Value, operation: Operation): Promise<Value> {
    const results = await (this.#definition as DataSourceDefinition<Fields>).read(this.inputs(config), operation);
    return this.#overlay(this.#started(config), results);
  }

  async open(config: Value, operationFor: (call: Call) => Operation, call: Call): Promise<EphemeralObject> {
    const definition = this.#definition as EphemeralDefinition<Fields>;
    const value = this.#overlay(this.#started(config), await definition.open(this.inputs(config), operationFor(call)));
    if (!definition.close) return { value };
    return {
      value,
      close: async (closing) => definition.close?.(decodeAttributes(this.#fields, value), operationFor(closing)),
    };
  }

  #started(config: Value): Value {
    return orderedObject(planAttributes(this.#fields, undefined, config, false), config.type);
  }

  /** `base` with the attributes that `results` gives. What stays unknown becomes null. */
  #overlay(base: Value, results: Natives): Value {
    const valueOf = (field: Field, name: string): Value => {
      const result = field.writeOnly ? undefined : results[name];
      return result === undefined ? unknownAsNull(attributeOf(base, name)) : encode(field.shape, result);
    };
    return valueOfFields(this.#fields, valueOf, base.type);
  }

  /** An argument that was known in the plan keeps its spelling, whatever form the provider gives back. */
  #complete(planned: Value, results: Natives): Value {
    const open: Record<string, unknown> = {};
    for (const [name, field] of this.#fields) {
      if (field.origin === 'computed' || !attributeOf(planned, name).whollyKnown) open[name] = results[name];
    }
    return this.#overlay(planned, open);
  }
}
