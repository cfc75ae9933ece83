import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fromNative, nullValue, objectValue, stringValue, unknownValue } from '@clusterkit/hcl';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { coreProvisioners } from '../../src/provisioners/index.ts';
import { Lines } from '../../src/provisioners/lines.ts';
import { startServer, temporaryFolder } from '../hosts/server.ts';

async function setUp(defaults) {
  const directory = temporaryFolder();
  const env = { PATH: process.env.PATH, HOME: directory, TMPDIR: directory, INHERITED: 'yes' };
  const provisioners = await coreProvisioners({ knownHostsFile: 'known_hosts' })({ directory, env });
  onTestFinished(() => provisioners.close());
  async function run(type, config, { connection, signal = new AbortController().signal, onLine } = {}) {
    const result = { lines: [], problems: [], error: undefined };
    const request = {
      config: fromNative(config),
      connection: defaults ? fromNative({ ...defaults, ...connection }) : nullValue(),
      suppliersOf: () => [],
      output: (line) => result.lines.push(line) && onLine?.(line),
    };
    const call = { signal, report: ({ summary, detail }) => result.problems.push(`${summary}: ${detail}`) };
    await provisioners.types
      .get(type)
      .run(request, call)
      .catch((error) => (result.error = error.message));
    return result;
  }
  return { directory, provisioners, run };
}

async function withHost() {
  const server = await startServer();
  return { ...server, ...(await setUp({ ...server.login, script_path: 'run_%RAND%.sh', bastion_host: null })) };
}

const printed = (...lines) => ({ lines, problems: [], error: undefined });

describe('local-exec', () => {
  test('honours every argument, and keeps the order of the two streams', async () => {
    const { run, directory } = await setUp();
    mkdirSync(join(directory, 'sub'));
    const command = 'pwd; echo "$A $INHERITED ${B-unset}" >/dev/stderr; cat; printf $PPID';
    const config = { command, working_dir: 'sub', environment: { A: '$(x)', B: null }, quiet: true };
    expect(await run('local-exec', config)).toEqual(
      printed('Executing: (hidden by quiet = true)', join(directory, 'sub'), '$(x) yes unset', `${process.pid}`),
    );
    expect(readdirSync(directory)).toEqual(['sub']);
    const interpreted = { command: 'a-b', interpreter: ['printenv'], environment: { 'a-b': 'c' } };
    expect(await run('local-exec', interpreted)).toEqual(printed('Executing: ["printenv" "a-b"]', 'c'));
  });

  test.each([
    [{ command: 'echo MARKER; exit 4' }, 'The command on this machine ended with exit status 4.'],
    [{ command: 'MARKER', interpreter: ['/no/such/program'] }, 'exit status 127'],
    [{ command: 'MARKER\0' }, 'NUL character'],
    [{ command: 'MARKER'.repeat(400_000) }, 'longer than this system allows'],
    [{ command: 'MARKER', working_dir: 'none' }, 'There is no folder "none"'],
    [{ command: '' }, 'cannot be empty'],
    [{ command: null }, 'cannot be empty'],
  ])('fails without quoting the command (%#)', async (config, message) => {
    const { error, problems } = await (await setUp()).run('local-exec', config);
    expect(error ?? problems.join()).toContain(message);
    expect(error ?? problems.join()).not.toContain('MARKER');
  });

  test('does not load ssh2', async () => {
    vi.resetModules();
    const load = vi.fn((original) => original());
    vi.doMock('ssh2', load);
    onTestFinished(() => vi.doUnmock('ssh2'));
    const fresh = await import('../../src/provisioners/index.ts');
    const provisioners = await fresh.coreProvisioners({ knownHostsFile: 'x' })({
      directory: temporaryFolder(),
      env: {},
    });
    onTestFinished(() => provisioners.close());
    const { types } = provisioners;
    const call = { signal: new AbortController().signal, report() {} };
    const request = { connection: fromNative((await startServer()).login), suppliersOf: () => [], output() {} };
    await types.get('local-exec').run({ ...request, config: fromNative({ command: 'true' }) }, call);
    expect(load).not.toHaveBeenCalled();
    await types.get('file').run({ ...request, config: fromNative({ content: '', destination: 'a' }) }, call);
    expect(load).toHaveBeenCalled();
  });
});

describe('remote-exec', () => {
  test('runs inline lines as one private file, by path, without set -e, in one command', async () => {
    const { run, home, seen } = await withHost();
    const inline = ['A=MARKER', 'false', 'ls -l $0 | cut -c1-10', 'head -n 1 $0', 'printf $A >&2'];
    const { lines } = await run('remote-exec', { inline });
    expect(new Set(lines)).toEqual(new Set(['#!/bin/sh', '-rwx------', 'MARKER']));
    expect(readdirSync(home)).toEqual([]);
    expect(seen.commands).toEqual([expect.not.stringContaining('MARKER')]);
  });

  test('runs scripts in order with their own interpreter, and stops at a failure', async () => {
    const { run, home, directory, login } = await withHost();
    writeFileSync(join(directory, 'a'), '#!/bin/cat\nfirst');
    writeFileSync(join(directory, 'b'), '\ufeffecho second\r\nexit 7\r\n');
    expect(await run('remote-exec', { scripts: ['a', 'b', 'a'] })).toEqual({
      lines: ['#!/bin/cat', 'first', 'second'],
      problems: [],
      error: `The script on 127.0.0.1:${login.port} ended with exit status 7.`,
    });
    expect(readdirSync(home)).toEqual([]);
  });

  test.each(['abort', 'drop'])('removes the script after %s', async (event) => {
    const { run, home, drop } = await withHost();
    const stop = new AbortController();
    const onLine = event === 'drop' ? drop : () => stop.abort(new Error('stopped'));
    const { error, lines } = await run('remote-exec', { inline: ['ls', 'sleep 60'] }, { signal: stop.signal, onLine });
    expect(lines).toEqual([expect.stringMatching(/^run_\d+\.sh$/)]);
    expect(error).toMatch(event === 'drop' ? /was lost/ : /stopped/);
    await vi.waitFor(() => expect(readdirSync(home)).toEqual([]), 5000);
  });

  test('scripts take turns at a fixed path, and never write through a link there', async () => {
    const { run, home } = await withHost();
    writeFileSync(join(home, 'other'), 'kept');
    symlinkSync('other', join(home, 'my script'));
    const connection = { script_path: 'my script' };
    const runs = ['a', 'b', 'c'].map((word) => run('remote-exec', { inline: [`echo ${word}`] }, { connection }));
    expect(await Promise.all(runs)).toEqual([printed('a'), printed('b'), printed('c')]);
    expect(readFileSync(join(home, 'other'), 'utf8')).toBe('kept');
    const { error } = await run('remote-exec', { inline: ['true'] }, { connection: { script_path: 'none/x' } });
    expect(error).toMatch(/status 126.*script_path/);
  });
});

describe('file', () => {
  test('writes content and files, and keeps the mode of a file that exists', async () => {
    const { run, home, directory } = await withHost();
    writeFileSync(join(directory, 'source'), Buffer.from([0, 255, 13, 10]));
    expect(await run('file', { content: '', destination: `a 'b' $(c)` })).toEqual(printed());
    chmodSync(join(home, `a 'b' $(c)`), 0o600);
    expect(await run('file', { source: '~/source', destination: `a 'b' $(c)` })).toEqual(printed());
    expect([...readFileSync(join(home, `a 'b' $(c)`))]).toEqual([0, 255, 13, 10]);
    expect(statSync(join(home, `a 'b' $(c)`)).mode & 0o777).toBe(0o600);
    const { error, lines } = await run('file', { content: 'x', destination: 'none/file' });
    expect([error, lines]).toEqual([expect.stringMatching(/^Copying to 127/), [expect.stringContaining('none/file')]]);
  });

  test.each([
    ['tree', 'old', 'old/tree'],
    ['tree', 'new', 'new'],
    ['tree/', 'old', 'old'],
  ])('copies the folder %s to %s as %s', async (source, destination, place) => {
    const { run, home, directory } = await withHost();
    mkdirSync(join(home, 'old'));
    mkdirSync(join(directory, 'tree/a b/empty'), { recursive: true });
    writeFileSync(join(directory, 'tree/a b/file'), 'text');
    symlinkSync('a b/file', join(directory, 'tree/link'));
    expect(await run('file', { source, destination })).toEqual(printed());
    expect(readdirSync(join(home, place), { recursive: true, encoding: 'utf8' }).sort()).toEqual([
      'a b',
      'a b/empty',
      'a b/file',
      'link',
    ]);
    expect(readFileSync(join(home, place, 'link'), 'utf8')).toBe('text');
  });
});

describe('refusals', () => {
  test.each([
    ['remote-exec', { inline: ['a', ''] }, {}, '"inline"'],
    ['remote-exec', { inline: ['a', null] }, {}, '"inline"'],
    ['remote-exec', { script: 'none' }, {}, '"none" cannot be read'],
    ['remote-exec', { script: 'a', inline: [] }, {}, 'exactly one'],
    ['file', { destination: 'a' }, {}, 'exactly one'],
    ['file', { source: 'none', destination: 'a' }, {}, 'leads to nothing'],
    ['file', { source: '.', destination: 'a' }, {}, 'a link to a folder above it'],
    ...Object.entries({
      type: 'winrm',
      target_platform: 'windows',
      proxy_scheme: 'socks5',
      https: true,
      insecure: true,
      use_ntlm: true,
      cacert: 'x',
      certificate: 'x',
      bastion_certificate: 'x',
      host: '',
      bastion_host: 'root@a',
      port: 70_000,
      proxy_host: 'without-port',
      agent: true,
    }).map(([name, value]) => ['remote-exec', { inline: ['true'] }, { [name]: value }, `"${name}"`]),
  ])('%s %j %j', async (type, config, connection, message) => {
    const { run, seen, directory } = await withHost();
    symlinkSync('.', join(directory, 'loop'));
    expect((await run(type, config, { connection })).problems).toEqual([expect.stringContaining(message)]);
    expect([seen.connections, existsSync(join(directory, 'known_hosts'))]).toEqual([0, false]);
  });

  test('an unknown argument is not judged early', async () => {
    const { provisioners } = await setUp();
    const report = vi.fn();
    const config = objectValue([
      ['inline', unknownValue()],
      ['script', stringValue('a')],
    ]);
    provisioners.types.get('remote-exec').validate(config, { report });
    provisioners.types.get('local-exec').validate(objectValue([['command', unknownValue()]]), { report });
    expect(report).not.toHaveBeenCalled();
  });

  test('a timeout without a unit is a warning', async () => {
    const { lines, problems } = await (
      await withHost()
    ).run('remote-exec', { inline: ['echo ran'] }, { connection: { timeout: '300' } });
    expect([lines, problems]).toEqual([['ran'], [expect.stringContaining('default of 5 minutes')]]);
  });
});

test('lines are the same however the output is cut', () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', 'é', '😀') });
  const property = fc.property(
    fc.array(line),
    fc.constantFrom('\n', '\r\n'),
    fc.integer({ min: 1, max: 9 }),
    (expected, end, step) => {
      const bytes = Buffer.from(expected.map((text) => text + end).join(''));
      const found = [];
      const lines = new Lines((text) => found.push(text));
      for (let at = 0; at < bytes.length; at += step) lines.write(bytes.subarray(at, at + step));
      lines.end();
      expect(found).toEqual(expected);
    },
  );
  fc.assert(property, { seed: 1 });
});
