import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../test/cli.ts';
import { releasePath, startMirror } from '../../cni/test/mirror.ts';

async function scene() {
  const mirror = await startMirror();
  const cwd = project();
  const run = (line: string) => runInProcess(line.split(' '), { cwd, env: { XDG_CACHE_HOME: join(cwd, '.cache') } });
  return { mirror, cwd, run };
}

test('install, list and verify', async () => {
  const { mirror, cwd, run } = await scene();
  const flags = `--mirror ${mirror.url} --dir bin --plugins bridge,loopback`;
  expect((await run(`cni install ${flags}`)).stdout).toContain('2 plugins written, 0 unchanged');
  expect((await run(`cni install ${flags}`)).stdout).toContain('0 plugins written, 2 unchanged');
  expect((await run('cni list --dir bin')).stdout).toMatch(/^bridge +0755 +[\da-f]{64}\nloopback /);
  expect(await run(`cni verify ${flags}`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('ok  CNI 0.4.0, 1.0.0'),
  });
  chmodSync(join(cwd, 'bin/bridge'), 0o644);
  expect(await run(`cni verify ${flags}`)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/bridge +wrong mode/),
  });
  await run(`cni install --mirror ${mirror.url} --k3s v1.31.2+k3s1 --data-dir node`);
  expect(readdirSync(join(cwd, 'node/data/cni'))).toHaveLength(3);
});

test('a URL without a checksum is refused with the one that was seen', async () => {
  const { mirror, cwd, run } = await scene();
  const sum = await mirror.publish('/own.tgz', { own: 'x' }, false);
  const line = `cni install --dir bin --url ${mirror.url}/own.tgz`;
  expect(await run(line)).toMatchObject({ code: 1, stderr: expect.stringContaining(sum) });
  expect(existsSync(join(cwd, 'bin'))).toBe(false);
  expect((await run(`${line} --sha256 ${sum}`)).code).toBe(0);
});

test.each([
  ['--dir bin --k3s v1.31.2', 'Cannot use -dir with -k3s'],
  ['--dir bin --arch vax', 'No CNI plugins are built for "vax"'],
  ['--dir bin --ssh-sudo', 'needs -ssh'],
  ['--dir bin --ssh a@b@c', 'Invalid value for -ssh'],
])('install %s is refused', async (flags, message) => {
  const { mirror, run } = await scene();
  expect(await run(`cni install --mirror ${mirror.url} ${flags}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

test('cni_plugins needs no init, shows drift, upgrades, moves and is destroyed', async () => {
  const { mirror, cwd, run } = await scene();
  const write = (body: string) =>
    writeFiles(cwd, { 'main.tf': `resource "cni_plugins" "this" {\nmirror = "${mirror.url}"\n${body}\n}` });
  const converge = async () => {
    expect(await run('apply -auto-approve')).toMatchObject({ code: 0, stderr: '' });
    expect((await run('plan -detailed-exitcode')).code).toBe(0);
  };
  write('directory = "bin"');
  await converge();
  rmSync(join(cwd, 'bin/bridge'));
  chmodSync(join(cwd, 'bin/loopback'), 0o700);
  writeFiles(cwd, { 'bin/host-local': 'other' });
  const { stdout } = await run('plan');
  for (const status of ['missing', 'changed', 'wrong mode']) expect(stdout).toContain(`"${status}" -> "installed"`);
  await converge();

  await mirror.publish(releasePath('v2.0.0'), { bridge: 'newer' });
  write('directory = "bin"\nversion = "v2.0.0"');
  await converge();
  expect([readdirSync(join(cwd, 'bin')), readFileSync(join(cwd, 'bin/bridge'), 'utf8')]).toEqual([['bridge'], 'newer']);
  for (const directory of ['./bin/', 'other']) {
    write(`directory = "${directory}"`);
    await converge();
  }
  expect([readdirSync(join(cwd, 'bin')).length, readdirSync(join(cwd, 'other')).length]).toEqual([0, 3]);
  await run('destroy -auto-approve');
  expect(readdirSync(join(cwd, 'other'))).toEqual([]);
});

test('cni_conflist gives the text of a list', async () => {
  const { cwd, run } = await scene();
  const source = 'data "cni_conflist" "a" {\nname = "a"\ntype = "ptp"\nsubnets = ["10.0.0.0/24"]\n}';
  writeFiles(cwd, {
    'main.tf': `${source}\noutput "type" { value = jsondecode(data.cni_conflist.a.json).plugins[0].type }`,
  });
  expect((await run('plan')).stdout).toContain('type = "ptp"');
});
