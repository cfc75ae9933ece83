// The kinds that change a system, on lab hosts: real sshd over private /etc, /var/lib, /home and /tmp.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';
import { LabHost, newKeyPair, SSH_PORT } from '../../../../test/lab/hosts.ts';
import { program } from '../../../../test/lab/programs.ts';
import { archiveOf, startMirror, type Entries } from '../../../cni/test/mirror.ts';

const fixture = (name: string) => join(import.meta.dirname, 'fixtures', name);
let machines = 0;

async function scene(count = 1) {
  const key = newKeyPair();
  const hosts = await Promise.all(
    Array.from({ length: count }, () => new LabHost('converge', `127.56.0.${++machines}`, key.publicKey).start()),
  );
  const host = hosts[0]!;
  const cwd = project();
  const ssh = ['--ssh-key', key.path, ...hosts.flatMap(({ address }) => ['--ssh', `root@${address}:${SSH_PORT}`])];
  const run = (...words: string[]) =>
    runInProcess([...words, ...ssh], {
      cwd,
      env: { XDG_STATE_HOME: cwd, XDG_CACHE_HOME: cwd, SSH_AUTH_SOCK: undefined },
    });
  const apply = (text: string) => {
    writeFiles(cwd, { 'main.hcl': text });
    return run('apply', '-auto-approve', 'main.hcl');
  };
  /** Applies, and then finds nothing left to do. */
  const converge = async (text: string) => {
    expect(await apply(text)).toMatchObject({ code: 0, stderr: '' });
    expect((await run('plan', 'main.hcl')).stdout).toContain('No changes.');
  };
  return {
    hosts,
    host,
    run,
    apply,
    converge,
    put: (files: Record<string, string | Buffer>) => writeFiles(host.path(''), files),
  };
}

test('chained modules install every plugin from one download for each host, and clean up', async () => {
  program('curl');
  const { hosts, host, run } = await scene(2);
  const mirror = await startMirror();
  await mirror.publish('/all.tgz', { 'bin/bridge': 'b', 'bin/ptp': 'p', 'bin/tuning': 't' });
  const file = [fixture('plugins.hcl'), '-p', `archive=${mirror.url}/all.tgz`];
  const applied = await run('apply', '-auto-approve', ...file);
  expect(applied).toMatchObject({ code: 0, stderr: '' });
  expect(applied.stdout.match(/task\.fetch will be updated/g)).toHaveLength(6);
  expect(mirror.requests).toHaveLength(2);
  for (const each of hosts)
    expect([each.list('/etc/plugins/bin'), each.list('/tmp')]).toEqual([['bridge', 'ptp', 'tuning'], []]);
  expect((await run('plan', '-detailed-exitcode', ...file)).code).toBe(0);
  chmodSync(host.path('/etc/plugins/bin/ptp'), 0o600);
  expect((await run('plan', ...file)).stdout).toMatch(
    /module\.ptp\.file\.mode\.runnable[^]*"0600" -> "0755"[^]*0 to add, 1 to change/,
  );
});

test('files, users and groups', async () => {
  const { host, converge, apply, put } = await scene();
  const path = "/home/it's $(here)";
  put({ '/etc/kept': 'old\n' });
  await converge(`
    user.group "g" { name = "crew", gid = 4000 }
    user.user "u" {
      username = "ann", uid = 4001, groupname = "{{lookup \`user.group.g.name\`}}", name = "Ann O'Neil"
      create_home = true, home_dir = "/home/ann", expiry = "2040-02-03"
    }
    file.directory "d" { destination = "${path}/a", create_all = "true" }
    file.content "new" { destination = "{{lookup \`file.directory.d.destination\`}}/f", content = "{{env \`HOME\`}} \\x00é" }
    file.content "kept" { destination = "/etc/kept", content = "new\\n" }
    file.owner "o" { destination = "${path}", user = "ann", gid = 4000, recursive = true, depends = ["user.user.u", "file.content.new"] }`);
  expect(host.read('/etc/passwd')).toContain("ann:x:4001:4000:Ann O'Neil:/home/ann:");
  expect([host.read(`${path}/a/f`), host.read('/etc/kept')]).toEqual(['/root \0é', 'new\n']);
  expect(statSync(host.path(`${path}/a/f`))).toMatchObject({ uid: 4001, gid: 4000, mode: 0o100600 });
  expect(statSync(host.path('/etc/kept')).mode).toBe(0o100644);

  await converge(`user.user "u" { username = "ann", new_username = "bea", home_dir = "/home/bea", move_dir = true }
    user.group "g" { name = "crew", new_name = "team", depends = ["user.user.u"] }`);
  expect([host.list('/home').includes('bea'), host.read('/etc/group').includes('team:x:4000:')]).toEqual([true, true]);
  expect((await apply('user.user "u" { username = "bea", uid = 1, state = "absent" }')).stderr).toContain(
    'Will not delete',
  );
  await converge(
    'user.user "u" { username = "4001", state = "absent" }\nuser.group "g" { name = "999", state = "absent" }',
  );
  expect(host.read('/etc/passwd') + host.read('/etc/group')).toMatch(/bea:x:4001[^]*docker:x:999/);
  expect((await apply('user.user "u" { username = "bea", expiry = "2040-02-31" }')).stderr).toContain('must be a date');
  await converge(
    'user.user "u" { username = "bea", state = "absent" }\nuser.group "g" { name = "team", state = "absent", depends = ["user.user.u"] }',
  );
  expect(host.read('/etc/passwd') + host.read('/etc/group')).not.toMatch(/bea|team/);
});

test('file.fetch and unarchive verify, and replace only by force', async () => {
  const { host, converge, apply, put } = await scene();
  const mirror = await startMirror();
  const archive = await archiveOf({ 'a/one': '1', two: '2', link: { type: 'symlink', linkname: 'two' } });
  await mirror.publish('/a.tgz', archive);
  const fetching = (hash: string, rest = '') =>
    `file.fetch "f" { source = "${mirror.url}/a.tgz", destination = "/tmp/in/a.tgz", hash_type = "md5", hash = "${hash}", ${rest} }\n`;
  const unpacking = (rest: string) => `unarchive "u" { source = "/tmp/in/a.tgz", destination = "/home", ${rest} }`;
  const md5 = createHash('md5').update(archive).digest('hex');
  expect((await apply(fetching('0'.repeat(32)))).stderr).toContain(md5);
  expect(host.list('/tmp/in')).toEqual([]);
  await converge(fetching(md5) + unpacking('depends = ["file.fetch.f"]'));
  expect([host.read('/home/a/one'), host.read('/home/link'), host.list('/tmp')]).toEqual(['1', '2', ['in']]);

  put({ '/tmp/other': 'other' });
  rmSync(host.path('/home/two'));
  symlinkSync('../tmp/other', host.path('/home/two'));
  expect((await apply(unpacking(''))).stderr).toContain('two is in the destination with other content');
  await converge(unpacking('force = true'));
  expect([lstatSync(host.path('/home/two')).isFile(), host.read('/tmp/other')]).toEqual([true, 'other']);

  put({ '/tmp/in/a.tgz': await archiveOf({ '../escaped': 'x' }) });
  expect((await apply(unpacking('force = true'))).code).toBe(1);
  expect([existsSync(host.path('/escaped')), host.list('/tmp')]).toEqual([false, ['in', 'other']]);
  expect((await apply(fetching(md5))).stderr).toContain('Checksum mismatch');
  await converge(fetching(md5, 'force = true'));
});

test('unarchive reads each format, with the modes that Converge gives', async () => {
  const { host, converge, put } = await scene();
  const source = project({ 'all/private/key': 'k', "all/-it's $(odd)": 'o', 'all/program': 'p' });
  for (const name of ['zip', 'unzip', 'bzip2', 'xz']) program(name);
  const packing = `cd all; chmod 700 private; chmod 4777 program; ln -s ../program private/link; zip -qry '../a[1].zip' .
    for end in tar tar.gz tgz tar.bz2 tbz2 tar.xz txz; do tar -caf "../a[1].$end" .; done
    gzip <program >../one.gz; bzip2 <program >../two.bz2`;
  execFileSync('sh', ['-ec', packing], { cwd: source });
  const archives = ['zip', 'tar', 'tar.gz', 'tgz', 'tar.bz2', 'tbz2', 'tar.xz', 'txz'].map((end) => `a[1].${end}`);
  for (const name of [...archives, 'one.gz', 'two.bz2']) put({ [`/root/${name}`]: readFileSync(join(source, name)) });
  symlinkSync('one.gz', host.path('/root/latest.gz'));
  const names = [...archives, 'latest.gz', 'two.bz2'];
  for (const name of names) mkdirSync(host.path(`/home/${name}`), 0o750);
  await converge(
    names
      .map((name, index) => `unarchive "u${index}" { source = "/root/${name}", destination = "/home/${name}" }`)
      .join('\n'),
  );
  for (const name of archives) {
    const modes = ['', 'private', 'program'].map((path) => statSync(host.path(`/home/${name}/${path}`)).mode & 0o7777);
    const texts = ["-it's $(odd)", 'private/key', 'private/link'].map((path) => host.read(`/home/${name}/${path}`));
    expect({ name, modes, texts }).toEqual({ name, modes: [0o750, 0o700, 0o755], texts: ['o', 'k', 'p'] });
  }
  expect([host.read('/home/latest.gz/latest'), host.read('/home/two.bz2/two'), host.list('/tmp')]).toEqual([
    'p',
    'p',
    [],
  ]);
});

test('unarchive writes nothing of an archive that it cannot write whole and safely', async () => {
  const { host, apply, put } = await scene();
  put({ '/home/in/folder/kept': 'x' });
  const link = (linkname: string) => ({ type: 'symlink' as const, linkname });
  const cases: [Entries, string][] = [
    [{ link: link('/tmp') }, 'leads out'],
    [{ 'a/link': link('../..') }, 'leads out'],
    [{ here: link('.'), link: link('here/..') }, 'leads out'],
    [{ pipe: { type: 'fifo' } }, 'device or a pipe'],
    [{ folder: 'a file' }, 'is a folder in the destination'],
  ];
  for (const [entries, reason] of cases) {
    put({ '/root/a.tgz': await archiveOf({ first: '1', ...entries }) });
    const { stderr } = await apply('unarchive "u" { source = "/root/a.tgz", destination = "/home/in", force = true }');
    expect(stderr).toContain(reason);
    expect(host.list('/home/in')).toEqual(['folder']);
  }
});

test('a new version is fetched over the old, which keeps its mode and owner, and is unpacked in the same run', async () => {
  const { host, converge, put } = await scene();
  const mirror = await startMirror();
  const hash = await mirror.publish('/a.tgz', { program: 'new' });
  put({ '/root/a.tgz': await archiveOf({ program: 'old' }), '/home/program': 'old' });
  chmodSync(host.path('/root/a.tgz'), 0o640);
  chownSync(host.path('/root/a.tgz'), 1000, 999);
  const pinned = `hash_type = "sha256", hash = "${hash}", force = true`;
  await converge(`file.fetch "f" { source = "${mirror.url}/a.tgz", destination = "/root/a.tgz", ${pinned} }
    unarchive "u" { source = "{{lookup \`file.fetch.f.destination\`}}", destination = "/home", ${pinned} }`);
  expect(host.read('/home/program')).toBe('new');
  expect(statSync(host.path('/root/a.tgz'))).toMatchObject({ uid: 1000, gid: 999, mode: 0o100640 });
});

test('file.owner tells both the name and the number, and a query that cannot run warns', async () => {
  const { host, converge, apply } = await scene();
  const lookups = ['username', 'uid', 'group', 'gid'].map((name) => `{{lookup \`file.owner.o.${name}\`}}`);
  await converge(`file.owner "o" { destination = "/home/lab", user = "lab", gid = 999 }
    file.content "c" { destination = "/tmp/owner", content = "${lookups.join(' ')}" }`);
  expect(host.read('/tmp/owner')).toBe('lab 1000 docker 999');
  for (const setting of ['dir = "/absent"', 'interpreter = "/absent"']) {
    const { stdout, stderr } = await apply(`task.query "q" { query = "echo", ${setting} }`);
    expect(stdout + stderr).toContain('The query could not run');
  }
});

test('package.apt, with the real apt and a repository of one package', async () => {
  const { host, converge, put } = await scene();
  const control = 'Package: lab-sample\nVersion: 1.0\nArchitecture: all\nMaintainer: lab\nDescription: sample\n';
  const source = project({ 'package/DEBIAN/control': control, 'package/etc/lab-sample': 'x' });
  execFileSync(program('dpkg-deb'), ['-b', 'package', 'sample.deb'], { cwd: source });
  const deb = readFileSync(join(source, 'sample.deb'));
  // Nothing of the machine's own apt stays: no sources, hooks, packages or cache.
  rmSync(host.path('/etc/apt'), { recursive: true });
  put({
    '/etc/apt/apt.conf': 'Dir::Cache "/tmp/cache";\n',
    '/etc/apt/sources.list': 'deb [trusted=yes] file:/tmp/repository ./\n',
    '/var/lib/dpkg/status': '',
    '/var/lib/dpkg/statoverride': '',
    '/var/lib/dpkg/triggers/File': '',
    '/tmp/cache/archives/partial/.keep': '',
    '/var/log/apt/.keep': '',
    '/tmp/repository/sample.deb': deb,
    '/tmp/repository/Packages': `${control}Filename: ./sample.deb\nSize: ${deb.length}\nSHA256: ${createHash('sha256').update(deb).digest('hex')}\n`,
  });
  await converge(`task "update" { check = "apt-cache show lab-sample", apply = "apt-get update" }
    package.apt "p" { name = "lab-sample=1.0", depends = ["task.update"] }`);
  expect(host.read('/etc/lab-sample')).toBe('x');
  await converge('package.apt "p" { name = "lab-sample", state = "absent" }');
  expect(existsSync(host.path('/etc/lab-sample'))).toBe(false);
});

test('docker, systemd and rpm send the right commands to stand-ins', async () => {
  const { host, converge, apply, put } = await scene();
  for (const name of ['docker', 'systemctl', 'rpm', 'yum'])
    copyFileSync(fixture('stand-in'), host.path(`/usr/local/bin/${name}`));
  mkdirSync(host.path('/tmp/answers'));
  const answer = (folder: string, answers: Record<string, unknown>) =>
    put(
      Object.fromEntries(
        Object.entries(answers).map(([line, each]) => [
          `/tmp/${folder}/${line}`,
          typeof each === 'string' ? each : JSON.stringify([each]),
        ]),
      ),
    );
  const sends = async (text: string, after: Record<string, unknown>, ...commands: string[]) => {
    answer('after', after);
    await converge(text);
    expect(host.takeCommands()).toEqual(commands);
  };

  await sends('package.rpm "p" { name = "mc" }', { 'rpm -q mc': 'mc-1' }, 'yum install -y mc');
  answer('answers', { 'systemctl show web': 'Id=web.service\nActiveState=failed\n' });
  const unit = `systemd.unit.state "u" { unit = "web", state = "running" }
    file.content "c" { destination = "/tmp/user", content = "{{lookup \`systemd.unit.state.u.service_properties.User\`}}" }`;
  await sends(unit, { 'systemctl show web': 'Id=web.service\nActiveState=active\nUser=www\n' }, 'systemctl start web');
  expect(host.read('/tmp/user')).toBe('www');
  await apply('systemd.unit.state "u" { unit = "web", state = "restarted", reload = true, signal_name = "usr1" }');
  expect(host.takeCommands()).toEqual([
    'systemctl kill --signal=SIGUSR1 web',
    'systemctl reload web',
    'systemctl restart web',
  ]);

  const image = { Id: 'sha256:1', Config: { Cmd: ['serve'], Env: ['PATH=/bin'] } };
  await sends(
    'docker.image "i" { name = "web", tag = "1", inactivity_timeout = "60s" }',
    { 'docker image inspect web:1': image },
    'docker pull web:1',
  );
  answer('answers', { 'docker volume inspect v': { Driver: 'local', Labels: null } });
  await sends('docker.volume "v" { name = "v", labels { a = "b" } }', {});
  await sends(
    'docker.volume "v" { name = "v", force = true, labels { a = "b" } }',
    { 'docker volume inspect v': { Driver: 'local', Labels: { a: 'b' } } },
    'docker volume rm v',
    'docker volume create --driver local --label a=b v',
  );
  await sends(
    'docker.network "n" { name = "n", force = true, ipam_config { subnet = "10.9.0.0/24", aux_addresses { r = "10.9.0.4" } } }',
    {
      'docker network inspect n': {
        Driver: 'bridge',
        IPAM: { Config: [{ Subnet: '10.9.0.0/24', Gateway: '10.9.0.1', AuxiliaryAddresses: { r: '10.9.0.4' } }] },
      },
    },
    'docker network create --driver bridge --ipam-driver default --subnet 10.9.0.0/24 --aux-address r=10.9.0.4 n',
  );
  const container = (Status: string, secret: string) => ({
    'docker container inspect c': {
      Image: image.Id,
      State: { Status },
      Config: { Cmd: ['serve'], Env: ['PATH=/bin', `SECRET=${secret}`], ExposedPorts: { '80/tcp': {} } },
      HostConfig: {
        NetworkMode: 'bridge',
        Binds: ['v:/data'],
        PortBindings: { '80/tcp': [{ HostIp: '', HostPort: '8080' }] },
      },
      NetworkSettings: { Networks: { bridge: {}, n: {} } },
    },
  });
  const declared =
    'docker.container "c" { name = "c", image = "web:1", force = true, ports = ["8080:80"], volumes = ["v:/data"], networks = ["n"], env { SECRET = "s" } }';
  const making = [
    'docker create --name c --env-file /dev/stdin --publish 8080:80 --network default --volume v:/data web:1 < SECRET=s',
    'docker network connect n c',
    'docker start c',
  ];
  await sends(declared, container('running', 's'), ...making);
  answer('answers', container('exited', 's'));
  await sends(declared, {}, 'docker start c');
  answer('answers', container('running', 'stale'));
  await sends(declared, {}, 'docker rm --force c', ...making);
});
