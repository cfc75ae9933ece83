import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, runCli, runInProcess } from '../../../test/cli.ts';
import { useDecoy } from './emulation.ts';

const decoy = useDecoy();
const examples = join(import.meta.dirname, '../../../examples');
const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
// A channel would be looked up on the network.
const pinned = { 'override.tf': 'resource "k3s_cluster" "main" {\nchannel = null\nversion = "v1.34.3+k3s1"\n}' };

test.each([
  ['k3s', 'k3s', /Plan: 1 to add/],
  ['gke', 'gke', /Plan: 11 to add/],
  ['talos', 'talos-gce', /talos_machine_bootstrap.cluster will be created/],
  // Its plan reads a running cluster, which emulate.lab.test.ts has.
  ['attached', 'attached-k3s', undefined],
])('new %s writes examples/%s, which works with the values that it proposes', async (kind, example, planned) => {
  const parent = project();
  const cwd = join(parent, 'mine');
  const ok = async (line: string, folder = cwd) => {
    const { code, stdout, stderr } = await runInProcess(line.split(' '), { cwd: folder, env: decoy.env(parent) });
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  expect(await ok(`new ${kind} mine`, parent)).toMatch(/Next:\n {2}cd mine .*clusterkit doctor .*clusterkit apply /s);
  const names = readdirSync(join(examples, example)).filter((name) => /\.tf(vars)?$/.test(name));
  expect(readdirSync(cwd).sort()).toEqual(['.gitignore', ...names].sort());
  for (const name of names) expect(read(cwd, name)).toBe(read(examples, example, name));
  expect(read(cwd, '.gitignore')).toContain('\n*.tfstate\n*.tfstate.*\n');
  await ok('validate');
  await ok('fmt -check');
  if (!planned) return;
  const values = read(cwd, 'terraform.tfvars').replace(/^# (?=\w+ += )/gm, '');
  const filled = project({
    ...Object.fromEntries(names.map((name) => [name, read(cwd, name)])),
    'terraform.tfvars': values,
    ...(kind === 'k3s' ? pinned : { 'gcp-amd64.raw.tar.gz': 'a stand-in' }),
  });
  expect(await ok('plan -emulate', filled)).toMatch(planned);
});

test('a plan of the Talos project warns that the image is missing', async () => {
  const cwd = project({ 'values.auto.tfvars': 'image_file = "absent"\nadmin_ranges = []' });
  await runInProcess(['new', 'talos'], { cwd });
  const { code, stderr } = await runInProcess(['plan', '-emulate'], { cwd, env: decoy.env(cwd) });
  expect([code, stderr]).toEqual([0, expect.stringContaining('There is no file absent')]);
});

test.each(['main.tf', 'other.tofu', 'terraform.tfvars', 'terraform.tfstate'])(
  'nothing is written beside %s',
  async (name) => {
    const cwd = project({ [name]: '# mine' });
    const { code, stderr } = await runInProcess(['new', 'k3s'], { cwd });
    expect([code, stderr]).toEqual([1, expect.stringContaining('already holds a project')]);
    expect([readdirSync(cwd), read(cwd, name)]).toEqual([[name], '# mine']);
  },
);

test('the bundle has the projects, and keeps a .gitignore that is there', async () => {
  const cwd = project({ '.gitignore': 'mine' });
  const { code, stdout, stderr } = await runCli(['new', 'gke'], { cwd });
  expect([code, read(cwd, '.gitignore'), read(cwd, 'main.tf')]).toEqual([0, 'mine', read(examples, 'gke/main.tf')]);
  expect(stdout).not.toContain('cd ');
  expect(stderr).toContain('*.tfstate');
});
