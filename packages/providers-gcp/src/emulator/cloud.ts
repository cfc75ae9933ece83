import type { IncomingHttpHeaders } from 'node:http';
import type { Api } from '../discovery/index.ts';
import type { ControlPlane } from './container/control-plane.ts';
import { digitsOf } from './fields.ts';
import type { Fields } from './fields.ts';
import type { Operations } from './operations.ts';
import type { Route } from './routes.ts';
import type { Store } from './store.ts';
import type { Tokens } from './tokens.ts';

/** What all the APIs of one emulator share. */
export interface Cloud {
  readonly store: Store;
  readonly operations: Operations;
  readonly tokens: Tokens;
  readonly now: () => number;
  readonly pageSize: number;
  readonly externalRange: string;
  /** Compute's model, which the other APIs need to make and check its objects. */
  readonly compute: Api;
  /** Set before any call of GKE. */
  controlPlane?: ControlPlane;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  /** Sent in place of JSON. */
  bytes?: Buffer;
}

/** One request, checked against the API's model. */
export interface Call extends Route {
  readonly cloud: Cloud;
  readonly api: Api;
  /** Such as `compute.firewalls.insert`. */
  readonly id: string;
  readonly verb: string;
  readonly query: ReadonlyMap<string, string>;
  readonly body: Fields;
  readonly headers: IncomingHttpHeaders;
  readonly media?: { readonly bytes: Buffer; readonly type?: string };
  readonly reply: Reply;
}

/** Gives the answer's body, or nothing for an empty one. Whatever it changed is undone if it throws. */
export type Handler = (call: Call) => Fields | void;

/** An API: the handler for each method that it implements. */
export type Service = (call: Call) => Handler | undefined;

/** Looks a method up by the last two steps of its name, such as `clusters.create`. */
export function serviceOf(handlers: Readonly<Record<string, Handler>>): Service {
  return ({ name }) => handlers[name.split('.').slice(-2).join('.')];
}

export function timestamp({ now }: Cloud): string {
  return new Date(now()).toISOString();
}

/** Rises with each call, across restarts too. */
export function nextSerial({ store }: Cloud): number {
  const serial = (store.find<{ serial: number }>('#serial')?.serial ?? 0) + 1;
  store.put('#serial', { serial });
  return serial;
}

export function operationName(cloud: Cloud): string {
  return `operation-${cloud.now()}-${nextSerial(cloud).toString(16).padStart(8, '0')}`;
}

/** Any project exists. Once its number has been given out, the number names it too. */
export function projectNumber({ store }: Cloud, project: string): string {
  if (/^\d+$/.test(project)) return project;
  const number = digitsOf(project, 12);
  if (!store.has(`#numbers/${number}`)) store.put(`#numbers/${number}`, { project });
  return number;
}

export function projectId({ store }: Cloud, idOrNumber: string): string {
  return store.find<{ project: string }>(`#numbers/${idOrNumber}`)?.project ?? idOrNumber;
}

/** Starts an operation of the style with `done` and `response`, which `operations.get` finds under `parent`. */
export function longRunning(call: Call, parent: string, target: string, work: () => Fields, ms?: number): Fields {
  const name = `${parent}operations/${operationName(call.cloud)}`;
  const fields = { name, metadata: { target: target.slice(target.indexOf('/') + 1), verb: call.verb } };
  const spec = { style: 'longrunning', key: `#${call.api.name}/${name}`, target, fields, ms } as const;
  return call.cloud.operations.start(call, spec, work);
}

export const getOperation: Handler = ({ cloud, api, path }) => cloud.operations.get(`#${api.name}/${path}`);
