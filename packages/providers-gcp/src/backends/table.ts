import type { BackendClient, ConfigurableTable, KeySource } from '@clusterkit/graph/internal/provider';

/** Each loads when a configuration first uses it. */
export const googleBackends: ConfigurableTable<BackendClient> = new Map([
  ['gcs', async () => (await import('./gcs.ts')).backend],
]);

export const googleKeyProviders: ConfigurableTable<KeySource> = new Map([
  ['gcp_kms', async () => (await import('./kms.ts')).keyProvider],
]);
