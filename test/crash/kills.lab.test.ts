import { test } from 'vitest';
import { killCount, killRepeatedly } from './kills.ts';
import { convergeFiles, deploymentCloud, localFiles, terraformCloud } from './scenes.ts';

const slow = { operationMs: 30 };

test.each([
  ['local files', localFiles, true],
  ['Converge', convergeFiles, false],
  ['Terraform on the emulator', () => terraformCloud(slow), true],
  ['Deployment Manager', () => deploymentCloud(slow), true],
])('kill -9 leaves no orphan and no unreadable state: %s', async (name, open, destroys) => {
  await killRepeatedly(name, await open(), killCount(2), 300, destroys);
});
