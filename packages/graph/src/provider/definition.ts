import type { JsonObject } from '@clusterkit/hcl';
import type { ResourceMode } from '../address.ts';
import type { Draft } from './draft.ts';
import type { Attributes, Fields, Inputs, Results } from './field.ts';
import type { Finding } from './finding.ts';
import type { Call, Part, ProviderContext, StoredAttributes } from './provider.ts';
import type { ResourceSchema } from './schema.ts';
import type { Combinations } from './validation.ts';

export type Awaitable<T> = T | Promise<T>;

/** What a provider's own code gets with every call. */
export interface Operation<Client = unknown>
  extends Call, Pick<ProviderContext, 'directory' | 'env' | 'plannedAt' | 'tokenRenewals'> {
  /** What the provider's `configure` returned. Reading it throws while that configuration is unknown. */
  readonly client: Client;
  /** For live displays, so it may be called often. Only a create, an update or a delete is heard. */
  part(part: Part): void;
}

/** Goes with `create` and `update`. */
export interface Change<Client = unknown> extends Operation<Client> {
  /** Whether the configuration sets this argument, rather than leaving it to a default. */
  isConfigured(name: string): boolean;
  /** Whether the configuration gives this argument a sensitive value. */
  isSensitive(name: string): boolean;
  /** Makes a note of progress durable, such as a request's id. If the create then ends without an object, `recover` gets the last one. */
  journal(note: string): Promise<void>;
  /** Tells the user what a long change is doing now. */
  progress(line: string): void;
}

export interface BlockDefinition<F extends Fields> extends Combinations<NoInfer<keyof F & string>> {
  readonly schema: F;
  /** What to use in its place. */
  readonly deprecated?: string;
  /** For rules that span arguments. Runs once all are known and pass their own checks. */
  validate?(inputs: NoInfer<Inputs<F>>, call: Call): void;
}

/**
 * Only `create` is needed. Without `read` the object never drifts, and without `update` or `delete` those changes
 * touch only state. To keep a half-made object, report an error from `create` and return what there is.
 */
export interface ResourceDefinition<F extends Fields, Client = unknown>
  extends BlockDefinition<F>, Pick<ResourceSchema, 'residence' | 'resumable' | 'precious'> {
  /** Raise it when stored objects need `upgrade`. The default is 0. */
  readonly version?: number;
  /**
   * For an object whose `update` also makes it anew. While the provider's settings are unknown it cannot be read, and
   * may be gone with the cluster that it was in. These attributes are then planned as unknown, so that it is updated.
   */
  readonly redoneIfUnread?: readonly NoInfer<keyof F & string>[];
  plan?(draft: NoInfer<Draft<F>>, operation: Operation<Client>): Awaitable<void>;
  create(inputs: NoInfer<Inputs<F>>, change: Change<Client>): Awaitable<NoInfer<Results<F>>>;
  /** Returns what may have changed, or null if the object is gone. */
  read?(
    current: NoInfer<Attributes<F>>,
    operation: Operation<Client>,
  ): Awaitable<NoInfer<Partial<Attributes<F>>> | null>;
  update?(
    inputs: NoInfer<Inputs<F>>,
    prior: NoInfer<Attributes<F>>,
    change: Change<Client>,
  ): Awaitable<NoInfer<Partial<Attributes<F>>> | void>;
  delete?(current: NoInfer<Attributes<F>>, operation: Operation<Client>): Awaitable<void>;
  /**
   * Looks for the object of a create that was cut short, and returns what it adds to `planned`, or null if it was never
   * made. In `planned`, whatever was unknown is null. A half-made object goes inside `unfinished`, and is replaced.
   * A resumable type is asked about an update too, and null then leaves the object as it was.
   */
  recover?(
    planned: Attributes<F>,
    note: string | undefined,
    operation: Operation<Client>,
  ): Awaitable<NoInfer<Partial<Attributes<F>> | { readonly unfinished: Partial<Attributes<F>> }> | null>;
  /** Checks what an apply will need, and changes nothing. `inputs` lacks each argument that is not wholly known. */
  examine?(
    inputs: NoInfer<Partial<Inputs<F>>>,
    prior: NoInfer<Attributes<F>> | undefined,
    operation: Operation<Client>,
  ): Awaitable<readonly Finding[]>;
  /** Arguments that it leaves out take their defaults. `read` follows. */
  import?(id: string, operation: Operation<Client>): Awaitable<NoInfer<Partial<Attributes<F>>>>;
  /** Brings attributes that were stored under this or an earlier `version` to the present schema. */
  upgrade?(attributes: JsonObject, version: number): Awaitable<JsonObject>;
  /** Takes over an object of another type, or returns undefined. */
  move?(from: StoredAttributes & { readonly provider: string }): NoInfer<Partial<Attributes<F>>> | undefined;
}

/** A resource of which no record is kept: what leaves the configuration stays as it is. */
export interface StatelessDefinition<F extends Fields, Client = unknown> extends BlockDefinition<F> {
  /** Both results are laid over the arguments. Where they differ, `update` must mend the object. */
  check(
    inputs: NoInfer<Inputs<F>>,
    operation: Operation<Client>,
  ): Awaitable<NoInfer<{ readonly found: Partial<Attributes<F>>; readonly wanted: Partial<Attributes<F>> }>>;
  update: NonNullable<ResourceDefinition<F, Client>['update']>;
}

export interface DataSourceDefinition<F extends Fields, Client = unknown> extends BlockDefinition<F> {
  read(inputs: NoInfer<Inputs<F>>, operation: Operation<Client>): Awaitable<NoInfer<Results<F>>>;
}

export interface EphemeralDefinition<F extends Fields, Client = unknown> extends BlockDefinition<F> {
  open(inputs: NoInfer<Inputs<F>>, operation: Operation<Client>): Awaitable<NoInfer<Results<F>>>;
  close?(current: NoInfer<Attributes<F>>, operation: Operation<Client>): Awaitable<void>;
}

/** A definition with its attribute types erased, for the tables of `defineProvider`. */
export interface Defined<Mode extends ResourceMode, Client> {
  readonly mode: Mode;
  readonly definition: { readonly schema: Fields };
  /** Never set: it only says which client the definition needs. */
  readonly needs?: (client: Client) => void;
}

export function defineResource<F extends Fields, Client = unknown>(
  definition: ResourceDefinition<F, Client>,
): Defined<'managed', Client> {
  return { mode: 'managed', definition };
}

export function defineStateless<F extends Fields, Client = unknown>(
  definition: StatelessDefinition<F, Client>,
): Defined<'managed', Client> {
  return { mode: 'managed', definition };
}

export function defineDataSource<F extends Fields, Client = unknown>(
  definition: DataSourceDefinition<F, Client>,
): Defined<'data', Client> {
  return { mode: 'data', definition };
}

export function defineEphemeral<F extends Fields, Client = unknown>(
  definition: EphemeralDefinition<F, Client>,
): Defined<'ephemeral', Client> {
  return { mode: 'ephemeral', definition };
}
