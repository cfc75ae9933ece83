// Plans of k3s resources, through the command line. None reaches a host.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseCertificate } from '@clusterkit/providers-core/x509';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../test/cli.ts';
import { expiryOf } from '../src/credentials/authorities.ts';
import { authorityFileNames, generateCertificates, generateRoot } from '../src/internal.ts';

const node = (role, name, more = '') => `${role} {\nname = "${name}"\nhost = "${name}.invalid"\n${more}\n}`;
const cluster = (body, version = 'version = "v1.31.2+k3s1"') =>
  `resource "k3s_cluster" "main" {\n${version}\n${node('server', 's1')}\n${body}\n}\n`;

async function run(cwd, ...args) {
  const { code, stdout, stderr } = await runInProcess([...args, '-no-color'], {
    cwd,
    env: { HOME: cwd, NO_PROXY: '*' },
  });
  return { code, text: (stdout + stderr).replace(/[\s│]+/g, ' ') };
}

async function applied(cwd, main) {
  writeFiles(cwd, { 'main.tf': main });
  expect(await run(cwd, 'apply', '-auto-approve')).toMatchObject({ code: 0 });
  const { resources } = JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8'));
  return Object.fromEntries(resources.map(({ type, instances }) => [type, instances[0].attributes]));
}

const MISTAKES = [
  ['server { # here\nname = "s2"\nhost = "s2.invalid"\n}', 'Even number of servers'],
  ['service_cidrs = ["10.42.128.0/24"] # here', 'Overlapping CIDRs'],
  ['cluster_cidrs = ["10.42.0.0/33"] # here', 'Invalid CIDR'],
  ['service_cidrs = ["fd00:43::/112"] # here', 'Mismatched address families'],
  [node('agent', 'a', 'ips = ["10.42.0.9"] # here'), 'Overlapping CIDRs'],
  ['config = { flanel-iface = "eth1" } # here', 'Unknown k3s key "flanel-iface".*flannel-iface'],
  ['flags = ["--disabel=traefik"] # here', 'Unknown k3s key "disabel"'],
  ['flags = ["--disable", "traefik"] # here', 'Invalid flag'],
  ['config = { token = "x" } # here', 'The k3s key "token" cannot be set'],
  ['config = { supervisor-port = 9345 } # here', 'Set https-listen-port'],
  ['agent_config = { tls-san = ["a"] } # here', 'is for servers'],
  ['config = { write-kubeconfig-mode = 644 } # here', 'Invalid value for'],
  ['config = "debug" # here', 'Invalid argument value'],
  ['agent {\nname = "s1" # here\nhost = "b.invalid"\n}', 'Duplicate node name'],
  ['agent {\nname = "Big" # here\nhost = "b.invalid"\n}', 'Invalid node name[^]*"Big" is not a DNS name'],
  [node('agent', 'a', 'taints = { a = "b" } # here'), 'Invalid taint'],
  [node('agent', 'a', 'labels = { "a b" = "c" } # here'), 'Invalid key in labels'],
  ['agent { # here\nname = "a"\nhost = "a.invalid"\nconfig = { data-dir = "/var" }\n}', 'Invalid data-dir'],
  ['drain_timeout = "0s" # here', 'Invalid argument value'],
  ['env = { K3S_TOKEN = "x" } # here', 'Invalid argument value'],
  ['token = "K10short" # here', 'Invalid token'],
  ['certificates = { "request-header-key-ca.crt" = "x" } # here', 'Invalid CA file'],
  ['cni_plugins { # here\nversion = "newest"\n}', 'Invalid cni_plugins'],
];

test.each(MISTAKES)('%s is refused with its line', async (body, summary) => {
  const main = cluster(body);
  const line = main.split('\n').findIndex((text) => text.includes('# here')) + 1;
  const { code, text } = await run(project({ 'main.tf': main }), 'plan');
  expect(code).toBe(1);
  expect(text).toMatch(new RegExp(summary));
  expect(text).toContain(`main.tf line ${line}`);
});

const LATER = 'resource "terraform_data" "later" {}\nlocals { later = terraform_data.later.id }\n';

test('mistakes are found while the hosts are still unknown', async () => {
  const body = 'agent {\nname = "s1"\nhost = local.later\n}\nconfig = { flanel-iface = local.later }';
  const { text } = await run(project({ 'main.tf': cluster(body) + LATER }), 'plan');
  expect(text).toMatch(/Duplicate node name/);
  expect(text).toMatch(/Unknown k3s key/);
});

test.each([
  'agent {\nname = local.later\nhost = local.later\nips = [local.later]\nlabels = { a = local.later }\ntaints = { a = local.later }\n}',
  'dynamic "server" {\nfor_each = split(",", local.later)\ncontent {\nname = server.value\nhost = server.value\n}\n}',
  'cluster_cidrs = split(",", local.later)\nservice_cidrs = ["10.42.0.0/16"]',
  'token = local.later\napi_host = local.later\nflags = [local.later]\nenv = { A = local.later }',
  'certificates = { "server-ca.crt" = local.later, "server-ca.key" = local.later }',
  `${node('server', 's2')}\ndatastore {\nendpoint = local.later\n}`,
  'config = jsondecode(local.later)\ncni_plugins {\nurl = "https://a.invalid/a.tgz"\nsha256 = local.later\n}',
])('an unknown value is no mistake: %s', async (body) => {
  expect(await run(project({ 'main.tf': cluster(body) + LATER }), 'plan')).toMatchObject({ code: 0 });
});

test('a channel is chosen by its id, and a misspelt one gets a hint', async () => {
  const data = [
    { id: 'latest', latest: 'v1.33.0+k3s1' },
    { id: 'stable', latest: 'v1.32.1+k3s1' },
  ];
  const server = createServer((_request, response) => response.end(JSON.stringify({ data })));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `channel_url = "http://127.0.0.1:${server.address().port}"`;
  expect((await run(project({ 'main.tf': cluster('', url) }), 'plan')).text).toContain('version = "v1.32.1+k3s1"');
  const { text } = await run(project({ 'main.tf': cluster('channel = "stabel"', url) }), 'plan');
  expect(text).toMatch(/Unknown channel.*line 8.*"stable"/);
});

test("the guide's example plans", async () => {
  const [, main] = /```hcl\n(.*?)```/s.exec(readFileSync(join(import.meta.dirname, '../../../docs/k3s.md'), 'utf8'));
  const pinned = main.replace('channel = "stable"', 'version = "v1.31.2+k3s1"');
  expect(pinned).not.toBe(main);
  expect((await run(project({ 'main.tf': pinned }), 'plan')).text).toContain('1 to add');
});

test('each revision of k3s_certificates changes only its own part', async () => {
  const cwd = project();
  const step = async (body) => (await applied(cwd, `resource "k3s_certificates" "a" {\n${body}\n}`)).k3s_certificates;
  const first = await step('');
  expect(Object.keys(first.files).sort()).toEqual([...authorityFileNames].sort());
  expect(first.files['etcd/peer-ca.crt'].endsWith(first.root_certificate)).toBe(true);

  const second = await step('ca_revision = 1');
  const changed = (before, after) => authorityFileNames.filter((name) => before.files[name] !== after.files[name]);
  expect(changed(first, second)).toHaveLength(10);
  expect([second.server_token, second.root_key]).toEqual([first.server_token, first.root_key]);

  const third = await step('ca_revision = 1\nservice_key_revision = 1\ntoken_revision = 1');
  expect(changed(second, third)).toEqual(['service.key']);
  expect(third.files['service.key'].endsWith(first.files['service.key'])).toBe(true);
  expect(third.server_token).not.toBe(first.server_token);
});

test("CAs chain to the user's root, and the plan warns of their expiry", async () => {
  const root = await generateRoot();
  const cwd = project({ 'root.crt': root.certificate, 'root.key': root.key });
  const main =
    'resource "k3s_certificates" "a" {\nroot_certificate = file("root.crt")\nroot_key = file("root.key")\nvalidity_days = 30\n}';
  const { files, expires_at } = (await applied(cwd, main)).k3s_certificates;
  expect(parseCertificate(files['client-ca.crt']).x509.checkIssued(parseCertificate(root.certificate).x509)).toBe(true);
  expect((await run(cwd, 'plan')).text).toContain(`expires at ${expires_at}`);
  writeFiles(cwd, { 'root.key': (await generateRoot()).key });
  expect((await run(cwd, 'plan')).text).toMatch(/root cannot be used.*line 2/);
});

test('k3s_kubeconfig names its user, and is renewed only when that is due', async () => {
  const cwd = project();
  const main = (times) => `resource "k3s_certificates" "a" {}
    resource "k3s_kubeconfig" "a" {
      certificates = k3s_certificates.a.files
      api_endpoint = "https://[2001:db8::1]:6443"
      user = "ann"
      groups = ["a", "b"]
      ${times}
    }`;
  const serial = async (times) => parseCertificate((await applied(cwd, main(times))).k3s_kubeconfig.client_certificate);
  const first = await serial('');
  expect(first.subjectText).toMatch(/CN=ann/);
  expect(new Set(first.subject.organization)).toEqual(new Set(['a', 'b']));
  expect((await serial('')).serialNumber).toBe(first.serialNumber);

  const soon = 'validity = "1h"\nrenew_before = "59m59.9s"';
  const second = await serial(soon);
  await sleep(150);
  expect((await serial(soon)).serialNumber).not.toBe(second.serialNumber);
});

test('the first plan shows the expiry of given CAs, and of those that a root cuts short', async () => {
  const root = await generateRoot();
  const files = await generateCertificates(root, 30);
  const cwd = project({
    'root.crt': root.certificate,
    'root.key': root.key,
    'files.json': JSON.stringify(Object.fromEntries(files)),
  });
  const issuer =
    'resource "k3s_certificates" "a" {\nroot_certificate = file("root.crt")\nroot_key = file("root.key")\nvalidity_days = 36500\n}\n';
  writeFiles(cwd, { 'main.tf': issuer + cluster('certificates = jsondecode(file("files.json"))') });
  const { text } = await run(cwd, 'plan');
  const rootEnd = parseCertificate(root.certificate).notAfter.toISOString();
  expect(text).toContain(`expires_at = "${rootEnd}"`);
  expect(text).toContain(`certificates_expire_at = "${expiryOf(files).toISOString()}"`);
  expect(text).toContain('The CAs expire soon');
  expect((await applied(cwd, issuer)).k3s_certificates.expires_at).toBe(rootEnd);
});

test('a plan fixes the expiry of new CAs, whenever it is applied', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const cwd = project();
  const planThenApply = async (days, planned, later, expiry) => {
    writeFiles(cwd, { 'main.tf': `resource "k3s_certificates" "a" { validity_days = ${days} }` });
    vi.setSystemTime(`${planned}T00:00:00.700Z`);
    expect((await run(cwd, 'plan', '-out=plan')).text).toMatch(
      new RegExp(`expires_at = (\\S+ -> )?"${expiry}T00:00:00.000Z"`),
    );
    vi.setSystemTime(later);
    return run(cwd, 'apply', 'plan');
  };
  const storedExpiry = () => {
    const { files } = JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8')).resources[0].instances[0]
      .attributes;
    return expiryOf(new Map(Object.entries(files)));
  };
  expect(await planThenApply(365, '2030-01-01', '2030-01-05', '2031-01-01')).toMatchObject({ code: 0 });
  expect(storedExpiry()).toEqual(new Date('2031-01-01'));
  expect(await planThenApply(10, '2030-02-01', '2030-02-03', '2030-02-11')).toMatchObject({ code: 0 });
  expect((await planThenApply(1, '2030-02-04', '2030-02-06', '2030-02-05')).text).toContain('Make a new plan');
  expect(storedExpiry()).toEqual(new Date('2030-02-11'));
});
