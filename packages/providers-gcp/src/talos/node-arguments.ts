import { optionalComputed, required, shape, type Draft, type Inputs } from '@clusterkit/graph/provider';
import { milliseconds } from '@clusterkit/providers-core/internal';
import { clientShape } from './credentials.ts';
import type { NodeClient } from './node-client.ts';

const DEFAULT_TIMEOUT = '10m';

/** What every type that talks to a node takes. */
export const nodeFields = {
  node: required(shape.string),
  endpoint: optionalComputed(shape.string),
  client_configuration: required(clientShape),
};

export function planEndpoint(draft: Pick<Draft<typeof nodeFields>, 'configured' | 'set' | 'get'>): void {
  if (draft.configured('endpoint').kind === 'null') draft.set('endpoint', draft.get('node'));
}

export async function openNode(
  { node, endpoint, client_configuration: client }: Inputs<typeof nodeFields>,
  timeout: string | null | undefined,
  signal: AbortSignal,
): Promise<NodeClient> {
  const { NodeClient } = await import('./node-client.ts');
  return new NodeClient({ node, endpoint: endpoint ?? node, client }, milliseconds(timeout ?? DEFAULT_TIMEOUT), signal);
}
