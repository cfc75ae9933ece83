import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundleExample } from '../../../test/example.ts';

test('the example in the README runs, and refuses two servers before it reaches a host', async () => {
  const example = await bundleExample(join(import.meta.dirname, '../README.md'));
  const printed = execFileSync(process.execPath, [example, '127.0.0.1', '127.0.0.2'], { encoding: 'utf8' });
  expect(printed).toBe('Even number of servers\n');
});
