import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { peerOutput, program } from '../../../../test/lab/programs.ts';
import { serve } from '../../../artifacts/test/fixtures.ts';
import { installModules } from '../../src/sources/index.ts';
import { loadTerraform } from '../../src/terraform/index.ts';
import { folderWith } from '../terraform/folders.ts';
import { calling, moduleNamed, nameOf, startRegistry } from './registry.ts';

const env = { PATH: process.env.PATH };

/** Has the tag v1, and a later commit. */
function repository() {
  const cwd = folderWith({ 'sub/main.tf': moduleNamed('first') });
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = (...args) => execFileSync(program('git'), [...identity, ...args], { cwd, env, encoding: 'utf8' }).trim();
  git('init', '--quiet', '--initial-branch=main');
  git('add', '.');
  git('commit', '--message=First');
  git('tag', 'v1');
  writeFileSync(join(cwd, 'sub/main.tf'), moduleNamed('second'));
  git('commit', '--all', '--message=Second');
  git('update-server-info');
  return { cwd, source: `git::file://${cwd}//sub`, commit: git('rev-parse', 'v1') };
}

test('clones a tag, a commit, a shallow branch and the default branch', async () => {
  const { source, commit } = repository();
  const queries = { tag: '?ref=v1', commit: `?ref=${commit}`, shallow: '?ref=v1&depth=1', head: '' };
  const directory = folderWith(
    Object.entries(queries)
      .map(([name, query]) => calling(name, source + query))
      .join(''),
  );
  const installed = await installModules({ directory, env });
  expect(Object.keys(queries).map((name) => nameOf(installed, name))).toEqual(['first', 'first', 'first', 'second']);
  expect(existsSync(join(directory, '.terraform/modules/shallow/.git/shallow'))).toBe(true);
  await expect(installModules({ directory: folderWith(calling('m', `${source}?ref=absent`)), env })).rejects.toThrow(
    'git checkout failed',
  );
});

test('gives git a password without storing it in the clone', async () => {
  const { cwd } = repository();
  const { host } = await serve(({ url, headers }, response) => {
    const file = join(cwd, '.git', url.split('?')[0].replace('/repo', ''));
    if (headers.authorization !== `Basic ${btoa('u:hunter2 $x')}`)
      response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    else if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  const directory = folderWith(calling('m', `git::http://u:hunter2%20%24x@${host}/repo//sub`));
  expect(nameOf(await installModules({ directory, env: { ...env, GIT_TERMINAL_PROMPT: '0' } }), 'm')).toBe('second');
  expect(readFileSync(join(directory, '.terraform/modules/m/.git/config'), 'utf8')).not.toContain('hunter2');
});

test('writes the manifest that OpenTofu writes, and each uses what the other installed', async () => {
  const registry = await startRegistry(['1.0.0', '1.1.0']);
  const directory = folderWith({
    'main.tf':
      calling('git', `${repository().source}?ref=v1`) +
      calling('local', './m/') +
      calling('linked', folderWith(moduleNamed('linked'))),
    'm/main.tf': calling('published', registry.source, '~> 1.0'),
  });
  const records = () =>
    new Set(JSON.parse(readFileSync(join(directory, '.terraform/modules/modules.json'), 'utf8')).Modules);
  const peer = { cwd: directory, env: registry.env };

  await installModules({ directory, env: { ...env, ...registry.env } });
  const ours = records();
  await peerOutput('tofu', ['validate'], peer);

  rmSync(join(directory, '.terraform'), { recursive: true });
  await peerOutput('tofu', ['get'], peer);
  expect(ours).toEqual(records());
  expect(nameOf(await loadTerraform({ directory }), 'git')).toBe('first');
});
