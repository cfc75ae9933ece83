import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { onTestFinished } from 'vitest';

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'clusterkit-ssh-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function newKey(type = 'ec') {
  const { privateKey } = generateKeyPairSync(type, { namedCurve: 'P-256', modulusLength: 1024 });
  const secret = privateKey.export({ format: 'pem', type: type === 'ec' ? 'sec1' : 'pkcs1' });
  const parsed = ssh2.utils.parseKey(secret);
  return { secret, line: `${parsed.type} ${parsed.getPublicSSH().toString('base64')}` };
}

export function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function runSession(session, home, seen) {
  let terminal = false;
  let child;
  const signalGroup = (signal) => child?.exitCode === null && isRunning(-child.pid) && process.kill(-child.pid, signal);
  // A stand-in for a terminal: it merges the output and hangs up. The lab tests use a real one.
  session.on('pty', (accept) => {
    terminal = true;
    accept();
  });
  session.on('exec', (accept, _reject, { command }) => {
    seen.commands.push(command);
    const channel = accept();
    child = spawn('/bin/sh', ['-c', command], { cwd: home, env: { PATH: process.env.PATH }, detached: true });
    channel.pipe(child.stdin.on('error', () => {}));
    child.stdout.pipe(channel, { end: false });
    child.stderr.pipe(terminal ? channel : channel.stderr, { end: false });
    child.on('close', (status, signal) => {
      channel.exit(status ?? signal.slice(3));
      channel.end();
    });
  });
  return () => {
    if (terminal) signalGroup('SIGHUP');
    child?.stdin.end();
  };
}

/** ssh2's own server, which runs commands with sh in a folder of its own. Its password is `secret`. */
export async function startServer({ port = 0, keys = [newKey()], maxSessions = 10, accepts } = {}) {
  const home = temporaryFolder();
  const seen = { connections: 0, logins: [], commands: [], mostSessions: 0 };
  const sockets = new Set();
  const ssh = new ssh2.Server({ hostKeys: keys.map(({ secret }) => secret) }, (client) => {
    const sessions = new Set();
    client.on('error', () => {});
    client.on('close', () => sessions.forEach((end) => end()));
    client.on('authentication', (login) => {
      seen.logins.push(login.method);
      if (login.method === 'keyboard-interactive' && accepts?.(login)) {
        login.prompt('Password:', ([answer]) => (answer === 'secret' ? login.accept() : login.reject()));
      } else if (accepts ? accepts(login) : login.password === 'secret') login.accept();
      else login.reject();
    });
    client.on('session', (accept, reject) => {
      if (sessions.size >= maxSessions) return reject();
      const session = accept();
      const end = runSession(session, home, seen);
      seen.mostSessions = Math.max(seen.mostSessions, sessions.add(end).size);
      session.on('close', () => sessions.delete(end) && end());
    });
    client.on('tcpip', (accept, reject, { destIP, destPort }) => {
      const onward = connect({ host: destIP, port: destPort, noDelay: true }).on('error', reject);
      onward.on('connect', () => onward.pipe(accept()).pipe(onward));
      client.on('close', () => onward.destroy());
    });
  });
  const listener = createServer({ noDelay: true }, (socket) => {
    seen.connections++;
    sockets.add(socket);
    ssh.injectSocket(socket);
  });
  await once(listener.listen(port, '127.0.0.1'), 'listening');
  const drop = () => sockets.forEach((socket) => socket.destroy());
  const stop = () => new Promise((resolve) => listener.close(resolve) && drop());
  onTestFinished(stop);
  const login = { host: '127.0.0.1', port: listener.address().port, user: 'root', password: 'secret' };
  return { home, seen, keys, login, target: { ...login, timeoutMs: 10_000 }, drop, stop };
}
