import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

/** Runs a module's text, which may import this repository's TypeScript by paths from its root, and gives its exports. */
export async function loadSources(contents, scratch) {
  // The lab finds its programs and fixtures from where its files are.
  const keepPlaces = (bundler) =>
    bundler.onLoad({ filter: /test\/lab\/.*\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))),
      loader: 'ts',
    }));
  const outfile = join(scratch, 'sources.cjs');
  await build({
    stdin: { contents, resolveDir: join(import.meta.dirname, '..') },
    outfile,
    bundle: true,
    platform: 'node',
    conditions: ['@clusterkit/source'],
    external: ['cpu-features', '*.node'],
    logLevel: 'error',
    plugins: [{ name: 'keep-places', setup: keepPlaces }],
  });
  return createRequire(import.meta.url)(outfile);
}
