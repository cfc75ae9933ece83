import fc from 'fast-check';
import { expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { kubeconfigFor, mergeKubeconfig, parseKubeconfig } from '../../src/kubernetes/index.ts';
import { stringifyKubeconfig, targetOf } from '../../src/kubernetes/index.ts';

const OWN = `apiVersion: v1
kind: Config
preferences: {colors: true}
current-context: work
clusters:
- name: work
  cluster: {server: "https://work.invalid", certificate-authority: ca.crt, extensions: [{name: a, extension: {b: 1}}]}
users:
- name: me
  user:
    exec: {apiVersion: v1, command: bin/login, args: [--quiet], env: null}
contexts:
- name: work
  context: {cluster: work, user: me, namespace: team}
`;

const read = async (text, choice) => targetOf(await parseKubeconfig(text), choice);

test("files and programs are found from the kubeconfig's folder, however it was saved", async () => {
  const directory = project({ 'ca.crt': 'PEM' });
  for (const text of [OWN, `\uFEFF${OWN.replaceAll('\n', '\r\n').trimEnd()}`, `---\n${OWN}`]) {
    expect(await read(text, { directory })).toEqual({
      server: 'https://work.invalid',
      certificateAuthority: 'PEM',
      namespace: 'team',
      exec: {
        apiVersion: 'v1',
        command: `${directory}/bin/login`,
        args: ['--quiet'],
        env: new Map(),
        provideClusterInfo: false,
      },
    });
  }
});

test.each([
  ['', {}, 'no current context'],
  ['# nothing\n', {}, 'no current context'],
  ['- a', {}, 'is not a kubeconfig'],
  ['users: 3', {}, '"users" must be a list'],
  ['a: b\ntoken: "hunter2', {}, /^The kubeconfig is not valid YAML \(line \d\)\.$/],
  ['users:\n- name: a\n\tuser: {}', {}, '(line 3). Indent with spaces, not tabs.'],
  [OWN, { context: 'home' }, 'no context named "home". It has: "work".'],
  [OWN, {}, 'may not name a file'],
  [OWN, { directory: '/no/such/folder' }, 'Cannot read ca.crt'],
  [OWN.replace('exec:', 'auth-provider:'), {}, 'sets auth-provider, which is not supported'],
  [OWN.replace('certificate-authority', 'certificate-authority-data'), {}, 'is not base64'],
  [OWN.replace('server:', 'sever:'), {}, 'has no server'],
])('bad kubeconfig %#', async (text, choice, message) => {
  await expect(read(text, choice)).rejects.toThrow(message);
});

test('a merge loses no entry and no field, and replaces only its own', async () => {
  const own = await parseKubeconfig(OWN);
  const added = (server) => kubeconfigFor({ server, token: 't' }, 'lab');
  const twice = mergeKubeconfig(mergeKubeconfig(own, added('https://old.invalid')), added('https://new.invalid'));
  const { clusters, users, contexts } = added('https://new.invalid');
  expect(await parseKubeconfig(await stringifyKubeconfig(twice))).toEqual({
    ...own,
    clusters: [...own.clusters, ...clusters],
    users: [...own.users, ...users],
    contexts: [...own.contexts, ...contexts],
  });
  expect(mergeKubeconfig(await parseKubeconfig(''), added('https://new.invalid'))['current-context']).toBe('lab');
});

test('any target survives being written and read', async () => {
  const text = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom('yes', '010', 'null', '2020-01-01', 'a\nb\n'));
  const fields = {
    server: text,
    certificateAuthority: text,
    serverName: text,
    clientKey: text,
    token: text,
    namespace: text,
  };
  await fc.assert(
    fc.asyncProperty(fc.record(fields, { requiredKeys: ['server'] }), text, async (target, name) => {
      expect(await read(await stringifyKubeconfig(kubeconfigFor(target, name)))).toEqual(target);
    }),
    { seed: 1, numRuns: 200 },
  );
});
