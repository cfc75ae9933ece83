import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { project } from '../../../test/cli.ts';

test('the example in the README runs', async () => {
  const [, contents] = /```ts\n(.*?)```/s.exec(readFileSync(join(import.meta.dirname, '../README.md'), 'utf8'))!;
  const outfile = join(project(), 'example.mjs');
  await build({
    stdin: { contents, loader: 'ts', resolveDir: import.meta.dirname },
    bundle: true,
    format: 'esm',
    platform: 'node',
    conditions: ['@clusterkit/source'],
    external: ['*.node', 'cpu-features'],
    banner: { js: `const require = (await import('node:module')).createRequire(import.meta.url);` },
    outfile,
  });
  const printed = execFileSync(process.execPath, [outfile], { encoding: 'utf8' });
  expect(printed).toBe('create random_pet.node[0]\ncreate random_pet.node[1]\n2 added\n');
});
