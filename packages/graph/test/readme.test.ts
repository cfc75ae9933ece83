import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundleExample } from '../../../test/example.ts';

test('the example in the README runs', async () => {
  const outfile = await bundleExample(join(import.meta.dirname, '../README.md'));
  const printed = execFileSync(process.execPath, [outfile], { encoding: 'utf8' });
  expect(printed).toBe('create random_pet.node[0]\ncreate random_pet.node[1]\n2 added\n');
});
