import type { Environment } from '@clusterkit/graph/provider';
import type { GoogleClient } from '../client/client.ts';
import type { Operation } from '../client/operation.ts';
import type { ApiObject, Limits } from '../client/request.ts';

/** One resource of a deployment. While planning, `properties` may hold `UNKNOWN`. */
export interface Spec {
  readonly name: string;
  readonly type: string;
  readonly project: string;
  readonly properties: ApiObject;
  /** When an action runs. Undefined for all but actions. */
  readonly runsOn?: readonly string[];
  /** The properties of the type provider that `type` names. */
  readonly typeProvider?: ApiObject;
}

export interface Connection {
  readonly client: GoogleClient;
  readonly env: Environment;
  /** Nothing may leave this machine. */
  readonly emulated: boolean;
  readonly limits: Limits;
}

export interface Found {
  readonly id: string;
  /** The object as its API describes it. */
  readonly live: ApiObject;
}

/** One request of an update. It gets the object as it is just then, with its fingerprints. */
export type Step = (current: Found) => Promise<unknown>;

export interface UpdatePlan {
  readonly steps: Step[];
  /** The dotted names of changed properties that no method can change. */
  readonly stuck: string[];
}

/** The IAM policies of a collection's objects. */
export interface Policies {
  /** Those of `grants` that the policy has. */
  held(id: string, grants: readonly Grant[]): Promise<Grant[]>;
  edit(id: string, add: readonly Grant[], remove: readonly Grant[]): Promise<unknown>;
}

export interface Grant {
  readonly role: string;
  readonly member: string;
  readonly condition?: unknown;
}

/** Works on the object of one `Spec`. */
export interface Driver {
  /** There is nothing outside the state to find. */
  readonly unobservable?: boolean;
  /** Creating what is already there does no harm. An update creates the new one, and then removes the old. */
  readonly idempotent?: boolean;
  /** Equal for two resources that give the same access, however they spell it. */
  readonly grant?: string;
  readonly policies?: Policies;
  /** Sentences about properties that are not sent. */
  warnings?(): string[];
  /** The id that the object has or will have. Undefined when the server picks it, or it is not known yet. */
  locate(): string | undefined;
  /** Undefined when there is no such object. */
  fetch(id: string, last?: ApiObject): Promise<ApiObject | undefined>;
  create(onOperation: (operation: Operation) => Promise<void>): Promise<Found>;
  /** Without this, the properties are never compared with the object. */
  readonly comparison?: {
    /** The properties that the API gives back. */
    wanted(): ApiObject;
    /** The object in the form of its properties. */
    found(live: ApiObject): ApiObject;
  };
  planUpdate(from: ApiObject, to: ApiObject): UpdatePlan;
  remove(current: Found): Promise<unknown>;
}
