import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, runInProcess } from '../../../../test/cli.ts';
import { peerOutput, runPeer } from '../../../../test/lab/programs.ts';
import { outcomeOf, suites } from './suites.ts';

test.each(Object.entries(suites))('tofu test agrees: %s', async (_name, { files, args = [], env, runs, code, log }) => {
  const [cwd, ours] = [project(files), project(files)];
  await peerOutput('tofu', ['init', ...args.filter((arg) => arg.startsWith('-test-directory'))], { cwd });
  const theirs = await runPeer('tofu', ['test', '-json', ...args], { cwd, env });
  const result = await runInProcess(['test', '-json', ...args], { cwd: ours, env });
  expect(outcomeOf(theirs.stdout).runs, theirs.stdout).toEqual(runs);
  expect(outcomeOf(result.stdout), result.stdout).toEqual(outcomeOf(theirs.stdout));
  expect([theirs.status, result.code]).toEqual([code, code]);
  const order = join(cwd, 'order.log');
  expect(existsSync(order) ? readFileSync(order, 'utf8') : undefined).toBe(log);
});
