import { expect, test } from 'vitest';
import { runPeer } from '../../../../test/lab/programs.ts';
import { folderWith } from './folders.ts';
import { mistakes } from './mistakes.ts';

test.each(mistakes)('OpenTofu also refuses: %s', async (_, files) => {
  const cwd = folderWith(files);
  // `get` loads every module and needs no provider. The version and module inputs are checked only later.
  const loaded = await runPeer('tofu', ['get', '-no-color'], { cwd });
  const { status, stderr } = loaded.status === 0 ? await runPeer('tofu', ['validate', '-no-color'], { cwd }) : loaded;
  expect(status).toBe(1);
  expect(stderr).not.toMatch(/Missing required provider\n|Module not installed/);
});
