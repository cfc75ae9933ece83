import type { Api } from './model.ts';

const TABLES = {
  'cloudbilling.v1': () => import('./generated/cloudbilling.v1.table.ts'),
  'cloudresourcemanager.v1': () => import('./generated/cloudresourcemanager.v1.table.ts'),
  'compute.v1': () => import('./generated/compute.v1.table.ts'),
  'container.v1': () => import('./generated/container.v1.table.ts'),
  'container.v1beta1': () => import('./generated/container.v1beta1.table.ts'),
  'gkemulticloud.v1': () => import('./generated/gkemulticloud.v1.table.ts'),
  'iam.v1': () => import('./generated/iam.v1.table.ts'),
  'iamcredentials.v1': () => import('./generated/iamcredentials.v1.table.ts'),
  'oslogin.v1': () => import('./generated/oslogin.v1.table.ts'),
  'servicenetworking.v1': () => import('./generated/servicenetworking.v1.table.ts'),
  'serviceusage.v1': () => import('./generated/serviceusage.v1.table.ts'),
  'storage.v1': () => import('./generated/storage.v1.table.ts'),
};

/** An API that we ship a table for: its name and version. */
export type ApiId = keyof typeof TABLES;

export function isShippedApi(id: string): id is ApiId {
  return Object.hasOwn(TABLES, id);
}

/** Parses the table on every call, so keep the result. */
export async function loadApi(id: ApiId): Promise<Api> {
  const { table } = await TABLES[id]();
  return JSON.parse(table) as Api;
}
