// Resources that are calls, and not objects.
import { textAt, type ApiObject } from '../client/request.ts';
import { expandPath, methodOf, pathParameters } from '../discovery/index.ts';
import { escapePath, escapeSegment } from '../model/place.ts';
import { holdsUnknown, without } from '../model/data.ts';
import { VERSION_PREFIX } from './catalogue.ts';
import { conform, fieldNames, queryFrom, queryNames, type Collection } from './collection.ts';
import { changedNames, member, objectOr } from './comparison.ts';
import type { Driver, Found, Spec } from './driver.ts';

export const RUNTIME_POLICIES: readonly string[] = ['CREATE', 'UPDATE_ON_CHANGE', 'UPDATE_ALWAYS', 'DELETE'];

/** `collection.name` is the id of the method. The provider runs it again by way of `create`. */
export function action(collection: Collection, { properties, project, type, name, runsOn = [] }: Spec): Driver {
  const { api } = collection;
  const method = methodOf(api, collection.name)!;
  const given = { project, projectId: project, ...properties };
  const inPath = pathParameters(method.path);
  const missing = inPath.find((parameter) => !member(given, parameter));
  if (missing) throw new Error(`The action ${type} needs the property ${missing}.`);
  const fields = fieldNames(api, method.request);
  const parameters = [...inPath, ...queryNames(method)].filter((each) => !fields.includes(each));
  const bodyOf = (onUnknown?: (sentence: string) => void): ApiObject =>
    objectOr(
      conform(api, method.request ?? { type: 'object', fields: {} }, without(properties, parameters), onUnknown),
    );
  const run = (): Promise<ApiObject> => {
    for (const parameter of inPath) escapePath(textAt(given, parameter));
    const path = expandPath(method.path.replace(VERSION_PREFIX, ''), (parameter) => textAt(given, parameter));
    const parts = { query: queryFrom(queryNames(method), given), body: method.request ? bodyOf() : undefined };
    return collection.connection.client.mutate(collection.at(path, method.http, parts));
  };
  return {
    unobservable: true,
    warnings() {
      const sentences: string[] = [];
      bodyOf((sentence) => sentences.push(sentence));
      return sentences;
    },
    locate: () => name,
    fetch: async (_, last) => last ?? {},
    create: async () => ({ id: name, live: runsOn.some((policy) => policy !== 'DELETE') ? await run() : {} }),
    planUpdate: () => ({ steps: [], stuck: [] }),
    remove: async () => runsOn.includes('DELETE') && run(),
  };
}

/** `deploymentmanager.v2.virtual.enableService`, on Service Usage. */
export function enabledService(services: Collection, { properties, project }: Spec): Driver {
  const service = textAt(properties, 'serviceName');
  if (!member(properties, 'serviceName')) throw new Error('An enableService needs the property serviceName.');
  const consumer = textAt(properties, 'consumerId').replace(/^project:/, '') || project;
  const host = service.includes('.') ? service : `${service}.googleapis.com`;
  const id = `projects/${escapeSegment(consumer)}/services/${escapeSegment(host)}`;
  const { client } = services.connection;
  const turn = (verb: string): Promise<ApiObject> => client.mutate(services.at(`${id}:${verb}`, 'POST', { body: {} }));
  return {
    idempotent: true,
    locate: () => (holdsUnknown(properties) ? undefined : id),
    async fetch() {
      const live = await client.find(services.at(id));
      return live?.['state'] === 'ENABLED' ? properties : undefined;
    },
    create: (): Promise<Found> => turn('enable').then(() => ({ id, live: properties })),
    planUpdate: (from, to) => ({ steps: [], stuck: changedNames(from, to) }),
    remove: () => turn('disable'),
  };
}
