import type { Value } from '@clusterkit/hcl';
import type { ProviderContext } from './provider.ts';

export interface StateLocation {
  readonly backend: string;
  readonly config: Value;
  readonly workspace: string;
  /** The address of the data source that asks, which decides how the state is decrypted. */
  readonly reader: string;
}

/** The root outputs of another configuration's state, or undefined if it has none stored. Takes no lock. */
export async function readStoredOutputs(
  location: StateLocation,
  context: ProviderContext,
): Promise<Map<string, Value> | undefined> {
  const state = await (await import('../backend/other-state.ts')).readOtherState(location, context);
  return state && new Map(Array.from(state.outputs, ([name, { value }]) => [name, value]));
}
