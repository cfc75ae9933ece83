import { randomUUID } from 'node:crypto';
import { parseWithFiles, stringifyWithFiles, type Credentials } from '../credentials/credentials.ts';
import type { Place } from '../host/layout.ts';

/** What must be remembered from one run to the next. It holds secrets. */
export interface ClusterRecord {
  /** Marks the hosts of this cluster. */
  readonly id: string;
  /** Of `kube-system`. Once it is set, no server founds a cluster again. */
  readonly uid?: string;
  readonly version?: string;
  readonly credentials?: Credentials;
  /** Every host that may hold a node. */
  readonly places: readonly Place[];
}

export function newRecord(): ClusterRecord {
  return { id: randomUUID(), places: [] };
}

export function stringifyRecord(record: ClusterRecord): string {
  return stringifyWithFiles(record);
}

export function parseRecord(text: string): ClusterRecord {
  return parseWithFiles(text);
}
