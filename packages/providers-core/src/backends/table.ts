import type { BackendClient, ConfigurableTable } from '@clusterkit/graph/internal/provider';

/** State backends by type. Each loads when a configuration first uses it. */
export const coreBackends: ConfigurableTable<BackendClient> = new Map([
  ['http', async () => (await import('./http.ts')).backend],
  ['kubernetes', async () => (await import('./kubernetes.ts')).backend],
  ['s3', async () => (await import('./s3/backend.ts')).backend],
]);
