import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { examplesIn } from '../scripts/examples.mjs';
import { project } from './cli.ts';

/** Makes a script of a TypeScript example in a page, by default the first, and gives its path. */
export async function bundleExample(page: string, index: number = 0): Promise<string> {
  const outfile = join(project(), 'example.mjs');
  await build({
    stdin: { contents: examplesIn(page)[index].code, loader: 'ts', resolveDir: dirname(page) },
    bundle: true,
    format: 'esm',
    platform: 'node',
    conditions: ['@clusterkit/source'],
    external: ['*.node', 'cpu-features'],
    banner: { js: `const require = (await import('node:module')).createRequire(import.meta.url);` },
    outfile,
  });
  return outfile;
}
