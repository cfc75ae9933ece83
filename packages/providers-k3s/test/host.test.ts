import { execFileSync } from 'node:child_process';
import { createHash, generateKeyPairSync } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { localHost } from '@clusterkit/providers-core/hosts';
import { parseYaml } from '@clusterkit/providers-core/kubernetes';
import { expect, test } from 'vitest';
import { project } from '../../../test/cli.ts';
import { Logins } from '../src/host/login.ts';
import { envText } from '../src/host/service.ts';
import { putFile, RootShell } from '../src/host/shell.ts';
import { Release } from '../src/release/release.ts';
import { settingsText } from '../src/spec/settings.ts';

const HOSTILE = `it's "a b" $(touch ran) \`touch ran\` \${HOME} \\n %s é`;

/** This machine's sh, with a stand-in `id` that claims root, so that no sudo is run. */
function shellIn(directory: string) {
  execFileSync('sh', ['-c', "printf '#!/bin/sh\\necho 0\\n' >id; chmod +x id"], { cwd: directory });
  const host = localHost({ directory, env: { PATH: `${directory}:${process.env.PATH}` } });
  const commands = [];
  const run = (command, options) => (commands.push(command), host.run(command, options));
  return { commands, shell: new RootShell({ run }, 'sudo-secret') };
}

test('a file arrives whole and private, and no command holds its text or the password', async () => {
  const directory = project();
  const { shell, commands } = shellIn(directory);
  const path = join(directory, 'a b', 'file');
  const payload = { size: 4, open: () => [Buffer.from('\0\n\r!')] };
  expect(await shell.run(`${putFile(path, `${HOSTILE}\n\n`)}\ncat`, { payload })).toBe('\0\n\r!');
  expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual([`${HOSTILE}\n\n`, 0o600]);
  expect(commands.join()).not.toMatch(/touch|sudo-secret/);
});

test('a script stops at its first failure', async () => {
  await expect(shellIn(project()).shell.run('echo why >&2; false; echo done')).rejects.toThrow(/^why$/);
});

test("the service's environment is text to sh", () => {
  const script = `${envText(new Map([['A', HOSTILE]]))}printf %s "$A"`;
  expect(execFileSync('sh', ['-c', script], { cwd: project(), encoding: 'utf8' })).toBe(HOSTILE);
});

test('a setting is one text to YAML, in characters that k3s reads', async () => {
  const text = `${HOSTILE}\ntoken: b # \0\x7f\x85\u2028\uffff`;
  const written = settingsText(new Map([['a', [text]]]));
  expect(await parseYaml(written)).toEqual({ a: [text] });
  expect(written).toMatch(/^[ -~é]*\n$/);
});

const CONFIG = `Include conf.d/*
Host web
  HostName 192.0.2.1
  User deploy
  IdentityFile ~/.ssh/missing
  IdentityFile ~/.ssh/locked
  IdentityFile ~/.ssh/open
  ProxyJump jo@gate:2200
Host piped
  ProxyCommand nc %h %p
Host *
  Port 2222
`;

test.each([CONFIG, `\uFEFF${CONFIG.replaceAll('\n', '\r\n').trimEnd()}`])(
  'the SSH configuration fills in what arguments leave out',
  (config) => {
    const { privateKey } = generateKeyPairSync('ed25519');
    const open = privateKey.export({ format: 'pem', type: 'pkcs8' });
    const locked = privateKey.export({ format: 'pem', type: 'pkcs8', cipher: 'aes-128-cbc', passphrase: 'word' });
    const home = project({
      '.ssh/config': config,
      '.ssh/conf.d/gate': 'Host gate\n  HostName 192.0.2.9\n',
      '.ssh/open': open,
      '.ssh/locked': locked,
    });
    const logins = new Logins({ directory: home, env: { HOME: home } });
    expect(logins.target('web', {})).toMatchObject({
      host: '192.0.2.1',
      port: 2222,
      user: 'deploy',
      privateKey: open,
      bastion: { host: '192.0.2.9', port: 2200, user: 'jo', privateKey: open },
    });
    expect(logins.target('web', { user: 'me', privateKeyPassphrase: 'word' })).toMatchObject({
      user: 'me',
      privateKey: locked,
    });
    expect(logins.target('web', { configFile: '' })).toMatchObject({ host: 'web', port: 22, user: 'root' });
    expect(() => logins.target('piped', {})).toThrow(/ProxyCommand/);
  },
);

// `ssh -G` gives the same.
test.each([
  ['web', { host: '192.0.2.1', user: 'inner', port: 2200 }],
  ['db', { host: 'db', user: 'outer', port: 22 }],
])('an Include in a Host block, and what follows it, count only for that block: %s', (host, login) => {
  const home = project({
    '.ssh/config': 'Host web\n  Include more\n  HostName 192.0.2.1\nHost *\n  User outer\n',
    '.ssh/more': 'Port 2200\nHost *\n  User inner\nHost other\n',
  });
  expect(new Logins({ directory: home, env: { HOME: home } }).target(host, {})).toMatchObject(login);
});

test('a checksum is found by the whole name, and a file that differs is refused', async () => {
  const sum = createHash('sha256').update('binary').digest('hex');
  const directory = project({
    'v1/sha256sum-amd64.txt': `\uFEFF${'0'.repeat(64)}  k3s-airgap-images-amd64.tar.zst\r\n${sum}  k3s`,
    'v1/k3s': 'binary',
    'v1/k3s-airgap-images-amd64.tar.zst': 'images',
  });
  const release = new Release({ version: 'v1', url: '', directory, cacheDirectory: directory });
  expect(await release.file(await release.asset('binary', 'amd64'))).toMatchObject({ sha256: sum });
  await expect(release.file(await release.asset('images', 'amd64'))).rejects.toThrow(/but 0+ was expected/);
});
