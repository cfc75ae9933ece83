import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { describe, expect, onTestFinished, test } from 'vitest';
import { describeMethods } from '../../src/hosts/credentials.ts';
import { KnownHosts, SshPool } from '../../src/hosts/index.ts';
import { newKey, startServer, temporaryFolder } from './server.ts';

function newPool(file = join(temporaryFolder(), 'known_hosts')) {
  const pool = new SshPool(new KnownHosts(file));
  onTestFinished(() => pool.close());
  return { pool, file, reach: async (target) => (await pool.host(target).run('true')).status };
}

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { host: '127.0.0.1', port: server.address().port };
}

describe('connections', () => {
  test.each([10, 2])('25 commands share one connection to a server that allows %i sessions', async (maxSessions) => {
    const { target, seen } = await startServer({ maxSessions });
    const { reach } = newPool();
    expect(await Promise.all(Array.from({ length: 25 }, () => reach(target)))).toEqual(Array(25).fill(0));
    expect([seen.connections, seen.commands.length, seen.mostSessions]).toEqual([1, 25, maxSessions]);
  });

  test('a server that allows no session is an error', async () => {
    const { target } = await startServer({ maxSessions: 0 });
    await expect(newPool().reach(target)).rejects.toThrow(/would not run a command/);
  });

  test('wrong credentials do not ride on a connection made with right ones', async () => {
    const { target } = await startServer();
    const { reach } = newPool();
    await reach(target);
    await expect(reach({ ...target, password: 'wrong', timeoutMs: 600 })).rejects.toThrow(
      /within 0.6s: the login as "root" was refused \(tried: password, keyboard-interactive\)/,
    );
  });

  test('a refused login says so if there was nothing to log in with', () => {
    expect(describeMethods([{ type: 'none', username: 'root' }], [])).toContain('no key, SSH agent or password');
  });

  test('a command cut by a drop is not run again, and the next one reconnects', async () => {
    const { target, seen, drop } = await startServer();
    const host = newPool().pool.host(target);
    await expect(host.run('echo started; sleep 1', { onOutput: drop })).rejects.toThrow(/was lost.*not run again/);
    expect((await host.run('true')).status).toBe(0);
    drop();
    expect((await host.run('true')).status).toBe(0);
    expect([seen.connections, seen.commands.length]).toEqual([3, 3]);
  });

  test('waits for a host that listens late and has its users later still', async () => {
    const { target, stop } = await startServer();
    await stop();
    const reasons = [];
    const host = newPool().pool.host(target, (reason) => {
      if (reasons.push(reason) === 1) void startServer({ port: target.port, accepts: () => reasons.length > 1 });
    });
    expect((await host.run('true')).status).toBe(0);
    expect(reasons).toEqual(['the connection was refused', expect.stringContaining('was refused (tried')]);
  });

  test('a silent host ends in the timeout, or sooner on abort', async () => {
    const silent = { ...(await listening(createServer((socket) => socket.resume()))), user: 'root' };
    const { pool, reach } = newPool();
    await expect(reach({ ...silent, timeoutMs: 100 })).rejects.toThrow(`${silent.port} within 0.1s: it did not answer`);
    const patient = pool.host({ ...silent, timeoutMs: 1e12 });
    await expect(patient.run('true', { signal: AbortSignal.timeout(50) })).rejects.toThrow(/aborted/);
  });

  test('hosts behind a bastion share its connection', async () => {
    const [bastion, ...hosts] = await Promise.all([startServer(), startServer(), startServer()]);
    const { reach, file } = newPool();
    await Promise.all(hosts.map(({ target }) => reach({ ...target, bastion: bastion.login })));
    expect([bastion, ...hosts].map(({ seen }) => seen.connections)).toEqual([1, 1, 1]);
    expect(readFileSync(file, 'utf8').match(/"via"/g)).toHaveLength(2);
    await bastion.stop();
    await expect(reach({ ...hosts[0].target, bastion: bastion.login, timeoutMs: 400 })).rejects.toThrow(
      /at the bastion .*, the connection was refused/,
    );
  });

  test('goes through an HTTP proxy', async () => {
    const { target } = await startServer();
    const server = createHttpServer().on('connect', ({ url, headers }, socket) => {
      if (headers['proxy-authorization'] !== `Basic ${btoa('u:p')}`) return socket.end('HTTP/1.1 407 No\r\n\r\n');
      const onward = connect(Number(url.split(':')[1]), '127.0.0.1');
      onward.once('data', (greeting) => {
        socket.write(`HTTP/1.1 200 OK\r\n\r\n${greeting.toString()}`);
        onward.pipe(socket.on('error', () => {})).pipe(onward);
      });
    });
    const proxy = await listening(server);
    expect(await newPool().reach({ ...target, proxy: { ...proxy, user: 'u', password: 'p' } })).toBe(0);
    await expect(newPool().reach({ ...target, proxy })).rejects.toThrow(/status 407/);
  });
});

describe('credentials', () => {
  test.each(['rsa', 'ec', 'ed25519'])('a PKCS #8 %s key, saved with BOM and CRLF, signs', async (type) => {
    const { privateKey } = generateKeyPairSync(type, { modulusLength: 1024, namedCurve: 'P-384' });
    const pem = `\ufeff${privateKey.export({ format: 'pem', type: 'pkcs8' }).replaceAll('\n', '\r\n')}`;
    const accepts = ({ key, blob, signature, hashAlgo }) =>
      key && (!signature || ssh2.utils.parseKey(key.data).verify(blob, signature, hashAlgo) === true);
    const { target, seen } = await startServer({ accepts });
    expect(await newPool().reach({ ...target, password: undefined, privateKey: pem })).toBe(0);
    expect(seen.logins).toEqual(['publickey', 'publickey']);
  });

  test('a password answers a keyboard-interactive prompt', async () => {
    const { target } = await startServer({ accepts: ({ method }) => method === 'keyboard-interactive' });
    expect(await newPool().reach(target)).toBe(0);
  });

  test('an unusable key is refused before connecting, without being quoted', async () => {
    const { target, seen } = await startServer();
    const locked = ssh2.utils.generateKeyPairSync('ecdsa', {
      bits: 256,
      passphrase: 'x',
      cipher: 'aes256-cbc',
      rounds: 1,
    });
    const { reach } = newPool();
    await expect(reach({ ...target, privateKey: locked.private })).rejects.toThrow(/has a passphrase/);
    for (const privateKey of ['MARKER', locked.public, '-----BEGIN PRIVATE KEY-----\nMARKER']) {
      await expect(reach({ ...target, privateKey })).rejects.toThrow(/^(?!.*MARKER).*is not a private key/);
    }
    expect(seen.connections).toBe(0);
  });
});

describe('host keys', () => {
  async function rebuiltHost() {
    const first = await startServer();
    const target = { ...first.target, suppliers: ['vm.a'] };
    const { reach, file } = newPool();
    await reach(target);
    await first.stop();
    return { target, file, second: await startServer({ port: target.port }) };
  }

  test('a changed key is refused at once, before any credential, until its line is deleted', async () => {
    const { target, file, second } = await rebuiltHost();
    expect(statSync(file).mode & 0o777).toBe(0o600);
    await expect(newPool(file).reach(target)).rejects.toThrow(`begins with "[127.0.0.1]:${target.port}" from ${file}`);
    expect([second.seen.connections, second.seen.logins]).toEqual([1, []]);
    writeFileSync(file, readFileSync(file, 'utf8').replace(/^\[127.*\n/m, ''));
    expect(await newPool(file).reach(target)).toBe(0);
  });

  test('a key is forgotten only with a supplier that held the address', async () => {
    const { target, file } = await rebuiltHost();
    newPool(file).pool.machineDeleted({ address: 'vm.b', holds: () => true });
    newPool(file).pool.machineDeleted({ address: 'vm.a', holds: (host) => host === '127.0.0.2' });
    await expect(newPool(file).reach(target)).rejects.toThrow(/has changed/);
    newPool(file).pool.machineDeleted({ address: 'vm.a', holds: (host) => host === '127.0.0.1' });
    expect(await newPool(file).reach(target)).toBe(0);
  });

  test('a supplier that is named later counts, and its deletion ends the connection', async () => {
    const { target, seen } = await startServer();
    const { pool, reach, file } = newPool();
    await reach(target);
    await reach({ ...target, suppliers: ['vm.a["x y"]'] });
    newPool(file).pool.machineDeleted({ address: 'vm.a["x y"]', holds: () => true });
    expect(readFileSync(file, 'utf8')).not.toContain('127.0.0.1');
    pool.machineDeleted({ address: 'vm.a["x y"]', holds: () => true });
    await reach(target);
    expect(seen.connections).toBe(2);
  });

  test('a given key is asked for by its type, and nothing is remembered', async () => {
    const { target, keys, seen } = await startServer({ keys: [newKey(), newKey('rsa')] });
    const { reach, file } = newPool();
    await expect(reach({ ...target, hostKey: newKey().line })).rejects.toThrow(/not the one that was given/);
    await expect(reach({ ...target, hostKey: 'SHA256:abc' })).rejects.toThrow(/not a public key/);
    await expect(reach({ ...target, bastion: { ...target, hostKey: newKey().line } })).rejects.toThrow(/not the one/);
    expect(seen.logins).toEqual([]);
    expect(await reach({ ...target, hostKey: `${keys[1].line} root@host\n` })).toBe(0);
    expect(existsSync(file)).toBe(false);
  });

  test('the file may be edited by hand, and a damaged line is an error', async () => {
    const { target, seen } = await startServer();
    const file = join(temporaryFolder(), 'known_hosts');
    writeFileSync(file, `\ufeff# note\r\n\r\n[127.0.0.1]:${target.port} ${newKey().line} a comment`);
    await expect(newPool(file).reach(target)).rejects.toThrow(/has changed/);
    writeFileSync(file, '\n127.0.0.1 ssh-ed25519 AAAA\n');
    await expect(newPool(file).reach(target)).rejects.toThrow(`Line 2 of ${file}`);
    await expect(newPool(join(file, 'below')).reach(target)).rejects.toThrow(/cannot be kept/);
    expect(seen.logins).toEqual([]);
  });
});
