import type { Diagnostic } from '@clusterkit/hcl';
import type { InstanceAddress } from '../address.ts';
import type { Part } from '../provider/provider.ts';

type Operation = 'refresh' | 'import' | 'read' | 'open' | 'close' | 'create' | 'update' | 'delete' | 'forget';

export interface OperationEvent {
  readonly type: 'operation';
  /** A change is `complete` only once its result is durable. */
  readonly status: 'started' | 'complete' | 'failed';
  readonly operation: Operation;
  readonly address: InstanceAddress;
  readonly deposed?: string;
  /** The object's `id`, when that is known and not sensitive. */
  readonly id?: string;
  readonly elapsedMs: number;
}

export interface ProvisionerEvent {
  readonly type: 'provisioner';
  readonly status: 'started' | 'output' | 'complete' | 'failed';
  readonly provisioner: string;
  readonly address: InstanceAddress;
  readonly line?: string;
}

/** What a provider says of a long change that is under way. */
export interface StepEvent {
  readonly type: 'step';
  readonly address: InstanceAddress;
  readonly line: string;
}

/** The present state of a node or a download. These come often, and suit a live display but not a log. */
export interface PartEvent extends Part {
  readonly type: 'part';
  readonly address: InstanceAddress;
}

/** Errors are not events: the call rejects with them. */
export interface WarningEvent {
  readonly type: 'warning';
  readonly diagnostic: Diagnostic;
}

/** No event holds a sensitive value. */
export type EngineEvent = OperationEvent | ProvisionerEvent | StepEvent | PartEvent | WarningEvent;
