import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { localStore } from '@clusterkit/graph';
import { beforeAll, expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';
import { files, readState, succeed } from './scenario.ts';

let applied: string;

beforeAll(async () => {
  const cwd = project(files);
  await succeed(['apply', '-auto-approve'], { cwd });
  applied = readFileSync(join(cwd, 'terraform.tfstate'), 'utf8');
});

function session() {
  const cwd = project({ ...files, 'terraform.tfstate': applied });
  return {
    cwd,
    ok: (line: string, input?: string) => succeed(line.split(' '), { cwd, input }),
    refused: async (line: string, input?: string) => {
      const { code, stderr } = await runInProcess(line.split(' '), { cwd, input });
      expect(code).toBe(1);
      return stderr;
    },
  };
}

test('state list filters by address and by id', async () => {
  const { cwd, ok, refused } = session();
  expect(await ok('state list terraform_data.many module.m["b"]')).toBe(
    'terraform_data.many[0]\nterraform_data.many[1]\nmodule.m["b"].terraform_data.inner\n',
  );
  const { id } = readState(cwd).resources[0].instances[1].attributes;
  expect(await ok(`state list -id=${id}`)).toBe('terraform_data.many[1]\n');
  expect(await refused('state list module.none')).toContain('Unknown module');
  expect(await refused('state list -state=none')).toContain('No state file');
});

test('state show masks a secret and its copy, unless asked', async () => {
  const { ok } = session();
  expect(await ok('state show terraform_data.one')).not.toContain('hunter2');
  expect(await ok('state show -show-sensitive terraform_data.one')).toContain('hunter2');
});

test('each edit keeps a backup of its own, and a dry run or a refusal writes nothing', async () => {
  const { cwd, ok, refused } = session();
  const backups = () =>
    readdirSync(cwd)
      .filter((name) => name.endsWith('.backup'))
      .sort();
  await ok('state rm -dry-run module.m');
  await ok('state mv -dry-run module.m["a"] module.x');
  await refused('state rm terraform_data.none');
  expect(backups()).toEqual([]);
  await ok('state rm module.m');
  await ok('state mv terraform_data.one terraform_data.two');
  expect(backups().map((name) => readState(cwd, name).serial - JSON.parse(applied).serial)).toEqual([0, 1]);
  expect(await ok('state list')).toBe(
    'terraform_data.many[0]\nterraform_data.many[1]\nterraform_data.two\nterraform_data.user\n',
  );
});

test('state mv goes into another file, or into the same one by another name', async () => {
  const { ok } = session();
  await ok('state mv -state-out=other module.m["a"] module.x');
  expect(await ok('state list -state=other')).toBe('module.x.terraform_data.inner\n');
  await ok('state mv -state-out=m/../terraform.tfstate module.m["b"] module.y');
  expect((await ok('state list')).match(/module.*/g)).toEqual(['module.y.terraform_data.inner']);
});

test('what state pull prints can be pushed, but not over a newer state', async () => {
  const { ok, refused } = session();
  const pulled = await ok('state pull');
  expect(pulled).toContain('hunter2');
  await ok('state rm module.m');
  expect(await refused('state push -', pulled)).toContain('-force');
  await ok('state push -force -', pulled);
  expect(await ok('state list module.m')).toContain('module.m["a"]');
});

test('replace-provider asks first', async () => {
  const { cwd, ok } = session();
  const line = 'state replace-provider terraform.io/builtin/terraform acme/data';
  expect(await ok(line, 'no\n')).toContain('Cancelled');
  expect(readState(cwd)).toEqual(JSON.parse(applied));
  await ok(line, 'yes\n');
  expect(readState(cwd).resources[0].provider).toBe('provider["registry.opentofu.org/acme/data"]');
});

test('taint makes the next plan replace, and untaint takes that back', async () => {
  const { ok, refused } = session();
  await ok('taint terraform_data.many[1]');
  expect(await ok('plan')).toContain('1 to add, 0 to change, 1 to destroy');
  await ok('untaint terraform_data.many[1]');
  expect(await ok('plan')).toContain('No changes');
  await ok('taint -allow-missing terraform_data.none');
  expect(await refused('taint terraform_data.none')).toContain('No such resource instance');
});

test('edits respect the lock, which force-unlock clears only for a dead holder', async () => {
  const { cwd, ok, refused } = session();
  const unlock = await localStore(join(cwd, 'terraform.tfstate')).lock({ operation: 'test' });
  for (const line of ['state rm module.m', 'taint terraform_data.one', 'state push terraform.tfstate']) {
    expect(await refused(line)).toContain('Error acquiring the state lock');
  }
  expect(await refused('force-unlock -force x')).toContain('running process');
  await unlock();
  writeFiles(cwd, { '.terraform.tfstate.lock.info': '{"ID":"x"}' });
  expect(await refused('force-unlock x', 'no\n')).toContain('cancelled');
  await ok('force-unlock x', 'yes\n');
  expect(existsSync(join(cwd, '.terraform.tfstate.lock.info'))).toBe(false);
});

test('a workspace has its own state, and is not deleted while that tracks objects', async () => {
  const { cwd, ok, refused } = session();
  await ok('workspace new empty');
  expect(await ok('plan')).toContain('6 to add');
  await ok('workspace new -state=terraform.tfstate copy');
  expect(await ok('plan')).toContain('No changes');
  expect(await ok('workspace list')).toBe('  default\n* copy\n  empty\n\n');
  await ok('workspace select default');
  await ok('workspace delete empty');
  expect(await refused('workspace delete copy')).toContain('terraform_data.one');
  await ok('workspace delete -force copy');
  expect(readdirSync(join(cwd, 'terraform.tfstate.d'))).toEqual([]);
});
