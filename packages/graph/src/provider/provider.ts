import type { HclFunction, Json, Path, Value } from '@clusterkit/hcl';
import type { ResourceMode } from '../address.ts';
import type { BackendTable } from '../backend/client.ts';
import type { Cipher } from '../encryption/cipher.ts';
import type { Configuration } from '../module.ts';
import type { State } from '../state/state.ts';
import type { Finding } from './finding.ts';
import type { BlockSchema, ResourceSchema } from './schema.ts';

export interface Problem {
  readonly severity: 'error' | 'warning';
  readonly summary: string;
  readonly detail: string;
  /** The argument at fault. The engine turns it into a file and a line. */
  readonly path?: Path;
  /** The provider that this one stands in for would take the argument. */
  readonly unimplemented?: boolean;
}

/** Goes with every call. A call fails by reporting an error, or by throwing one whose message users may read. */
export interface Call {
  readonly signal: AbortSignal;
  /** Of the data source that is being read. */
  readonly address?: string;
  report(problem: Problem): void;
}

/** What names an object for good, apart from its attributes. Only its provider understands it. */
export interface ResourceIdentity {
  readonly version: number;
  readonly attributes: Json;
}

/** An object, or null for none, with bytes that only its provider understands, in base64. */
export interface ProviderObject {
  readonly value: Value;
  readonly private?: string;
  readonly identity?: ResourceIdentity;
}

export interface PlannedObject extends ProviderObject {
  /** Attributes that cannot change in place. */
  readonly requiresReplace?: readonly Path[];
  /** The older plugin SDK cannot keep plan and result consistent, so the engine does not hold it to that. */
  readonly lenient?: boolean;
}

export interface AppliedObject extends ProviderObject {
  readonly lenient?: boolean;
}

export interface PlanRequest {
  readonly type: string;
  /** Null for a create. */
  readonly prior: ProviderObject;
  readonly config: Value;
  /** `config`, with computed attributes that it leaves out taken from `prior`. */
  readonly proposed: Value;
  /** Set when `-replace` or `replace_triggered_by` will replace `prior` in any case. */
  readonly replacing?: boolean;
}

export interface RecoveredObject extends ProviderObject {
  /** It is only half made, and so is taken into the state as tainted. */
  readonly unfinished?: boolean;
}

/** How a piece of a long change is doing, such as one node or one download. Each report replaces the last of its name. */
export interface Part {
  readonly name: string;
  /** Such as `Restarting`. */
  readonly activity: string;
  /** Left out while it is being worked on. */
  readonly status?: 'waiting' | 'done';
  readonly bytes?: { readonly received: number; readonly total: number | undefined };
}

export interface ApplyRequest {
  readonly type: string;
  /** Null for a create. */
  readonly prior: Value;
  /** Null for a delete. */
  readonly planned: ProviderObject;
  readonly config: Value;
  /** Makes progress durable, in base64. If no object comes back from a create, `recover` gets it as `private`. */
  journal?(bytes: string): Promise<void>;
  /** Tells the user what a long create or update is doing now. */
  progress?(line: string): void;
  part?(part: Part): void;
  /**
   * Waits until no other change of the run can go on, and tells whether any has finished since the last call. For a
   * request that was refused because of an object that the configuration names without depending on it.
   */
  awaitOthers?(): Promise<boolean>;
  /** Where `config` was marked sensitive, so that a provider can keep a secret from other users of the machine. */
  readonly sensitivePaths?: readonly Path[];
}

export interface AdoptRequest {
  readonly type: string;
  /** May hold unknowns. */
  readonly config: Value;
  /** From an `import` block, if there is one. */
  readonly id?: string;
}

export interface Adopted extends ProviderObject {
  /** What the plan shows it as imported from. */
  readonly id: string;
}

/** A stateless object as it is and as it should be. It needs `apply` when the two differ. */
export interface Checked {
  readonly found: Value;
  readonly wanted: Value;
}

export interface StoredAttributes {
  readonly type: string;
  readonly schemaVersion: number;
  readonly attributes: Json;
  readonly private?: string;
  readonly identity?: ResourceIdentity;
}

export interface ExamineRequest {
  readonly mode: ResourceMode;
  readonly type: string;
  /** May hold unknowns. */
  readonly config: Value;
  /** As stored, if it is. */
  readonly prior?: Value;
}

export interface EphemeralObject {
  readonly value: Value;
  close?(call: Call): Promise<void>;
}

/** One configuration of one provider. Values arrive without marks and conform to the schema. */
export interface Provider {
  readonly configSchema: BlockSchema;
  /** Callable as `provider::NAME::FUNCTION`. */
  readonly functions?: ReadonlyMap<string, HclFunction>;
  types(mode: ResourceMode): readonly string[];
  schema(mode: ResourceMode, type: string): ResourceSchema | undefined;

  /** These two run before `configure`, and any part of `config` may be unknown. */
  validateConfig(config: Value, call: Call): Promise<void>;
  validate(mode: ResourceMode, type: string, config: Value, call: Call): Promise<void>;
  /** While planning, `config` is unknown wherever it comes from a resource that does not exist yet. */
  configure(config: Value, call: Call): Promise<void>;

  /** Decodes an object that any version of this provider stored. */
  upgrade(stored: StoredAttributes, call: Call): Promise<Value>;
  /** Takes over an object of another type, for a `moved` block. Undefined means that it cannot. */
  move?(
    from: StoredAttributes & { readonly provider: string },
    type: string,
    call: Call,
  ): Promise<ProviderObject | undefined>;
  /** Null means that the object is gone. */
  read(type: string, current: ProviderObject, call: Call): Promise<ProviderObject>;
  /** Runs again just before `apply`, with the configuration wholly known. Not called for a delete. */
  plan(request: PlanRequest, call: Call): Promise<PlannedObject>;
  /** A chance to warn of a delete or refuse it while planning. The answer's `private` goes to `apply`. */
  planDelete?(type: string, prior: ProviderObject, call: Call): Promise<ProviderObject>;
  /** For stateless types. While planning, `config` may hold unknowns. */
  check?(type: string, config: Value, call: Call): Promise<Checked>;
  /** May report an error and still return what exists, which the engine then stores. */
  apply(request: ApplyRequest, call: Call): Promise<AppliedObject>;
  /**
   * Looks for the object of a create that was cut short. `planned` has null for what was unknown. A null value means
   * that it was never made, and undefined that there is no telling. A resumable type is asked about updates too.
   */
  recover?(type: string, planned: ProviderObject, call: Call): Promise<RecoveredObject | undefined>;
  /**
   * Looks for the object of an instance that is not in the state. The plan shows what it finds as an import. For
   * `import` blocks it takes the place of `import`.
   */
  adopt?(request: AdoptRequest, call: Call): Promise<Adopted | undefined>;
  /** `read` follows, and completes the object. */
  import(type: string, id: string, call: Call): Promise<ProviderObject>;
  readData(type: string, config: Value, call: Call): Promise<Value>;
  open(type: string, config: Value, call: Call): Promise<EphemeralObject>;
  /** Checks the credentials, hosts and programs that an instance needs, and changes nothing. Undefined for no checks. */
  examine?(request: ExamineRequest, call: Call): Promise<readonly Finding[] | undefined>;
  close(): Promise<void>;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export interface ProviderContext {
  /** The absolute folder that relative paths start from. */
  readonly directory: string;
  readonly env: Environment;
  /** Whether the configuration's version constraints admit this version, such as `3.1.0`. */
  allowsVersion(version: string): boolean;
  /** Without it, `terraform_remote_state` reads only plain local files. */
  readonly otherStates?: OtherStates;
  /** When the plan was made, in whole seconds as milliseconds since 1970. Its apply has the same value. */
  readonly plannedAt?: number;
  /** Shared by a run's providers. For a token that one of them handed out, a way to get one that is valid now. */
  readonly tokenRenewals?: Map<string, () => Promise<string>>;
}

export interface OtherStates {
  readonly backends: BackendTable;
  cipherFor(address: string): Promise<Cipher>;
}

export type ProviderFactory = (context: ProviderContext) => Provider | Promise<Provider>;

/** What a run is about, for a table that has more than one implementation of a provider. */
export interface Demand {
  readonly configuration?: Configuration;
  readonly state?: State;
}

/**
 * Factories by source; a `Map` will do. A source in either public registry has no host (`hashicorp/tls`), and any
 * other is whole (`terraform.io/builtin/terraform`).
 */
export interface ProviderTable {
  get(source: string, demand?: Demand): ProviderFactory | undefined;
  /** A sentence to add when the provider lacks what is asked of it. */
  remedy?(source: string): string | undefined;
}
