// What a front end needs to know before it expands and lowers a deployment.
import { GoogleClient } from '../client/client.ts';
import { textAt } from '../client/request.ts';
import { escapeSegment } from '../model/place.ts';
import type { GoogleOptions } from '../provider.ts';
import type { ProviderContext, StoredAttributes } from '@clusterkit/graph/provider';
import { isTypeProvider } from './drivers.ts';
import { decodeNotes } from './record.ts';

export interface DeploymentFacts {
  /** When it was first applied, in seconds since 1970. */
  readonly since: number | undefined;
  /** The names of its resources, by the ids of their objects. */
  readonly managed: ReadonlyMap<string, string>;
  /** The definitions of its type providers as JSON, by name. */
  readonly typeProviders: ReadonlyMap<string, string>;
}

/** From the objects in a deployment's state. */
export function deploymentFacts(objects: Iterable<Pick<StoredAttributes, 'attributes' | 'private'>>): DeploymentFacts {
  let since: number | undefined;
  const managed = new Map<string, string>();
  const typeProviders = new Map<string, string>();
  for (const { attributes, private: notes } of objects) {
    const [name, id] = [textAt(attributes, 'name'), textAt(attributes, 'id')];
    since ??= decodeNotes(notes).since;
    if (isTypeProvider(textAt(attributes, 'type'))) typeProviders.set(name, textAt(attributes, 'live_json'));
    else managed.set(id, name);
  }
  return { since, managed, typeProviders };
}

export async function projectNumberOf(
  project: string,
  { env, directory }: Pick<ProviderContext, 'env' | 'directory'>,
  { emulator }: GoogleOptions,
  signal?: AbortSignal,
): Promise<string> {
  const client = new GoogleClient({ env: emulator ?? env, directory });
  const path = `projects/${escapeSegment(project)}`;
  return textAt(await client.request({ service: 'resource_manager', path, signal }), 'projectNumber');
}
