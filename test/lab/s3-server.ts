// A real S3-compatible server on loopback: SeaweedFS, which checks signatures and conditional writes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from './control-plane.ts';
import { program } from './programs.ts';

export interface S3Server {
  readonly url: string;
  readonly bucket: string;
  readonly accessKey: string;
  readonly secretKey: string;
  stop(): Promise<void>;
}

const START_LIMIT_MS = 90_000;

export async function startS3Server(): Promise<S3Server> {
  const folder = mkdtempSync(join(tmpdir(), 'clusterkit-s3-'));
  const [bucket, accessKey, secretKey] = ['states', 'lab-access-key', 'lab-secret-key'];
  const identity = {
    name: 'lab',
    credentials: [{ accessKey, secretKey }],
    actions: ['Admin', 'Read', 'Write', 'List', 'Tagging'],
  };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  mkdirSync(join(folder, 'data'));
  const flags: Record<string, string | number> = {
    dir: join(folder, 'data'),
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.peers': 'none',
    'master.telemetry': 'false',
    'master.volumeSizeLimitMB': 8,
    'volume.max': 30,
    'volume.minFreeSpace': 0,
    'filer.localSocket': join(folder, 'filer.sock'),
    s3: 'true',
    's3.config': join(folder, 's3.json'),
    's3.localSocket': join(folder, 's3.sock'),
    's3.port.iceberg': 0,
  };
  for (const part of ['master', 'volume', 'filer', 's3'])
    for (const name of [`${part}.port`, `${part}.port.grpc`]) flags[name] = await freePort();
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  const child = spawn(program('weed'), ['server', ...args], { cwd: folder, env: { HOME: folder } });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log = (log + text).slice(-4000)));
  const stop = async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
    rmSync(folder, { recursive: true });
  };
  const url = `http://127.0.0.1:${flags['s3.port']}`;
  // A bucket is a folder of the filer, and a first file shows that a volume is ready for it.
  const probe = `http://127.0.0.1:${flags['filer.port']}/buckets/${bucket}/ready`;
  const isReady = async () =>
    (await fetch(probe, { method: 'PUT', body: 'yes' })).ok && (await fetch(url)).status < 500;
  for (const start = Date.now(); !(await isReady().catch(() => false)); await sleep(200)) {
    if (child.exitCode === null && Date.now() - start < START_LIMIT_MS) continue;
    await stop();
    throw new Error(`SeaweedFS did not start:\n${log}`);
  }
  return { url, bucket, accessKey, secretKey, stop };
}
