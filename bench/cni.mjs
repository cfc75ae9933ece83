// Installs the lab's real CNI plugins from a server on loopback: with clusterkit, and with curl, sha256sum and tar.
//   scripts/isolated.sh node bench/cni.mjs [--runs 7] [--large-mib 600]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { measure, median } from './measure.mjs';

const { values } = parseArgs({
  options: { runs: { type: 'string', default: '7' }, 'large-mib': { type: 'string', default: '600' } },
});
const root = join(import.meta.dirname, '..');
const plugins = join(root, '.lab/lib/cni');
const cwd = mkdtempSync(join(tmpdir(), 'clusterkit-bench-'));
const env = { PATH: process.env.PATH, XDG_CACHE_HOME: join(cwd, 'cache') };
const shell = (script, ...args) => execFileSync('sh', ['-ec', script, 'sh', ...args], { cwd, env, encoding: 'utf8' });
const archiveName = (version) => `cni-plugins-linux-amd64-${version}.tgz`;

const SERVER = `const server = http.createServer((request, response) => {
  fs.appendFileSync('requests', request.url + '\\n');
  response.setHeader('content-length', fs.statSync('.' + request.url).size);
  fs.createReadStream('.' + request.url, { highWaterMark: 1 << 20 }).pipe(response);
}).listen(0, '127.0.0.1', () => console.log(server.address().port))`;

function publish(version, folder, level) {
  mkdirSync(join(cwd, version));
  shell(
    `cd ${version}; tar -cf - -C "$1" . | gzip -${level} >"$2"; sha256sum "$2" >"$2.sha256"`,
    folder,
    archiveName(version),
  );
}

function startCold() {
  for (const path of ['bin', 'fetched', 'cache/clusterkit/sha256', 'cache/clusterkit/cni'])
    rmSync(join(cwd, path), { recursive: true, force: true });
}

function compare(mirror) {
  const run = (command) => measure(command, { cwd, env, timeoutSeconds: 120 });
  const install = (version) =>
    run([
      process.execPath,
      'cli/clusterkit.cjs',
      'cni',
      'install',
      '-arch=amd64',
      '-dir=bin',
      `-mirror=${mirror}`,
      `-version=${version}`,
    ]);
  const file = archiveName('v1.3.0');
  const byHand = `mkdir fetched bin; cd fetched; curl -fsS -O $1/v1.3.0/${file} -O $1/v1.3.0/${file}.sha256; sha256sum -c ${file}.sha256; tar -xzf ${file} -C ../bin`;
  const requests = () => readFileSync(join(cwd, 'requests'), 'utf8');
  const rows = new Map(['curl, sha256sum and tar', 'clusterkit, cold', 'clusterkit, repeat'].map((name) => [name, []]));
  const [peer, cold, repeat] = rows.values();
  // This also fills V8's code cache, as any earlier use would have.
  install('v1.3.0');
  for (let pass = 0; pass < Number(values.runs); pass++) {
    startCold();
    peer.push(run(['sh', '-ec', byHand, 'sh', mirror]));
    startCold();
    cold.push(install('v1.3.0'));
    shell('diff -r bin "$1"', plugins);
    const before = requests();
    repeat.push(install('v1.3.0'));
    if (requests() !== before) throw new Error('A repeat used the network.');
  }
  shell('cp -p bin/vrf stamp; printf x | dd of=bin/vrf bs=1 seek=1000000 conv=notrunc 2>&1; touch -r stamp bin/vrf');
  if (!/^vrf +replaced$/m.test(install('v1.3.0').stdout)) throw new Error('A repeat missed one changed byte.');

  const mib = Number(values['large-mib']);
  shell(`mkdir large; head -c ${mib}M /dev/urandom >large/plugin`);
  publish('v9.0.0', join(cwd, 'large'), 1);
  startCold();
  rows.set(`clusterkit, cold, ${mib} MiB archive`, [install('v9.0.0')]);
  shell('cmp bin/plugin large/plugin');
  return rows;
}

const server = spawn(process.execPath, ['-e', SERVER], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
try {
  const [port] = await once(server.stdout, 'data');
  execFileSync(process.execPath, [join(root, 'packages/cli/bundle.mjs'), join(cwd, 'cli')]);
  publish('v1.3.0', plugins, 6);
  const rows = compare(`http://127.0.0.1:${Number(port)}`);
  console.log(
    shell(
      `du -m v1.3.0/*.tgz "$1" | cut -f1 | xargs printf 'The archive has %s MiB, and unpacks to %s MiB.\\n'`,
      plugins,
    ),
  );
  console.log('| Install | Median ms | Peak MiB |\n|---|---|---|');
  for (const [name, runs] of rows) {
    console.log(
      `| ${name} | ${median(runs.map(({ ms }) => ms)).toFixed(0)} | ${(Math.max(...runs.map(({ kib }) => kib)) / 1024).toFixed(0)} |`,
    );
  }
} finally {
  server.kill();
  rmSync(cwd, { recursive: true, force: true });
}
