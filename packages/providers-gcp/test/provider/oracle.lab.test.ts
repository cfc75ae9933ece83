// Google's real provider and ours each take the same configuration through its stages, on an emulator of their own.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { peerOutput, runPeer } from '../../../../test/lab/programs.ts';
import { compactSchemas } from '../../schemas.mjs';
import { startEmulator } from '../../src/emulator/index.ts';
import { schemas } from '../../src/model/schemas.ts';
import { changesSince, differences } from './requests.ts';
import { everyType, managedIn, stack, type Emulator } from './scene.ts';

let theirs: Side;
let ours: Side;
type Side = ReturnType<typeof stack> & { emulator: Emulator };

const wide = ['-input=false', '-no-color', '-parallelism=60'];
const stage = (number: number) => `-var=stage=${number}`;
const tofu = (side: Side, ...args: string[]) => peerOutput('tofu', args, side);

async function side(): Promise<Side> {
  const emulator = await startEmulator();
  return { ...stack(emulator, everyType()), emulator };
}

beforeAll(async () => {
  [theirs, ours] = await Promise.all([side(), side()]);
  await tofu(theirs, 'init', '-input=false');
  for (const name of ['.terraform', '.terraform.lock.hcl'])
    cpSync(join(theirs.cwd, name), join(ours.cwd, name), { recursive: true, verbatimSymlinks: true });
});
afterAll(() => Promise.all([theirs, ours].map(({ emulator }) => emulator.close())));

async function applyBoth(number: number, known: RegExp[]) {
  const marks = [theirs, ours].map(({ emulator }) => emulator.requests.length);
  await Promise.all([
    tofu(theirs, 'apply', '-auto-approve', '-concise', ...wide, stage(number)),
    ours.apply(stage(number)),
  ]);
  const [real, own] = [theirs, ours].map(({ emulator }, index) => changesSince(emulator, marks[index]!));
  expect(Object.keys(real!).length).toBeGreaterThan(30);
  expect(differences(real, own).filter((line) => !known.some((pattern) => pattern.test(line)))).toEqual([]);
}

async function planEachOther(number: number) {
  const [real, own] = await Promise.all([
    runPeer('tofu', ['plan', '-detailed-exitcode', '-concise', ...wide, stage(number)], ours),
    theirs.attempt('plan', '-detailed-exitcode', '-no-color', stage(number)),
  ]);
  expect.soft(real.status, real.stdout + real.stderr).toBe(0);
  expect.soft(own.code, own.printed.replace(/.*(Refreshing|Read).*\n/g, '')).toBe(0);
}

test('creates every type with the same requests', () =>
  applyBoth(1, [
    // It sets labels again after the create. We do so only when the create has not set them.
    /^compute\.(addresses|globalAddresses|forwardingRules)\.setLabels .*\| undefined$/,
    // It leaves out a configured value that is the API's default.
    /updatePolicy\.replacementMethod: undefined/,
    // The API has no such field.
    /deleteBgpAlwaysCompareMed/,
  ]));

test('neither plans a change to what the other has created', () => planEachOther(1));

test('the data sources give the same values', () => {
  const [real, own] = [theirs, ours].map(({ cwd }) => JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8')));
  expect(own.outputs.read.value).toEqual(real.outputs.read.value);
});

test('objects have the same ids', () => {
  const ids = ({ cwd }: Side) =>
    Object.entries(managedIn(cwd)).map(([address, { id }]) => `${address} ${id.replace(/node-\w{26}$/, 'node-')}`);
  expect(ids(ours)).toEqual(ids(theirs));
});

test('updates in place with the same requests', () =>
  applyBoth(2, [
    /deleteBgpAlwaysCompareMed/,
    // It sends back fields that only the API may set.
    /body\.(region|fleet\.membership): .*\| undefined$/,
    // It asks for nothing to be added or removed.
    /^compute\.targetPools\.\w+ \w+ : \[\{\}\] \| undefined$/,
    // Zero and absent are one to GKE.
    /totalMaxNodeCount: undefined \| "0"$/,
  ]));

test('neither plans a change to what the other has updated', () => planEachOther(2));

test('the same edits replace', async () => {
  const verdicts = (json: string) =>
    JSON.parse(json).resource_changes.flatMap(({ address, mode, change }: any) => {
      const causes = new Set<string>(change.replace_paths?.map(([name]: string[]) => name));
      return mode === 'managed'
        ? [`${address} ${change.actions.includes('delete') ? [...causes].sort().join() : 'stays'}`]
        : [];
    });
  await Promise.all([
    tofu(theirs, 'plan', '-refresh=false', '-out=plan', ...wide, stage(3)),
    ours.run('plan', '-out=plan', stage(3)),
  ]);
  const real = verdicts(await tofu(theirs, 'show', '-json', 'plan'));
  expect(real.filter((verdict: string) => !verdict.endsWith('stays')).length).toBeGreaterThan(30);
  expect(verdicts((await ours.run('show', '-json', 'plan')).stdout).sort()).toEqual(real.sort());
});

test('we destroy what it has built', async () => {
  await theirs.destroy(stage(2));
  expect(theirs.emulator.objects().filter((name) => !name.includes('artifacts'))).toEqual([]);
});

test('the committed schemas are those of the real provider', async () => {
  expect(compactSchemas(JSON.parse(await tofu(theirs, 'providers', 'schema', '-json')))).toEqual(schemas);
});
