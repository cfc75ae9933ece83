import type { Diagnostics, Json, JsonObject, Path, Value } from '@clusterkit/hcl';
import type { InstanceAddress, InstanceKey } from '../address.ts';

/** One object in state, as it is stored: only its provider can decode the attributes. */
export interface StoredObject {
  readonly address: InstanceAddress;
  /** Set on an old object that waits for its delete after `create_before_destroy`. */
  readonly deposed?: string;
  /** Such as `module.a.provider["registry.opentofu.org/hashicorp/tls"].alias`. */
  readonly provider: string;
  /** The instance of a provider configuration that has `for_each`. */
  readonly providerKey?: InstanceKey;
  readonly schemaVersion: number;
  readonly attributes: Json;
  readonly sensitivePaths: readonly Path[];
  readonly private?: string;
  readonly tainted: boolean;
  /** Every resource that this one depends on, directly or not: sorted addresses without keys. */
  readonly dependencies: readonly string[];
  readonly createBeforeDestroy: boolean;
  /** Only while planning: it comes from an intent without a result, and may not exist. */
  readonly unconfirmed?: boolean;
  /** Only while planning: what an update without a result was making of it. */
  readonly becoming?: StoredObject;
  /** Fields of the instance and of its resource that we do not understand, written back as they came. */
  readonly foreign?: { readonly instance?: JsonObject; readonly resource?: JsonObject };
}

export interface StoredOutput {
  /** Without marks. */
  readonly value: Value;
  readonly sensitive: boolean;
  readonly foreign?: JsonObject;
}

export type CheckStatus = 'pass' | 'fail' | 'error' | 'unknown';

/** How the conditions of one declared object came out, for each of its instances. */
export interface CheckResult {
  readonly kind: 'resource' | 'output' | 'check' | 'var';
  /** Without keys. */
  readonly address: string;
  readonly status: CheckStatus;
  readonly instances: readonly {
    readonly address: string;
    readonly status: CheckStatus;
    readonly messages: readonly string[];
    readonly foreign?: JsonObject;
  }[];
  readonly foreign?: JsonObject;
}

export interface State {
  /** Empty until the state is first stored. */
  readonly lineage: string;
  readonly serial: number;
  /** By `objectKey`. */
  readonly objects: ReadonlyMap<string, StoredObject>;
  readonly outputs: ReadonlyMap<string, StoredOutput>;
  readonly checks: readonly CheckResult[];
  readonly foreign?: JsonObject;
  /** Set by `load`: changes that an interrupted run began. The next checkpoint forgets them. */
  readonly interrupted?: readonly Intent[];
}

export function emptyState(): State {
  return { lineage: '', serial: 0, objects: new Map(), outputs: new Map(), checks: [] };
}

/** Whether nothing was ever stored, as opposed to a stored state that holds nothing. */
export function isAbsent(state: State): boolean {
  return state.lineage === '' && isEmpty(state);
}

export function isEmpty(state: State): boolean {
  return state.objects.size === 0 && state.outputs.size === 0;
}

export function objectKey({ address, deposed }: Pick<StoredObject, 'address' | 'deposed'>): string {
  return deposed === undefined ? address.text : `${address.text} (deposed object ${deposed})`;
}

export type JournalRecord =
  /** Durable before the provider is called. Without a result, the change may or may not have happened. */
  | {
      readonly kind: 'intent';
      readonly key: string;
      readonly action: 'create' | 'update' | 'delete';
      /** The object as far as it was planned, with null for what was unknown. */
      readonly planned?: StoredObject;
    }
  /** Settles the intent with the same key, if there is one. Removes first, then puts, as one step. */
  | {
      readonly kind: 'result';
      readonly key: string;
      readonly remove: readonly string[];
      readonly put: readonly StoredObject[];
    };

export type Intent = Extract<JournalRecord, { kind: 'intent' }>;

/** Brings `objects` up to date with one record. An intent changes nothing. */
export function applyRecord(objects: Map<string, StoredObject>, record: JournalRecord): void {
  if (record.kind === 'intent') return;
  for (const key of record.remove) objects.delete(key);
  for (const object of record.put) objects.set(objectKey(object), object);
}

export interface LockRequest {
  readonly operation: string;
  /** How long to wait for another holder. The default is not to wait. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

/** Where state is kept. Every failure is a `DiagnosticsError`. */
export interface StateStore {
  /** Resolves to the function that unlocks. */
  lock(request: LockRequest): Promise<() => Promise<void>>;
  /** The latest state, with what an interrupted run left in the journal. Empty if there is none. Writes nothing. */
  load(diagnostics: Diagnostics): Promise<State>;
  /** Resolves once this record and all before it are durable. Records that wait together share one sync. */
  append(record: JournalRecord): Promise<void>;
  /**
   * Stores a state that includes every record appended before the call. The store picks lineage and serial, and
   * keeps the serial when nothing differs. Records may be appended meanwhile, and open intents stay in the journal.
   */
  checkpoint(state: State): Promise<State>;
}

/** A store with the operations that people ask for by hand. */
export interface EditableStore extends StateStore {
  /** Like `checkpoint`, but takes the lineage of `state` and counts on from its serial. */
  overwrite(state: State): Promise<State>;
  /**
   * Puts `state` as it is in place of a file that is damaged or missing. A journal stays, for the next `load` to replay
   * or report. A backend, whose writes cannot tear, lacks this.
   */
  repair?(state: State): Promise<void>;
  /** Clears what a dead process left of the lock with this ID. */
  forceUnlock(id: string): Promise<void>;
}
