import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { decodeText } from '@clusterkit/hcl/internal';
import {
  mergeKubeconfig,
  parseKubeconfig,
  stringifyKubeconfig,
  type Kubeconfig,
} from '@clusterkit/providers-core/kubernetes';
import { decodePem } from '@clusterkit/providers-core/x509';
import { readBounded } from '@clusterkit/hcl/internal/node';

function identityOf(config: Kubeconfig, name: string): { readonly server: unknown; readonly authorities: string[] } {
  const cluster = config.clusters.find((entry) => entry.name === name)?.['cluster'] as
    | Record<string, unknown>
    | undefined;
  const data = cluster?.['certificate-authority-data'];
  const blocks = typeof data === 'string' ? decodePem(Buffer.from(data, 'base64').toString()) : [];
  return { server: cluster?.['server'], authorities: blocks.map(({ bytes }) => bytes.toString('base64')) };
}

/** The first name that is free, or that is this cluster's from an earlier merge. */
function nameFor(existing: Kubeconfig, added: Kubeconfig, wanted: string): string {
  const ours = identityOf(added, wanted);
  // Several clusters may share a root, so that counts only at the same address.
  const isOurs = (name: string): boolean => {
    const { server, authorities } = identityOf(existing, name);
    const telling = server === ours.server ? authorities : authorities.slice(0, 1);
    return telling.some((authority) => ours.authorities.includes(authority));
  };
  const taken = new Set([...existing.clusters, ...existing.users, ...existing.contexts].map(({ name }) => name));
  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}-${number}`;
    if (!taken.has(name) || isOurs(name)) return name;
  }
}

/** Adds a cluster's kubeconfig to a file, and replaces no other cluster's entries. Gives the name of the context. */
export async function mergeIntoKubeconfig(file: string, kubeconfig: string): Promise<string> {
  const present = existsSync(file);
  const path = present ? await realpath(file) : file;
  const existing = await parseKubeconfig(present ? decodeText(file, readBounded(path)) : '', file);
  const added = await parseKubeconfig(kubeconfig);
  const name = nameFor(existing, added, added.clusters[0]!.name);
  const context = existing.contexts.find((entry) => entry.name === name)?.['context'] as object | undefined;
  const merged = mergeKubeconfig(existing, {
    clusters: [{ ...added.clusters[0], name }],
    users: [{ ...added.users[0], name }],
    contexts: [{ name, context: { ...context, cluster: name, user: name } }],
    'current-context': name,
  });
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, await stringifyKubeconfig(merged), { mode: 0o600, flag: 'wx' });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  return name;
}
