import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { KnownHosts, localHost, quoteShell, SshPool } from '../../src/hosts/index.ts';
import { startServer, temporaryFolder } from './server.ts';

const text = (bytes) => Buffer.from(bytes).toString();

const kinds = {
  local() {
    const home = temporaryFolder();
    return { home, host: localHost({ directory: home, env: { PATH: process.env.PATH } }) };
  },
  async ssh() {
    const { home, target } = await startServer();
    const pool = new SshPool(new KnownHosts(join(temporaryFolder(), 'known_hosts')));
    onTestFinished(() => pool.close());
    return { home, host: pool.host(target) };
  },
};

describe.each(Object.keys(kinds))('the %s host', (kind) => {
  test('gives status and both streams, with or without input', async () => {
    const { host } = await kinds[kind]();
    const { status, stdout, stderr } = await host.run('cat; echo oops >&2; exit 3', { input: 'héllo' });
    expect([status, text(stdout), text(stderr)]).toEqual([3, 'héllo', 'oops\n']);
    expect((await host.run('cat')).stdout).toHaveLength(0);
    expect((await host.run('kill -9 $$')).status).toBe(137);
    expect((await host.run('true', { input: Buffer.alloc(1 << 20) })).status).toBe(0);
  });

  test('passes any quoted text through unchanged', async () => {
    const { host } = await kinds[kind]();
    const word = fc.string({ unit: fc.constantFrom(...`'"\\$\`!*~ \n;&|(){}#-aé`.split('')) });
    const echoed = fc.asyncProperty(fc.array(word, { minLength: 10 }), async (words) => {
      const { stdout } = await host.run(`printf '%s\\0' ${words.map(quoteShell).join(' ')}`);
      expect(text(stdout).split('\0').slice(0, -1)).toEqual(words);
    });
    await fc.assert(echoed, { seed: 1, numRuns: 10 });
  });

  test('writes, reads and describes files, whatever their names', async () => {
    const { host, home } = await kinds[kind]();
    const [name, bytes] = [`-a 'b' $(c)\n`, randomBytes(300_000)];
    await host.write(name, bytes);
    expect(bytes.equals(await host.read(name))).toBe(true);
    const owner = { uid: process.getuid(), gid: expect.any(Number) };
    expect(await host.stat(name)).toEqual({ kind: 'file', size: bytes.length, mode: 0o600, ...owner });
    await host.write(name, '', { mode: 0o4754 });
    symlinkSync(name, join(home, 'link'));
    expect(await host.stat('link')).toMatchObject({ kind: 'file', size: 0, mode: 0o4754 });
    chmodSync(home, 0o1770);
    expect(await host.stat(home)).toMatchObject({ kind: 'directory', mode: 0o1770 });
    expect(await host.stat('/dev/null')).toMatchObject({ kind: 'other', size: 0 });
    expect([await host.read('none'), await host.stat('none'), await host.stat('link/x')]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    await expect(host.read(home)).rejects.toThrow(/directory/);
  });

  test('leaves the old file, and nothing else, when a write fails', async () => {
    const { host, home } = await kinds[kind]();
    writeFileSync(join(home, 'file'), 'old');
    mkdirSync(join(home, 'folder'));
    await expect(host.write('file', { size: 9, open: () => [Buffer.from('new')] })).rejects.toThrow(/changed in size/);
    await expect(host.write('folder', 'new')).rejects.toThrow(/folder/);
    await expect(host.write('none/file', 'new')).rejects.toThrow(/none\/file/);
    await vi.waitFor(() => expect(readdirSync(home, { recursive: true })).toEqual(['file', 'folder']));
    expect(readFileSync(join(home, 'file'), 'utf8')).toBe('old');
  });

  test('ends a command and its children on abort', async () => {
    const { host, home } = await kinds[kind]();
    const stop = new AbortController();
    const child = `trap 'touch ended; exit' TERM; echo started; while :; do sleep 0.05; done`;
    const options = { signal: stop.signal, input: 'x', onOutput: () => stop.abort(new Error('stopped')) };
    await expect(host.run(`(${child}) 2>&- & wait`, options)).rejects.toThrow('stopped');
    await vi.waitFor(() => expect(existsSync(join(home, 'ended'))).toBe(true), 5000);
    expect((await host.run('true')).status).toBe(0);
  });
});
