import * as fs from 'node:fs';
import { join } from 'node:path';
import { parseInstanceAddress, parseSelector } from '../../src/address-syntax.ts';
import { describe, expect, test } from 'vitest';
import {
  checkPush,
  findInstances,
  localWorkspaces,
  moveInState,
  removeInstances,
  replaceProvider,
  taint,
  untaint,
  type State,
} from '../../src/state/index.ts';
import { wholeSource } from '../../src/provider-address.ts';
import { keysOf, object, PROVIDER, refusal, scratch, stateOf } from './samples.ts';

const deposed = object('t.one', { deposed: '00000001' });
const state = stateOf(
  't.one',
  deposed,
  't.many[0]',
  't.many[1]',
  'module.m.t.a',
  'module.m.module.n[0].t.b',
  object('t.user', { dependencies: ['t.many'], provider: `${PROVIDER}.other` }),
);
const move = (from: string, to: string, into?: State) =>
  moveInState(state, parseSelector(from), parseSelector(to), into);
const gained = (after: State) => keysOf(after).filter((key) => !state.objects.has(key));

describe('move', () => {
  test.each([
    ['t.one', 't.two["k"]', ['t.two["k"]', 't.two["k"] (deposed object 00000001)']],
    ['t.many', 'module.x.t.y', ['module.x.t.y[0]', 'module.x.t.y[1]']],
    ['t.many[1]', 't.single', ['t.single']],
    ['module.m', 'module.z[1]', ['module.z[1].module.n[0].t.b', 'module.z[1].t.a']],
  ])('%s to %s', (from, to, keys) => {
    const { destination } = move(from, to);
    expect(gained(destination)).toEqual(keys);
    expect(destination.objects.size).toBe(state.objects.size);
  });

  test.each([
    ['t.none', 't.x', 'Nothing'],
    ['module.m.module.n', 'module.x', 'Nothing'],
    ['t.one', 't.user', 'already has'],
    ['t.one', 't.one', 'already has'],
    ['t.many', 't.one', 'already has'],
    ['module.m.module.n[0]', 'module.m', 'already has'],
    ['t.many', 't.x[0]', 'has keys'],
    ['t.one', 'u.one', 'types differ'],
    ['t.one', 'data.t.one', 'cannot become'],
    ['t.one', 'module.x', 'only to a resource'],
    ['module.m', 't.x', 'only to a module'],
  ])('%s to %s is refused', async (from, to, reason) => {
    expect((await refusal(() => move(from, to))).detail).toContain(reason);
  });

  test('drops dependencies on the old address, and joins the provider of the new resource', () => {
    const { objects } = move('t.many[0]', 't.user[0]').destination;
    expect(objects.get('t.user')?.dependencies).toEqual([]);
    expect(objects.get('t.user[0]')?.provider).toBe(`${PROVIDER}.other`);
  });

  test('into another state', () => {
    const { source, destination } = move('t.many', 't.many', stateOf('t.there'));
    expect(keysOf(destination)).toEqual(['t.many[0]', 't.many[1]', 't.there']);
    expect(source.objects.size).toBe(state.objects.size - 2);
  });
});

test('removing an instance takes its deposed objects', () => {
  const found = findInstances(state, parseSelector('t.one'));
  expect(found).toHaveLength(1);
  expect(keysOf(removeInstances(state, found)).join()).not.toContain('t.one');
});

test('taint and untaint', async () => {
  const address = parseInstanceAddress('t.one');
  const tainted = taint(state, address);
  expect(tainted.objects.get('t.one')?.tainted).toBe(true);
  expect(untaint(tainted, address)).toEqual(state);
  expect((await refusal(() => untaint(state, address))).code).toBe('state-not-tainted');
  expect((await refusal(() => taint(stateOf(deposed), address))).code).toBe('state-deposed-only');
  expect((await refusal(() => taint(state, parseInstanceAddress('t.many')))).code).toBe('state-no-instance');
  expect((await refusal(() => taint(state, parseInstanceAddress('data.t.a')))).code).toBe('state-not-managed');
});

test.each([
  [
    'module.provider.provider["registry.opentofu.org/hashicorp/tls"].b',
    'tls',
    'module.provider.provider["h.io/n/x"].b',
  ],
  ['provider.tls.b', '-/tls', 'provider["h.io/n/x"].b'],
  ['module.provider.provider.tls', '-/tls', 'module.provider.provider["h.io/n/x"]'],
])('the provider %s is replaced', (provider, from, expected) => {
  const before = stateOf(object('t.a[0]', { provider }), object('t.a[1]', { provider }), 't.b');
  const { state: after, resources } = replaceProvider(before, wholeSource(from), wholeSource('H.io/n/x'));
  expect(resources).toEqual(['t.a']);
  expect([...after.objects.values()].map((each) => each.provider)).toEqual([expected, expected, PROVIDER]);
});

test('a push must continue the stored state', async () => {
  const stored = { ...state, lineage: 'l', serial: 5 };
  checkPush(stored, stored);
  checkPush(stored, { ...stateOf(), lineage: 'l', serial: 6 });
  checkPush({ ...stateOf(), lineage: 'x', serial: 9 }, stored);
  expect((await refusal(() => checkPush(stored, { ...stored, lineage: 'x' }))).detail).toContain('unrelated');
  expect((await refusal(() => checkPush(stored, { ...stored, serial: 4 }))).detail).toContain('newer');
  expect((await refusal(() => checkPush(stored, { ...stored, objects: new Map() }))).detail).toContain(
    'other contents',
  );
});

describe('workspaces', () => {
  test('are created, selected and removed', async () => {
    const directory = scratch();
    const workspaces = localWorkspaces({ directory, dataDirectory: 'data' });
    expect(workspaces.statePath(workspaces.current())).toBe(join(directory, 'terraform.tfstate'));
    workspaces.create('b');
    workspaces.create('a');
    expect(fs.readFileSync(join(directory, 'data/environment'), 'utf8')).toBe('a');
    expect(workspaces.statePath(workspaces.current())).toBe(join(directory, 'terraform.tfstate.d/a/terraform.tfstate'));
    expect(workspaces.list()).toEqual(['default', 'a', 'b']);
    expect((await refusal(() => workspaces.create('b'))).code).toBe('workspace-exists');
    expect((await refusal(() => workspaces.select('c'))).code).toBe('workspace-missing');
    expect((await refusal(() => workspaces.remove('a'))).code).toBe('workspace-active');
    expect((await refusal(() => workspaces.remove('default'))).code).toBe('workspace-default');
    workspaces.remove('b');
    expect(workspaces.list()).toEqual(['default', 'a']);
  });

  test('TF_WORKSPACE overrides the selection', async () => {
    const workspaces = localWorkspaces({ directory: scratch(), env: { TF_WORKSPACE: 'ci' } });
    expect(workspaces.current()).toBe('ci');
    expect((await refusal(() => workspaces.select('default'))).code).toBe('workspace-overridden');
    expect((await refusal(() => workspaces.create('other'))).code).toBe('workspace-overridden');
    workspaces.create('ci');
    expect(workspaces.exists('ci')).toBe(true);
  });

  test.each(['', '.', '..', 'a/b', 'a\\b', 'a b', 'é'])('the name %j is refused', async (name) => {
    const workspaces = localWorkspaces({ directory: scratch() });
    for (const method of ['create', 'select', 'remove', 'statePath'] as const) {
      expect((await refusal(() => workspaces[method](name))).code).toBe('workspace-name');
    }
  });
});
