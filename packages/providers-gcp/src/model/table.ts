// How a resource type is described. Names, types and what is required come from the real provider's schema.
import type { Service } from '../client/endpoints.ts';
import type { ApiObject, ApiRequest, Query } from '../client/request.ts';
import type { Settings } from '../settings.ts';
import type { Attributes } from './data.ts';
import type { Work } from './work.ts';

export interface Scope {
  readonly settings: Settings;
  /** The whole object: as wanted while sending, and as last known while reading. */
  readonly attributes: Attributes;
}

/** An attribute or a block that is implemented. Any that a table leaves out is refused when set. */
export interface Field {
  /** Its dotted path in the API's object; by default its name in camel case. '' puts a block's fields in its parent. */
  readonly at?: string;
  /** `state` never reaches the API, `send` is never read back, and `read` is never sent. */
  readonly only?: 'state' | 'send' | 'read';
  /** A value, or a function of the provider's major version. */
  readonly default?: string | number | boolean | ((major: number) => unknown);
  readonly choices?: readonly string[];
  /** Must be a range of addresses in CIDR form. */
  readonly cidr?: boolean;
  /** Sent even when it is false or empty. */
  readonly always?: boolean;
  /** Sent in place of what is unset or empty. */
  readonly absent?: unknown;
  /** Keeps its last value when the API leaves it out. */
  readonly sticky?: boolean;
  /** A block that stays as the API has it while the configuration does not write it. */
  readonly computed?: boolean;
  readonly fields?: Fields;
  /** These two convert a value, or each item of a list or set. For a block they see the API's form. */
  send?(value: never, scope: Scope, siblings: Attributes): unknown;
  take?(json: never, scope: Scope, prior: unknown): unknown;
  /** Spellings with the same key are one value. */
  key?(text: string): string;
  /** Whether a stored value will do for a configured one that differs. Either may be null. */
  same?(stored: never, configured: never, scope: Scope): boolean;
  /** Without this, a change replaces the object unless one of the table's updates covers it. */
  replace?(stored: never, planned: never, prior: Attributes, siblings: Attributes): boolean;
}

export type Fields = Readonly<Record<string, Field>>;

/** What is wrong with a configuration, as a sentence, and the argument to blame. */
export type Fault = readonly [argument: string, fault: string];

/** One request that changes an object in place. */
export interface Update {
  /** Dotted names without indices. It runs when one of them, or anything inside, differs. */
  readonly fields: readonly string[];
  /** It also runs after a create that did not give these fields their values. */
  readonly afterCreate?: boolean;
  /** PATCH by default, or POST when there is a `verb`. */
  readonly method?: ApiRequest['method'];
  /** What follows the object's path, such as `/setLabels`. */
  readonly verb?: string;
  /** The member of the body that must hold the present value of this path in the object. */
  readonly fingerprint?: readonly [member: string, path: string];
  query?(work: Work): Query;
  /** By default the API's form of `fields`. `whole` is that of all fields. */
  body?(whole: ApiObject, work: Work): ApiObject | undefined;
  /** For what takes more than one request. */
  run?(work: Work, whole: ApiObject): Promise<unknown>;
}

export interface Table {
  readonly service: Service;
  /** With `{attribute}` for one escaped segment. `{+attribute}` may hold slashes. */
  readonly path: string;
  /** `path` by default. */
  readonly id?: string | ((attributes: Attributes) => string);
  readonly fields: Fields;
  readonly updates?: readonly Update[];
  /** Fields that Google's provider changes in place and this one cannot. A change is refused, not made by replacing. */
  readonly unimplementedUpdates?: readonly string[];
  /** The timeout where the configuration sets none. 20 by default. */
  readonly minutes?: number;
  /** The argument that `effective_labels` or `effective_annotations` follows. */
  readonly labels?: 'labels' | 'resource_labels' | 'annotations';
  /** Google's provider leaves its attribution label off some types. */
  readonly unattributed?: boolean;
  /** The longest `name_prefix` that gets the long suffix. */
  readonly longestPrefix?: number;
  /** What is not configured comes from a template, so nothing has a default. */
  readonly inherits?: boolean;
  /** Changes to objects that fill this template alike run one at a time. */
  readonly queue?: string;
  /** Creating what already exists succeeds. */
  readonly idempotent?: boolean;
  /** Unknowns may be anywhere. */
  check?(config: Attributes, settings: Settings): Iterable<Fault>;
  /** Values to lay over the plan. */
  plan?(scope: Scope, prior: Attributes | undefined, config: Attributes): Attributes | Promise<Attributes>;
  /** The project or location that another argument of a new object implies. */
  locate?(config: Attributes): Attributes;
  /** The template that an import id fits. `path` by default. */
  readonly importPath?: string;
  /** For ids of another kind, with the form that they have, and what else must be looked up about them. */
  parseId?(id: string): Attributes | undefined;
  readonly importForm?: string;
  imported?(work: Work): Promise<Attributes>;
  /** The create request, where it is not a POST of `body` to the parent of `path`. */
  creation?(body: ApiObject, work: Work): Partial<ApiRequest> | Promise<Partial<ApiRequest>>;
  /** Replaces the create request altogether. */
  insert?(body: ApiObject, work: Work): Promise<unknown>;
  /** A last step of a create. Tells whether it changed the object. */
  created?(work: Work): Promise<boolean>;
  /** Whether that step is still to be done, on an object whose create was cut short. It is then replaced. */
  isUnfinished?(work: Work): Promise<boolean>;
  /** Replaces the GET of `path`. Undefined means that the object is gone. */
  fetch?(work: Work): Promise<ApiObject | undefined>;
  /** Whether a new object can be used. */
  phase?(json: ApiObject, work: Work): 'pending' | 'ready' | 'failed';
  /** Replaces the DELETE of `path`. */
  remove?(work: Work): Promise<unknown>;
}

export type Tables = Readonly<Record<string, Table>>;

export interface DataSource {
  readonly service: Service;
  /** Arguments of the real schema that are not implemented. */
  readonly refused?: readonly string[];
  /** As in `ResourceSchema`. */
  readonly perishable?: boolean;
  read(work: Work): Promise<Attributes>;
}

export const stateOnly: Field = { only: 'state' };

/** Fields that are all described alike, from names with spaces between them. */
export function named(names: string, field: Field = {}): Fields {
  return Object.fromEntries(names.split(' ').map((name) => [name, field]));
}
