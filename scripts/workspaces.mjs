import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

export const root = join(import.meta.dirname, '..');

export function workspaces() {
  return readdirSync(join(root, 'packages')).map((name) => {
    const folder = join(root, 'packages', name);
    return { folder, manifest: JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) };
  });
}

/** What users may import, which is all but `internal` and what lies under it. */
export function publicEntries({ folder, manifest: { name, exports = {} } }) {
  return Object.entries(exports)
    .filter(([subpath]) => !subpath.startsWith('./internal'))
    .map(([subpath, { '@clusterkit/source': source }]) => ({
      subpath,
      specifier: posix.join(name, subpath),
      source: join(folder, source),
    }));
}
