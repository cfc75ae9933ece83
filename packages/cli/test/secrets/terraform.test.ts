import { describe, expect, test } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { succeed } from '../state/scenario.ts';
import { backendBlock, encryptedBy } from '../backends/folder.ts';
import { MARKER, useEcho } from './sweep.ts';

const echo = useEcho();
const { sweep } = echo;
const HIDDEN = '(sensitive value)';
const SECRET = 'variable "s" { sensitive = true }\n';
const GIVEN = { TF_VAR_s: MARKER };

describe.each(['sensitive', 'ephemeral'])('a variable that is %s', (flag) => {
  const main = (type: string, rest = '') => `variable "s" {\ntype = ${type}\n${flag} = true\n${rest}\n}\n`;
  const RULE = 'validation {\ncondition = var.s == ""\nerror_message = "Not ${var.s}."\n}';

  test.each([
    ['-var', {}, {}, ` -var s=${MARKER}`],
    ['TF_VAR_', {}, GIVEN, ''],
    ['TF_CLI_ARGS', {}, { TF_CLI_ARGS: `-var s=${MARKER}` }, ''],
    ['terraform.tfvars', { 'terraform.tfvars': `s = "${MARKER}"` }, {}, ''],
    ['-var-file', { 'a.json': `{"s": "${MARKER}"}` }, {}, ' -var-file=a.json'],
  ])('by %s fails its type or its rule unseen', async (_, files, env, flags) => {
    for (const text of [main('number'), main('list(string)'), main('string', RULE)]) {
      const { fails } = sweep({ 'main.tf': text, ...files }, env);
      for (const line of ['plan', 'plan -json'])
        expect(await fails(line + flags)).toMatch(/Invalid value|Variables not allowed/);
    }
  });

  test('is asked for, and may be mistyped in a file', async () => {
    expect(await sweep({ 'main.tf': main('number') }).fails('plan', `${MARKER}\n`)).toContain('Enter a value');
    for (const [name, text] of [
      ['terraform.tfvars', `s = "${MARKER}`],
      ['terraform.tfvars', `s = ${MARKER}`],
      ['terraform.tfvars', `s = "${MARKER}"\ns = "${MARKER}"`],
      ['terraform.tfvars.json', `{"s": ${MARKER}}`],
    ]) {
      const { fails } = sweep({ 'main.tf': main('string'), [name]: text });
      for (const line of ['plan', 'plan -json']) expect(await fails(line)).toContain(name);
    }
  });
});

test.each([
  'tonumber(var.s)',
  'var.s + 1',
  '{ a = 1 }[var.s]',
  'lookup({ a = 1 }, var.s)',
  'file(var.s)',
  'jsondecode(var.s)',
  'templatestring(var.s, 1)',
  '{ for each in [1, 2] : var.s => each }',
  'provider::time::rfc3339_parse(var.s)',
])('the failure of %s', async (expression) => {
  const providers = 'terraform {\nrequired_providers {\ntime = { source = "hashicorp/time" }\n}\n}\n';
  const { fails } = sweep({ 'main.tf': `${providers}${SECRET}locals { a = ${expression} }` }, GIVEN);
  expect(await fails('plan')).toContain('locals { a =');
});

test('copies are masked by every command, while state and explicit requests have what tofu gives', async () => {
  const main = `${SECRET}
    resource "terraform_data" "a" { input = { key = var.s, plain = "visible" } }
    resource "terraform_data" "b" {
      input = [terraform_data.a.output.key, upper(terraform_data.a.output.key), base64encode("me:\${terraform_data.a.output.key}")]
      provisioner "local-exec" { command = "echo \${terraform_data.a.output.key}" }
    }
    data "cloudinit_config" "c" {
      part { content = var.s }
    }
    data "http" "h" { url = "http://ECHO/ok?key=\${var.s}" }
    resource "null_resource" "d" { triggers = { data = data.cloudinit_config.c.rendered, id = data.http.h.id } }
    resource "local_file" "f" {
      filename = "f"
      content  = "key: \${var.s}"
    }
    output "copy" { value = terraform_data.a.output.key }
    output "plain" { value = terraform_data.a.output.plain }`;
  const { ok, reveal, read } = sweep({ 'main.tf': main }, GIVEN);
  expect(await ok('apply -auto-approve')).toContain('copy = <sensitive> plain = "visible"');
  const lines = [
    'plan -replace=terraform_data.b -replace=null_resource.d -out=p',
    'show p',
    'show -markdown p',
    'apply -json p',
    'refresh',
    'apply -auto-approve -var s=Hush7-another',
    'show',
    'output',
    'state show terraform_data.b',
    'graph',
    'doctor',
    'state history',
    'plan -destroy',
  ];
  for (const line of lines) expect(await ok(line)).not.toContain('H4sI');
  const asked = 'terraform_data.a.output.plain\nterraform_data.b.output[1]\nmd5(terraform_data.a.output.key)';
  expect(await ok('console', asked)).toBe(`"visible" ${HIDDEN} ${HIDDEN} `);

  await ok('apply -auto-approve');
  for (const line of ['output -raw copy', 'output -json', 'show -json', 'show -show-sensitive', 'state pull'])
    expect(await reveal(line)).toContain(MARKER);
  expect(await reveal('console', 'nonsensitive(terraform_data.a.output.key)')).toContain(MARKER);
  const { resources, outputs } = JSON.parse(read('terraform.tfstate'));
  const marks = (name) => resources.find((each) => each.name === name).instances[0].sensitive_attributes;
  expect([marks('a').map(([{ value }]) => value), marks('b'), outputs.copy.sensitive]).toEqual([
    ['input'],
    [],
    undefined,
  ]);
  await ok('destroy -auto-approve');
});

test('a plan shows text that only equals a secret, and hides a copy whose reference is taken out', async () => {
  const main = (tag: number, user: string) => `
    resource "terraform_data" "db" { input = sensitive("postgres") }
    resource "terraform_data" "key" { input = sensitive("${MARKER}") }
    resource "terraform_data" "unlinked" { input = "${MARKER}:${tag}" }
    resource "terraform_data" "user" { input = ${user} }
    resource "terraform_data" "image" { input = "postgres:${tag}" }`;
  const cwd = project({ 'main.tf': main(16, '"me:${terraform_data.db.output}"') });
  await succeed(['apply', '-auto-approve'], { cwd });
  writeFiles(cwd, { 'main.tf': main(17, '"nobody"') });
  for (const args of [
    ['plan', '-out=p'],
    ['show', 'p'],
  ]) {
    const text = await succeed([...args.slice(0, 1), '-no-color', ...args.slice(1)], { cwd });
    expect(text).toContain('"postgres:16" -> "postgres:17"');
    expect(text).toContain('terraform_data.user will be updated');
    expect(text).not.toContain('me:postgres');
    expect(text).not.toContain(MARKER);
  }
});

const MANIFEST =
  'resource "kubernetes_manifest" "a" {\nmanifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "a" } }\n}';
const HELM = 'resource "helm_release" "a" {\nname = "a"\nchart = "a"\n}';
const NETWORK = 'resource "google_compute_network" "a" { name = "a" }';
const GOOGLE = {
  GOOGLE_PROJECT: 'p',
  GOOGLE_OAUTH_ACCESS_TOKEN: MARKER,
  ...Object.fromEntries(['COMPUTE', 'STORAGE', 'KMS'].map((api) => [`GOOGLE_${api}_CUSTOM_ENDPOINT`, 'http://ECHO/'])),
};
const OTHER_TOKEN = { ...GOOGLE, GOOGLE_OAUTH_ACCESS_TOKEN: 'other' };
const KUBECONFIG = JSON.stringify({
  clusters: [{ name: 'a', cluster: { server: 'https://ECHO', 'insecure-skip-tls-verify': true } }],
  users: [{ name: 'a', user: { token: MARKER } }],
  contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
  'current-context': 'a',
});
const S3 = 'bucket = "b"\nkey = "k"\nregion = "r"\naccess_key = "a"\nsecret_key = "b"';
const CLUSTER = 'server {\nname = "a"\nhost = "127.0.0.1"\n}';

test.each([
  ['Google, in the provider', `provider "google" { access_token = "${MARKER}" }\n${NETWORK}`, OTHER_TOKEN],
  ['Google, in the environment', NETWORK, GOOGLE],
  [
    'Google, in an argument',
    SECRET + NETWORK.replace('{', '{\ndescription = var.s\n').replace('}', '\n}'),
    { ...OTHER_TOKEN, ...GIVEN },
  ],
  [
    'Kubernetes, a token',
    `provider "kubernetes" {\nhost = "https://ECHO"\ninsecure = true\ntoken = "${MARKER}"\n}\n${MANIFEST}`,
  ],
  [
    'Kubernetes, a password',
    MANIFEST,
    { KUBE_HOST: 'https://ECHO', KUBE_INSECURE: 'true', KUBE_USER: 'me', KUBE_PASSWORD: MARKER },
  ],
  ['Kubernetes, a kubeconfig', MANIFEST, { KUBE_CONFIG_PATH: 'kubeconfig' }],
  ['Helm', `provider "helm" { kubernetes = { host = "https://ECHO", insecure = true, token = "${MARKER}" } }\n${HELM}`],
  ['k3s', `resource "k3s_cluster" "a" {\nchannel_url = "http://me:${MARKER}@ECHO"\n${CLUSTER}\n}`],
  ['a module', `module "a" { source = "http://me:${MARKER}@ECHO/a.zip" }`],
  ['the http backend', backendBlock('http', 'address = "http://ECHO"\nusername = "me"'), { TF_HTTP_PASSWORD: MARKER }],
  ['the http backend, in its URL', backendBlock('http', `address = "http://me:${MARKER}@ECHO/?key=${MARKER}"`)],
  ['the gcs backend', backendBlock('gcs', 'bucket = "b"'), GOOGLE],
  ['the s3 backend', backendBlock('s3', `${S3}\ntoken = "${MARKER}"`)],
  ['the kubernetes backend', backendBlock('kubernetes', 'secret_suffix = "a"\nconfig_path = "kubeconfig"')],
  [
    'remote state',
    `${SECRET}data "terraform_remote_state" "a" {\nbackend = "s3"\nconfig = {\n${S3}\ntoken = var.s\n}\n}`,
    GIVEN,
  ],
])('a server repeats the credential of %s', async (_, main, env = {}) => {
  const { fails } = sweep({ 'main.tf': main, kubeconfig: KUBECONFIG }, env);
  const lines = /^(module|terraform)/.test(main) ? ['init'] : ['apply -auto-approve', 'apply -auto-approve -json'];
  for (const line of lines) {
    await fails(line);
    expect(echo.heardMarker()).toBe(true);
  }
});

const exec = (body: string) => `resource "terraform_data" "a" {\nprovisioner "local-exec" {\n${body}\n}\n}`;

test.each([
  ['a failed command', exec('command = "echo ${var.s} | rev; exit 1"'), GIVEN, 'output suppressed'],
  [
    'a command that prints its environment',
    exec('command = "echo $TF_VAR_s $API_TOKEN; exit 1"'),
    { ...GIVEN, API_TOKEN: `${MARKER}2` },
    `${HIDDEN} ${HIDDEN}`,
  ],
  [
    'the errors of local_command',
    'data "local_command" "a" {\ncommand = "sh"\narguments = ["-c", "base64 >&2; exit 1"]\nstdin = var.s\n}',
    GIVEN,
    HIDDEN,
  ],
  ['a key that is none', `resource "tls_cert_request" "a" { private_key_pem = "${MARKER}" }`, GIVEN, 'private_key_pem'],
  [
    'a k3s token that is none',
    `resource "k3s_cluster" "a" {\ntoken = "K10${MARKER}::"\n${CLUSTER}\n}`,
    GIVEN,
    'Invalid token',
  ],
  [
    'a Helm setting that is none',
    HELM.replace('}', 'set_sensitive = [{ name = "a", value = "b,${var.s}" }]\n}'),
    GIVEN,
    'Cannot read',
  ],
  [
    'a Talos patch that is none',
    `resource "talos_machine_secrets" "a" {}\nterraform {\nrequired_providers {\ntalos = { source = "siderolabs/talos" }\n}\n}\ndata "talos_machine_configuration" "a" {\ncluster_name = "a"\nmachine_type = "worker"\ncluster_endpoint = "https://127.0.0.1:1"\nmachine_secrets = talos_machine_secrets.a.machine_secrets\nconfig_patches = ["a: [\${var.s}"]\n}`,
    GIVEN,
    'patch',
  ],
  ['a short passphrase', `terraform {\nencryption {\n${encryptedBy(MARKER)}}\n}`, GIVEN, 'passphrase'],
  ['a mistake in TF_ENCRYPTION', '', { ...GIVEN, TF_ENCRYPTION: encryptedBy(`${MARKER}\\q`) }, 'TF_ENCRYPTION'],
  ['a mistake beside a password', backendBlock('http', `password = "${MARKER}" oops`), GIVEN, 'password = '],
])('%s', async (_, main, env, message) => {
  const { fails } = sweep({ 'main.tf': SECRET + main }, env);
  for (const line of ['apply -auto-approve', 'apply -auto-approve -json']) expect(await fails(line)).toContain(message);
});

test("a URL's password is masked although nothing marks it", async () => {
  const url = `http://me:${MARKER}@ECHO/ok`;
  const main = `data "http" "a" { url = "${url}" }\nresource "terraform_data" "a" { input = "${url}" }\noutput "a" { value = "${url}" }`;
  const { ok } = sweep({ 'main.tf': main });
  for (const line of ['apply -auto-approve', 'show']) expect(await ok(line)).toContain(`"http://me:${HIDDEN}@`);
});

test('a failed test', async () => {
  const run =
    'run "a" {\nassert {\ncondition = terraform_data.a.output == ""\nerror_message = "It is ${terraform_data.a.output}."\n}\n}';
  const { fails } = sweep(
    { 'main.tf': `${SECRET}resource "terraform_data" "a" { input = var.s }`, 'a.tftest.hcl': run },
    GIVEN,
  );
  for (const line of ['test -verbose', 'test -json']) expect(await fails(line)).toContain(`It is ${HIDDEN}.`);
});
