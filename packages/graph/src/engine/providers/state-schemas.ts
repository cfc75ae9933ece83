import { isDiagnosticsError } from '@clusterkit/hcl';
import { schemaKey } from '../../plan/plan.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import type { State } from '../../state/state.ts';
import { parseProviderAddress } from '../../provider-address.ts';
import { ProviderPool, type PoolOptions } from './pool.ts';

/** The schema of each type in a state, by `schemaKey`. */
export async function stateSchemas(state: State, options: PoolOptions): Promise<Map<string, ResourceSchema>> {
  const pool = new ProviderPool(options);
  pool.state = state;
  try {
    return await schemasOf(state, pool, new Map(), 'require-all');
  } finally {
    await pool.close();
  }
}

/** A targeted plan must work even though some other object's provider is not available. */
export async function schemasOf(
  { objects }: State,
  pool: ProviderPool,
  known: ReadonlyMap<string, ResourceSchema>,
  policy: 'require-all' | 'skip-missing',
): Promise<Map<string, ResourceSchema>> {
  const schemas = new Map(known);
  const tried = new Set(known.keys());
  for (const { address, provider } of objects.values()) {
    const key = schemaKey(address);
    if (tried.has(key)) continue;
    tried.add(key);
    try {
      schemas.set(key, await pool.schema(parseProviderAddress(provider)?.source ?? provider, address));
    } catch (error) {
      if (policy === 'require-all' || !isDiagnosticsError(error)) throw error;
    }
  }
  return schemas;
}
