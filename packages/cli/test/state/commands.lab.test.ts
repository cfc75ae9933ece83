import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';
import { peerOutput, runPeer } from '../../../../test/lab/programs.ts';
import { files, readState, succeed } from './scenario.ts';

let original: string;

beforeAll(async () => {
  original = project(files);
  await peerOutput('tofu', ['init'], { cwd: original });
  await peerOutput('tofu', ['apply', '-auto-approve'], { cwd: original });
  cpSync(join(original, 'terraform.tfstate'), join(original, 'first'));
});

function copy(): string {
  const folder = project();
  cpSync(original, folder, { recursive: true });
  return folder;
}

const STATE_FILES = ['terraform.tfstate', 'other', 'terraform.tfstate.d/w/terraform.tfstate'];

/** A new state's lineage is random, and OpenTofu gives none to some. */
function states(folder: string) {
  const { lineage } = readState(original);
  return STATE_FILES.filter((name) => existsSync(join(folder, name))).map((name) => {
    const state = readState(folder, name);
    return { name, ...state, lineage: state.lineage === lineage };
  });
}

// A line that starts with ~ prints prose of our own, so its output is not compared.
test.each([
  [
    'state list',
    'state list module.m terraform_data.many[1]',
    'state list terraform_data.none',
    'state show -no-color terraform_data.user',
    'state show terraform_data.many',
    'state pull',
  ],
  [
    'state mv -dry-run terraform_data.many terraform_data.x',
    'state mv terraform_data.many[0] terraform_data.one["k"]',
    'state mv terraform_data.many module.z.terraform_data.y',
    'state mv module.m["a"] module.n',
    'state mv module.m module.o',
    'state mv terraform_data.user module.n.terraform_data.inner',
    'state mv -state-out=other module.n module.p[0]',
  ],
  [
    'state rm -dry-run terraform_data.none',
    'state rm terraform_data.none',
    'state rm module.m terraform_data.many[0]',
    'state push first',
    'state push -force first',
    '~state replace-provider -auto-approve terraform.io/builtin/terraform acme/data',
  ],
  [
    'taint terraform_data.many[1]',
    'taint terraform_data.many',
    '~taint -allow-missing terraform_data.none',
    'taint -state-out=other terraform_data.one',
    'untaint terraform_data.many[1]',
    'untaint terraform_data.many[1]',
    'force-unlock -force 1',
  ],
  [
    '~workspace new -state=first w',
    'workspace list',
    'workspace show',
    'state rm terraform_data.one',
    'workspace delete w',
    'workspace select -no-color default',
    'workspace select none',
    'workspace delete w',
    '~workspace delete -force w',
  ],
])('the commands from "%s" on have the same results as in OpenTofu', async (...lines) => {
  const [ours, theirs] = [copy(), copy()];
  for (const line of lines) {
    const args = line.replace('~', '').split(' ');
    const expected = await runPeer('tofu', args, { cwd: theirs });
    const actual = await runInProcess(args, { cwd: ours });
    expect(actual.code, `${line}\n${actual.stderr}${expected.stderr}`).toBe(expected.status);
    if (expected.status === 0 && !line.startsWith('~')) expect(actual.stdout, line).toBe(expected.stdout);
    expect(states(ours), line).toEqual(states(theirs));
  }
});

test.each(['tofu', 'terraform'] as const)('state goes from %s to us and back', async (peer) => {
  const cwd = project(files);
  await peerOutput(peer, ['init'], { cwd });
  await peerOutput(peer, ['apply', '-auto-approve'], { cwd });
  const before = readState(cwd);
  await succeed(['plan', '-detailed-exitcode'], { cwd });
  writeFiles(cwd, { 'main.tf': files['main.tf'].replace('count = 2', 'count = 3') });
  await succeed(['apply', '-auto-approve'], { cwd });

  const after = readState(cwd);
  after.resources[0].instances.pop();
  expect([after.lineage, after.resources]).toEqual([before.lineage, before.resources]);
  expect(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8')).toContain('"big":9007199254740993');
  await peerOutput(peer, ['plan', '-detailed-exitcode'], { cwd });
  expect(await peerOutput(peer, ['destroy', '-auto-approve', '-no-color'], { cwd })).toContain('7 destroyed');
});
