import { optional, optionalComputed, required, shape, type Draft, type Inputs } from '@clusterkit/graph/provider';
import { parseDuration } from '@clusterkit/hcl/internal';
import { clientShape } from './credentials.ts';
import type { NodeClient } from './node-client.ts';

const DEFAULT_TIMEOUT = '10m';

export const durationShape = shape.checked(shape.string, (text) =>
  (parseDuration(text) ?? 0n) > 0n ? undefined : 'must be a duration such as "10m"',
);
export const timeoutField = optional(durationShape);

export function millisecondsOf(duration: string): number {
  return Number(parseDuration(duration)! / 1_000_000n);
}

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
  return new NodeClient(
    { node, endpoint: endpoint ?? node, client },
    millisecondsOf(timeout ?? DEFAULT_TIMEOUT),
    signal,
  );
}
