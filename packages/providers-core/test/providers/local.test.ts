import { chmodSync, closeSync, openSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Diagnostics } from '@clusterkit/hcl';
import { localStore } from '@clusterkit/graph';
import { expect, test } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { applied, attempt } from './scene.ts';

const file = (type: string, body: string) => `resource "${type}" "a" {\n filename = "d/f"\n ${body}\n}`;
const modeOf = (...path: string[]) => statSync(join(...path)).mode & 0o777;

test.each([
  ['local_file', 'content = "a"', 0o777, '0777'],
  ['local_file', 'content = sensitive("a")', 0o700, '0777'],
  ['local_file', 'sensitive_content = "a"', 0o700, '0777'],
  ['local_file', 'content = sensitive("a")\nfile_permission = "0644"', 0o644, '0644'],
  ['local_sensitive_file', 'content = "a"', 0o700, '0700'],
])('%s with %j has a mode under the umask', async (type, body, mode, stored) => {
  const { cwd, state } = await applied(file(type, body));
  expect(modeOf(cwd, 'd/f')).toBe(mode & ~process.umask());
  expect(state[`${type}.a`].file_permission).toBe(stored);
});

test('a secret never enters an existing readable file, even through a link', async () => {
  const cwd = project({ 'd/target': 'old' });
  chmodSync(join(cwd, 'd/target'), 0o644);
  symlinkSync('target', join(cwd, 'd/f'));
  const earlier = openSync(join(cwd, 'd/target'), 'r');
  await applied(file('local_sensitive_file', 'content = "secret"'), cwd);
  expect(readFileSync(earlier, 'utf8')).toBe('old');
  closeSync(earlier);
  expect(readFileSync(join(cwd, 'd/target'), 'utf8')).toBe('secret');
  expect(modeOf(cwd, 'd/target') & 0o077).toBe(0);
  expect(readdirSync(join(cwd, 'd'))).toEqual(['f', 'target']);
});

test.each(['edited', null])('a file that became %j is written again', async (content) => {
  const source = file('local_file', 'content = "a"');
  const { cwd } = await applied(source);
  writeFiles(cwd, { 'd/f': content });
  expect((await applied(source, cwd)).text).toContain('1 added');
  expect(readFileSync(join(cwd, 'd/f'), 'utf8')).toBe('a');
});

/** A folder as a kill in the middle of the create leaves it, with this in the file. */
async function cutShort(source: string, content: string) {
  const { cwd } = await applied(source, project({ original: 'whole' }));
  const path = join(cwd, 'terraform.tfstate');
  const [planned] = (await localStore(path).load(new Diagnostics())).objects.values();
  writeFiles(cwd, { 'terraform.tfstate': null, 'd/f': content });
  await localStore(path).append({ kind: 'intent', key: 'local_file.a', action: 'create', planned });
  return cwd;
}

test.each([
  ['', '1 added, 0 changed, 1 destroyed', []],
  ['wh', '1 added, 0 changed, 1 destroyed', []],
  ['whole', '0 added', []],
  ['foreign', '1 added, 0 changed, 0 destroyed', ['f']],
])('a file that a kill left as %j is finished, or removed if it is ours', async (content, summary, left) => {
  const source = file('local_file', 'content = "whole"');
  const { cwd, text } = await applied(source, await cutShort(source, content));
  expect([text, readFileSync(join(cwd, 'd/f'), 'utf8')]).toEqual([expect.stringContaining(summary), 'whole']);
  const dropped = await applied('', await cutShort(source, content));
  expect(readdirSync(join(dropped.cwd, 'd'))).toEqual(left);
});

test('a torn file that is replaced under create_before_destroy ends whole', async () => {
  const source = file('local_file', 'content = "whole"\nlifecycle { create_before_destroy = true }');
  const { cwd } = await applied(source, await cutShort(source, 'wh'));
  expect(readFileSync(join(cwd, 'd/f'), 'utf8')).toBe('whole');
});

test('a torn copy is removed even once its source is gone', async () => {
  const cwd = await cutShort(file('local_file', 'source = "original"'), 'wh');
  writeFiles(cwd, { original: null });
  await applied('', cwd);
  expect(readdirSync(join(cwd, 'd'))).toEqual([]);
});

test('a command gets the environment and its folder, and arguments stay text', async () => {
  const { state } = await applied(
    `data "local_command" "a" {
      command           = "sh"
      arguments         = ["-c", "echo \\"$0 $GIVEN\\" *", "$(id); a"]
      working_directory = "d"
    }`,
    project({ 'd/f': '' }),
    { GIVEN: 'given' },
  );
  expect(state['data.local_command.a']).toMatchObject({ stdout: '$(id); a given f\n', stderr: null, exit_code: 0 });
});

test.each([
  ['data', true],
  ['ephemeral', false],
])('a failed %s command shows its errors: %s', async (mode, shown) => {
  const { text } = await attempt(`${mode} "local_command" "a" {
    command   = "sh"
    arguments = ["-c", "echo $((6 * 7))things >&2; exit 3"]
  }`);
  expect(text).toContain('exited with status 3');
  expect(text.includes('42things')).toBe(shown);
});
