// Reads the record that helm keeps of a release straight from the cluster, so that a plan needs no helm program.
import { gunzipSync } from 'node:zlib';
import { parseJson, type Json } from '@clusterkit/hcl/internal';
import { apiPath } from '../kubernetes/client.ts';
import { textField } from '../kubernetes/data.ts';
import { valueAtPath } from './assignment.ts';
import type { Metadata } from './schema.ts';
import type { Helm } from './session.ts';

export interface ReleaseRecord {
  readonly status: string;
  readonly values: Json;
  readonly metadata: Omit<Metadata, 'values'>;
}

interface Holder {
  readonly metadata: { readonly labels: { readonly version?: string } };
  readonly data?: { readonly release?: string };
}

const LARGEST_RECORD_BYTES = 256 * 1024 * 1024;

/** The latest revision, whatever its status. */
export async function findRelease(
  helm: Helm,
  { name, namespace }: { readonly name: string; readonly namespace: string },
  signal: AbortSignal,
): Promise<ReleaseRecord | undefined> {
  const { api } = await helm.cluster.open();
  const path = apiPath`/api/v1/namespaces/${namespace}/${helm.storage}`;
  const list = (selector: string): Promise<Holder[]> =>
    api.list(path, { query: { labelSelector: `owner=helm,name=${name}${selector}` }, signal });
  // A long history is nearly all superseded, and each revision holds the whole chart.
  const current = await list(',status!=superseded');
  const revision = (holder: Holder): number => Number(holder.metadata.labels.version);
  const [latest] = (current.length > 0 ? current : await list('')).sort((a, b) => revision(b) - revision(a));
  if (!latest) return undefined;
  const stored = latest.data?.release ?? '';
  const packed = Buffer.from(helm.storage === 'secrets' ? atob(stored) : stored, 'base64');
  const record = parseJson(gunzipSync(packed, { maxOutputLength: LARGEST_RECORD_BYTES }).toString());
  const [info, chart] = [valueAtPath(record, ['info']), valueAtPath(record, ['chart', 'metadata'])];
  const seconds = (field: string): number => Math.floor(Date.parse(textField(info, field) ?? '') / 1000) || 0;
  return {
    status: textField(info, 'status') ?? 'unknown',
    values: valueAtPath(record, ['config']) ?? {},
    metadata: {
      name,
      namespace,
      revision: revision(latest),
      chart: textField(chart, 'name') ?? '',
      version: textField(chart, 'version') ?? '',
      app_version: textField(chart, 'appVersion') ?? '',
      notes: textField(info, 'notes') ?? '',
      first_deployed: seconds('first_deployed'),
      last_deployed: seconds('last_deployed'),
    },
  };
}
