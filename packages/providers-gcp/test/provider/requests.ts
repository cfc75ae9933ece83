// Brings the requests of two providers to a form in which they can be compared.
import type { Emulator } from './scene.ts';

/** Members whose values come from the emulator, or from chance. */
const incidental = /^(?:etag|resourceVersion|.*[fF]ingerprint|requestId|alt|prettyPrint)$/;

/** The APIs read a number and its text alike, ignore what is null or empty, and keep no order in most lists. */
function normal(value: any, name = ''): unknown {
  if (incidental.test(name) || value === null || value === '') return undefined;
  if (name === 'updateMask') return String(value).split(',').sort().join();
  if (typeof value !== 'object')
    return String(value)
      .replace(/^https?:.*\/compute\/v1\//, '')
      .replace(/node-\w{26}/, 'node-');
  if (Array.isArray(value)) {
    const items = value.map((item) => normal(item)).filter((item) => item !== undefined);
    return items.length > 0 ? items.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b))) : undefined;
  }
  const members = Object.entries(value).flatMap(([key, member]) =>
    normal(member, key) === undefined ? [] : [[key.replace('admin_users', 'adminUsers'), normal(member, key)]],
  );
  return members.length > 0 ? Object.fromEntries(members.sort(([a], [b]) => (a! < b! ? -1 : 1))) : undefined;
}

/**
 * The requests that changed something, by method, the last name in the path and the name of what they created. Those
 * under one key are compared in order, so resources that share a key need a dependency in the fixtures.
 */
export function changesSince(emulator: Emulator, mark: number) {
  const changes: Record<string, unknown[]> = {};
  for (const { id, method, path, query, body, status } of emulator.requests.slice(mark) as any[]) {
    if (method === 'GET' || status >= 400 || /getIamPolicy|\.list[A-Z]/.test(id)) continue;
    const name = body?.name ?? body?.cluster?.name ?? body?.nodePool?.name ?? query?.name;
    const created = /insert|create/.test(id) ? (name ?? '') : '';
    // Requests for different objects come in any order, so each object has a key of its own.
    const target = path.split('/').filter((segment: string) => segment && !id.endsWith(`.${segment}`));
    const key = normal(`${id} ${target.at(-1)} ${created}`) as string;
    (changes[key] ??= []).push(normal({ query, body }) ?? {});
  }
  return changes;
}

/** One line for each place where the two differ. */
export function differences(real: any, own: any, path = ''): string[] {
  if (typeof real !== 'object' || typeof own !== 'object') {
    return real === own ? [] : [`${path}: ${JSON.stringify(real)} | ${JSON.stringify(own)}`];
  }
  return [...new Set([...Object.keys(real), ...Object.keys(own)])]
    .sort()
    .flatMap((key) => differences(real[key], own[key], path ? `${path}.${key}` : key));
}
