// A fifth of the emulator's calls fail or lose their answer, and connections to a real sshd drop.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { project, runInProcess } from '../cli.ts';
import { LabHost, newKeyPair, SSH_PORT } from '../lab/hosts.ts';
import { SEED, seededRandom } from './points.ts';
import { convergeFiles, deploymentCloud, terraformCloud, untilDone, type Stage } from './scenes.ts';

const FAULTS = [
  { kind: 'error', status: 503 },
  { kind: 'error', status: 500 },
  { kind: 'lost-answer' },
  { kind: 'lost-answer', status: 502 },
] as const;

test.each([
  ['Terraform', terraformCloud],
  ['Deployment Manager', deploymentCloud],
])('%s converges on a failing API, and makes nothing twice', async (_, open) => {
  const random = seededRandom(SEED);
  const deletes = [];
  let [failing, struck, lift] = [false, 0, () => {}];
  const scene = await open({
    parallelism: 1,
    onRequest({ method, path, status }) {
      if (method === 'DELETE') deletes.push(path);
      if (status === 0 || status >= 500) struck++;
      const fault = FAULTS[Math.floor(random() * FAULTS.length * 5)];
      if (failing && fault) lift = scene.emulator.inject({ ...fault, on: '*', times: 1 });
    },
  });
  for (const stage of [1, 2, 0] as Stage[]) {
    failing = true;
    await untilDone(() => scene.run(stage));
    failing = false;
    lift();
    await scene.expectAt(stage);
    // What exists is just what is wanted, so only a delete could hide a second create.
    expect(deletes.splice(0).filter((path) => new RegExp(`/[a-z]{2,}${stage}\\b`).test(path))).toEqual([]);
  }
  expect(struck).toBeGreaterThan(5);
});

/** A real sshd behind a relay that cuts its first connections, each after a seeded number of bytes from the client. */
async function behindBadLine(address: string, cuts: number, longest: number) {
  const random = seededRandom(SEED);
  const key = newKeyPair();
  const host = await new LabHost('far', address, key.publicKey).start();
  const line = { cuts: 0 };
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: SSH_PORT, host: address, noDelay: true });
    let allowance = random() * longest;
    const cut = () => [near, far].forEach((socket) => socket.destroy());
    for (const socket of [near, far]) socket.on('error', cut);
    near.pipe(far).pipe(near);
    near.on('data', ({ length }) => {
      if ((allowance -= length) > 0 || line.cuts === cuts || near.destroyed) return;
      line.cuts++;
      cut();
    });
  });
  await once(relay.listen(0, address), 'listening');
  onTestFinished(() => void relay.close());
  return { host, key, line, port: (relay.address() as AddressInfo).port };
}

test('Converge converges over a connection that drops', async () => {
  const { host, key, line, port } = await behindBadLine('127.41.0.1', 5, 14_000);
  mkdirSync(host.path('/tmp/site'));
  const flags = ['-ssh', `root@${host.address}:${port}`, '-ssh-key', key.path, '-parallelism=1'];
  const env = { XDG_STATE_HOME: project(), SSH_AUTH_SOCK: undefined };
  const scene = convergeFiles(flags, env, { folder: '/tmp/site', seenAt: host.path('/tmp/site') });
  await untilDone(() => scene.run(1));
  await scene.expectAt(1);
  expect(line.cuts).toBeGreaterThan(1);
});

test('a provisioner whose connection drops leaves its resource tainted, until one runs to its end', async () => {
  const { host, key, line, port } = await behindBadLine('127.41.0.2', 3, 5000);
  const cwd = project({
    'main.tf': `resource "terraform_data" "a" {
      count = 4
      connection {
        host        = "${host.address}"
        port        = ${port}
        private_key = file("${key.path}")
        agent       = false
      }
      provisioner "remote-exec" { inline = ["echo \${self.id} >>/tmp/provisioned"] }
    }
    output "ids" { value = join(" ", terraform_data.a[*].id) }`,
  });
  await untilDone(() => runInProcess(['apply', '-auto-approve', '-parallelism=1'], { cwd }));
  const ids = (await runInProcess(['output', '-raw', 'ids'], { cwd })).stdout.split(' ');
  const provisioned = host.read('/tmp/provisioned').split('\n');
  expect(ids.map((id) => provisioned.filter((each) => each === id).length)).toEqual([1, 1, 1, 1]);
  expect(line.cuts).toBeGreaterThan(1);
});
