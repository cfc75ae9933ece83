import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { project, runCli, runInProcess, startCli, writeFiles } from '../../../test/cli.ts';
import { example, useDecoy } from './emulation.ts';

const decoy = useDecoy();

const NETWORK = `
resource "google_compute_network" "main" { name = "main" }
output "id" { value = google_compute_network.main.id }
`;

function folder(files: Record<string, string>, env: Record<string, string> = {}) {
  const cwd = project(files);
  const run = (line: string) => runInProcess(line.split(' '), { cwd, env: { ...decoy.env(cwd), ...env } });
  const ok = async (line: string) => {
    const { code, stdout, stderr } = await run(line);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  return { cwd, run, ok };
}

describe('-emulate', () => {
  test('keeps objects between runs, and its state apart from the real one', async () => {
    const { cwd, run, ok } = folder({ 'main.tf': NETWORK });
    expect(await ok('apply -emulate -auto-approve')).toMatch(/^Emulated: [^]*1 added[^]*That was emulated/);
    await ok('plan --emulate -detailed-exitcode');
    expect(existsSync(join(cwd, 'terraform.tfstate'))).toBe(false);
    expect((await run('state list')).stderr).toContain('No state file');
    for (const line of ['state list', 'output id', 'show', 'destroy -auto-approve'])
      expect((await run(line)).stderr, line).toContain('This run is not emulated');

    for (const line of ['output -raw id', 'state list', 'state pull', 'show']) {
      const { stdout, stderr } = await run(line.replace(/( -raw id)?$/, ' -emulate$1'));
      expect(stdout).toContain('main');
      expect(stdout).not.toContain('Emulated');
      expect(stderr).toContain('Emulated');
    }
    await ok('state rm -emulate google_compute_network.main');
    const failed = await run('apply -emulate -auto-approve');
    expect(failed.stderr).toContain('already exists');
    expect(failed.stdout).not.toContain('For a real project');
    await ok('import -emulate google_compute_network.main main');
    expect(await ok('destroy -emulate -auto-approve')).toContain('1 destroyed');
  });

  test('is not missed once there is a real state', async () => {
    const { run, ok } = folder({ 'main.tf': 'resource "terraform_data" "one" {}' });
    await ok('apply -emulate -auto-approve');
    await ok('apply -auto-approve');
    expect(await run('plan')).toMatchObject({ code: 0, stderr: '' });
  });

  test('show plans no deployment, since it has no emulator to ask', async () => {
    const files = { 'a.yaml': 'resources: [{name: net, type: compute.v1.network, properties: {}}]' };
    const { run } = folder(files, { GOOGLE_OAUTH_ACCESS_TOKEN: 'real' });
    expect((await run('show -emulate a.yaml -deployment=d -project=p')).stderr).toContain('cannot plan a deployment');
  });

  test('says so in the JSON stream too', async () => {
    const lines = (await folder({ 'main.tf': NETWORK }).ok('plan -emulate -json')).trim().split('\n');
    const summaries = lines.map((line) => JSON.parse(line).diagnostic?.summary);
    expect(summaries).toContainEqual(expect.stringMatching(/^Emulated/));
  });

  test("ignores the provider block's and the environment's credentials and endpoints", async () => {
    const block = `provider "google" {
      project                 = "mine"
      credentials             = "missing.json"
      compute_custom_endpoint = "http://${decoy.host()}/compute/v1/"
    }`;
    const shown = `resource "terraform_data" "env" {
      provisioner "local-exec" { command = "echo \\"[$GOOGLE_CREDENTIALS]\\" > seen" }
    }`;
    const { cwd, ok } = folder({ 'main.tf': [block, NETWORK, shown].join('\n') }, { GOOGLE_CREDENTIALS: 'secret' });
    expect(await ok('apply -emulate -auto-approve')).toContain('projects/mine/global/networks/main');
    expect(readFileSync(join(cwd, 'seen'), 'utf8')).toBe('[]\n');
  });

  test('a saved plan is applied only where it was made', async () => {
    const { run, ok } = folder({ 'main.tf': 'resource "terraform_data" "one" {}' });
    expect(await ok('plan -emulate -out=emulated')).toContain('clusterkit apply -emulate emulated');
    await ok('plan -out=real');
    expect((await run('apply emulated')).stderr).toContain('The saved plan is for the emulator');
    expect((await run('apply -emulate real')).stderr).toContain('The saved plan is for real objects');
    expect(await ok('apply -emulate emulated')).toContain('1 added');
  });

  test.each([
    ['plan -emulate -state=real.tfstate', 'Cannot combine -emulate and -state'],
    ['apply -emulate -state-out=real.tfstate', 'Cannot combine -emulate and -state-out'],
    ['plan -emulator-range=127.0.1.0/24', 'needs -emulate'],
    ['plan -emulate -emulator-range=near', 'is not an IPv4 range'],
    ['plan -emulate -emulator-kubeconfig=main.tf', 'main.tf is not'],
    ['plan -emulate -emulator-kubeconfig=absent', 'File not found'],
    ['emulate -port=70000', 'a port from 0 to 65535'],
    ['emulate -fault=flood:compute.*', 'KIND:METHOD'],
  ])('refuses: %s', async (line, message) => {
    const { code, stderr } = await folder({ 'main.tf': NETWORK }).run(line);
    expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([1, expect.stringContaining(message)]);
  });

  test('names a damaged file of objects', async () => {
    const { cwd, run } = folder({ 'main.tf': NETWORK });
    writeFiles(cwd, { '.terraform/emulator/objects.jsonl': 'junk\n' });
    expect((await run('plan -emulate')).stderr.replace(/\s+/g, ' ')).toMatch(/Line 1 of .*objects.jsonl/);
  });
});

test('emulate prints variables that a run honours, injects faults, and ends when interrupted', async () => {
  const cwd = project({ 'main.tf': NETWORK });
  const server = startCli(['emulate', '-log', '-fault=denied:compute.networks.insert:1'], { cwd });
  onTestFinished(() => void server.child.kill('SIGKILL'));
  await vi.waitFor(() => expect(server.printed()).toMatch(/ACCESS_TOKEN=.*\n[^]*Emulating/), { timeout: 20_000 });
  const exported = Array.from(server.printed().matchAll(/^export (\w+)=(.*)$/gm), ([, name, value]) => [name, value]);
  const options = { cwd, env: { ...decoy.env(cwd), ...Object.fromEntries(exported), GOOGLE_PROJECT: 'demo-project' } };

  expect((await runInProcess(['apply', '-auto-approve'], options)).stderr).toContain('compute.networks.create');
  const applied = await runCli(['apply', '-auto-approve'], options);
  expect(applied.stdout).toContain('1 added');
  expect(applied.stderr).toMatch(/^Emulated: .*real one/);
  server.child.kill('SIGINT');
  expect(await server.done).toMatchObject({ code: 0, stderr: expect.stringMatching(/403 POST [^]*200 POST /) });
}, 60_000);

describe('examples', () => {
  test.each(['gke', 'k3s-on-gce', 'attached-k3s'])('%s is valid and formatted', async (name) => {
    const { ok } = folder(example(name));
    await ok('validate');
    await ok('fmt -check');
  });

  test('npm start applies gke, which then plans no change, changes in place and is destroyed', async () => {
    const { scripts } = JSON.parse(readFileSync(join(import.meta.dirname, '../../../package.json'), 'utf8'));
    const { ok } = folder(example('gke'));
    expect(await ok(scripts.start.split('-chdir=examples/gke ')[1])).toMatch(/11 added[^]*GOOGLE_PROJECT=/);
    await ok('plan -emulate -detailed-exitcode');
    const changed = await ok('apply -emulate -auto-approve -var=admin_ranges=["192.0.2.7/32"]');
    expect(changed).toContain('0 added, 1 changed, 0 destroyed');
    expect(await ok('destroy -emulate -auto-approve')).toContain('11 destroyed');
  });

  test('k3s-on-gce plans whole, and applies without k3s', async () => {
    const { ok } = folder({ ...example('k3s-on-gce'), 'terraform.tfvars': 'admin_ranges = ["192.0.2.7/32"]' });
    expect(await ok('apply -emulate -auto-approve -exclude=k3s_cluster.main')).toContain('11 added');
    await ok('plan -emulate -detailed-exitcode -exclude=k3s_cluster.main');
    expect(await ok('plan -emulate')).toContain('1 to add, 0 to change');
    expect(await ok('destroy -emulate -auto-approve')).toContain('11 destroyed');
  });
});
