import type { HclFunction, Value } from '@clusterkit/hcl';
import type { ResourceMode } from '../address.ts';
import { DefinedType } from './defined-type.ts';
import type { Awaitable, BlockDefinition, Change, Defined, Operation } from './definition.ts';
import type { Fields, Inputs } from './field.ts';
import { notYetKnown, type Finding } from './finding.ts';
import type {
  AppliedObject,
  ApplyRequest,
  Call,
  Checked,
  EphemeralObject,
  ExamineRequest,
  Part,
  PlannedObject,
  PlanRequest,
  Provider,
  ProviderContext,
  ProviderObject,
  StoredAttributes,
} from './provider.ts';
import type { BlockSchema, ResourceSchema } from './schema.ts';
import { attributeOf } from './shape.ts';
import type { ArgumentError } from './validation.ts';

export interface ProviderDefinition<F extends Fields, Client> extends Partial<BlockDefinition<F>> {
  /** Makes the client of every operation. It does not run while the `provider` block holds an unknown. */
  configure?(inputs: NoInfer<Inputs<F>>, call: Omit<Operation, 'client'>): Awaitable<Client>;
  /** Checks the client's credentials, once, and changes nothing. */
  examine?(client: Client, signal: AbortSignal): Awaitable<readonly Finding[]>;
  close?(client: Client): Awaitable<void>;
  readonly resources?: Readonly<Record<string, Defined<'managed', NoInfer<Client>>>>;
  readonly dataSources?: Readonly<Record<string, Defined<'data', NoInfer<Client>>>>;
  readonly ephemerals?: Readonly<Record<string, Defined<'ephemeral', NoInfer<Client>>>>;
  readonly functions?: Readonly<Record<string, HclFunction>>;
}

/** Returns a `ProviderFactory`. */
export function defineProvider<F extends Fields = Record<never, never>, Client = never>(
  definition: ProviderDefinition<F, Client>,
): (context: ProviderContext) => Provider {
  return (context) => new DefinedProvider(definition as ProviderDefinition<Fields, unknown>, context);
}

interface Session {
  readonly context: ProviderContext;
  /** Undefined until the provider's configuration is known. */
  configured: { readonly client: unknown } | undefined;
}

class SessionOperation implements Change {
  readonly signal: AbortSignal;
  readonly report: Call['report'];
  readonly address: string | undefined;
  readonly directory: string;
  readonly env: ProviderContext['env'];
  readonly #session: Session;
  readonly #request: ApplyRequest | undefined;

  constructor(session: Session, call: Call, request?: ApplyRequest) {
    this.#request = request;
    this.signal = call.signal;
    this.address = call.address;
    this.report = (problem) => call.report(problem);
    this.directory = session.context.directory;
    this.env = session.context.env;
    this.#session = session;
  }

  get plannedAt(): number | undefined {
    return this.#session.context.plannedAt;
  }

  get tokenRenewals(): ProviderContext['tokenRenewals'] {
    return this.#session.context.tokenRenewals;
  }

  get client(): unknown {
    if (this.#session.configured) return this.#session.configured.client;
    throw new Error(
      'The provider is configured from values that are not known yet. Add depends_on so that this waits for them.',
    );
  }

  isConfigured(name: string): boolean {
    return this.#request !== undefined && attributeOf(this.#request.config, name).kind !== 'null';
  }

  isSensitive(name: string): boolean {
    const paths = this.#request?.sensitivePaths ?? [];
    return paths.some(([step]) => step?.kind === 'attribute' && step.name === name);
  }

  progress(line: string): void {
    this.#request?.progress?.(line);
  }

  part(part: Part): void {
    this.#request?.part?.(part);
  }

  async journal(note: string): Promise<void> {
    await this.#request?.journal?.(Buffer.from(note).toString('base64'));
  }
}

function typesOf(table: Readonly<Record<string, Defined<ResourceMode, never>>> = {}): Map<string, DefinedType> {
  return new Map(Object.entries(table).map(([name, { definition }]) => [name, new DefinedType(name, definition)]));
}

/** Reports an `ArgumentError` with its path, and passes any other error on. */
function reportOrThrow<T>(error: unknown, call: Call, fallback: T): T {
  if (!(error instanceof Error) || error.name !== 'ArgumentError') throw error;
  call.report((error as ArgumentError).problem);
  return fallback;
}

class DefinedProvider implements Provider {
  readonly configSchema: BlockSchema;
  readonly functions: ReadonlyMap<string, HclFunction>;
  readonly #definition: ProviderDefinition<Fields, unknown>;
  readonly #config: DefinedType;
  readonly #types: Readonly<Record<ResourceMode, ReadonlyMap<string, DefinedType>>>;
  readonly #session: Session;
  #findings: Awaitable<readonly Finding[]> | undefined;

  constructor(definition: ProviderDefinition<Fields, unknown>, context: ProviderContext) {
    this.#definition = definition;
    this.#config = new DefinedType('The provider', { ...definition, schema: definition.schema ?? {} });
    this.configSchema = this.#config.schema.block;
    this.functions = new Map(Object.entries(definition.functions ?? {}));
    this.#types = {
      managed: typesOf(definition.resources),
      data: typesOf(definition.dataSources),
      ephemeral: typesOf(definition.ephemerals),
    };
    this.#session = { context, configured: definition.configure ? undefined : { client: undefined } };
  }

  #type(mode: ResourceMode, name: string): DefinedType {
    const type = this.#types[mode].get(name);
    if (!type) throw new Error(`This provider has no type "${name}".`);
    return type;
  }

  readonly #operation = (call: Call): Operation => new SessionOperation(this.#session, call);

  types(mode: ResourceMode): readonly string[] {
    return Array.from(this.#types[mode].keys());
  }

  schema(mode: ResourceMode, type: string): ResourceSchema | undefined {
    return this.#types[mode].get(type)?.schema;
  }

  async validateConfig(config: Value, call: Call): Promise<void> {
    try {
      this.#config.validate(config, call);
    } catch (error) {
      reportOrThrow(error, call, undefined);
    }
  }

  async validate(mode: ResourceMode, type: string, config: Value, call: Call): Promise<void> {
    try {
      this.#type(mode, type).validate(config, call);
    } catch (error) {
      reportOrThrow(error, call, undefined);
    }
  }

  async configure(config: Value, call: Call): Promise<void> {
    if (!this.#definition.configure || !config.whollyKnown) return;
    try {
      const client = await this.#definition.configure(this.#config.inputs(config), this.#operation(call));
      this.#session.configured = { client };
    } catch (error) {
      reportOrThrow(error, call, undefined);
    }
  }

  async upgrade(stored: StoredAttributes): Promise<Value> {
    return this.#type('managed', stored.type).upgrade(stored);
  }

  async move(
    from: StoredAttributes & { readonly provider: string },
    type: string,
  ): Promise<ProviderObject | undefined> {
    return this.#type('managed', type).move(from);
  }

  async read(type: string, current: ProviderObject, call: Call): Promise<ProviderObject> {
    // Without a known configuration there is nowhere to look, and a guess could find the wrong object.
    if (!this.#session.configured) return this.#type('managed', type).unread(current);
    try {
      return await this.#type('managed', type).read(current, this.#operation(call));
    } catch (error) {
      return reportOrThrow(error, call, current);
    }
  }

  async recover(type: string, planned: ProviderObject, call: Call): Promise<ProviderObject | undefined> {
    return this.#session.configured && this.#type('managed', type).recover(planned, this.#operation(call));
  }

  async plan(request: PlanRequest, call: Call): Promise<PlannedObject> {
    try {
      return await this.#type('managed', request.type).plan(request, this.#operation(call));
    } catch (error) {
      return reportOrThrow(error, call, { value: request.proposed });
    }
  }

  async check(type: string, config: Value, call: Call): Promise<Checked> {
    try {
      return await this.#type('managed', type).check(config, this.#operation(call));
    } catch (error) {
      return reportOrThrow(error, call, { found: config, wanted: config });
    }
  }

  async apply(request: ApplyRequest, call: Call): Promise<AppliedObject> {
    try {
      return await this.#type('managed', request.type).apply(
        request,
        new SessionOperation(this.#session, call, request),
      );
    } catch (error) {
      return reportOrThrow(error, call, { value: request.prior, private: request.planned.private });
    }
  }

  async examine(request: ExamineRequest, call: Call): Promise<readonly Finding[] | undefined> {
    const own = await this.#type(request.mode, request.type).examine(request, this.#operation(call));
    if (!this.#definition.examine) return own;
    const { configured } = this.#session;
    const shared = configured
      ? await (this.#findings ??= this.#definition.examine(configured.client, call.signal))
      : [notYetKnown(`The provider of ${request.type}`)];
    return [...shared, ...(own ?? [])];
  }

  async import(type: string, id: string, call: Call): Promise<ProviderObject> {
    // `read` would be skipped, and leave an object that nobody has seen.
    if (!this.#session.configured)
      throw new Error('The provider is configured from values that are not known yet. Apply those first.');
    return this.#type('managed', type).import(id, this.#operation(call));
  }

  async readData(type: string, config: Value, call: Call): Promise<Value> {
    try {
      return await this.#type('data', type).readData(config, this.#operation(call));
    } catch (error) {
      return reportOrThrow(error, call, config);
    }
  }

  async open(type: string, config: Value, call: Call): Promise<EphemeralObject> {
    try {
      return await this.#type('ephemeral', type).open(config, this.#operation, call);
    } catch (error) {
      return reportOrThrow(error, call, { value: config });
    }
  }

  async close(): Promise<void> {
    if (this.#session.configured) await this.#definition.close?.(this.#session.configured.client);
  }
}
