import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { project } from './cli.ts';

/** Makes a script of the first TypeScript example in a page, and gives its path. */
export async function bundleExample(page: string): Promise<string> {
  const [, contents] = /```ts\n(.*?)```/s.exec(readFileSync(page, 'utf8'))!;
  const outfile = join(project(), 'example.mjs');
  await build({
    stdin: { contents, loader: 'ts', resolveDir: dirname(page) },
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
