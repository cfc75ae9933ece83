// Every kind of file that people write, saved as editors and Windows save it, in a folder with a space and an accent.
import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { describe, expect, test } from 'vitest';
import { readCliConfig } from '../packages/graph/src/sources/cli-config.ts';
import { readLockFile } from '../packages/graph/src/sources/providers/lock-file.ts';
import { loginMethods } from '../packages/providers-core/src/hosts/credentials.ts';
import { KnownHosts } from '../packages/providers-core/src/hosts/known-hosts.ts';
import { opensshPrivateKey } from '../packages/providers-core/src/x509/openssh.ts';
import { obtainToken } from '../packages/providers-gcp/src/client/credentials.ts';
import { mergeIntoKubeconfig } from '../packages/providers-k3s/src/credentials/kubeconfig-file.ts';
import { Logins } from '../packages/providers-k3s/src/host/login.ts';
import { project, runInProcess } from './cli.ts';

interface Kind {
  readonly name: string;
  /** Indented with two spaces. */
  readonly text: string;
  readonly beside?: Record<string, string>;
  /** Throws if the file is refused. */
  readonly read: (folder: string, path: string) => unknown;
  readonly gives: string;
}

const cli =
  (...args: string[]) =>
  async (cwd: string) => {
    const { code, stdout, stderr } = await runInProcess([...args, '-no-color'], { cwd });
    if (code !== 0) throw new Error(stderr);
    return stdout;
  };
const render = (file: string) => cli('render', file, '--deployment', 'd', '--project', 'p');
const variable = { 'main.tf': 'variable "a" {}\noutput "o" { value = var.a.b }' };
const bucket = 'resources:\n- name: a\n  type: t\n  properties:\n    b: |-\n      é\n      x\n';
const kubeconfig = (name: string) =>
  `clusters:\n- name: ${name}\n  cluster:\n    server: https://${name}\nusers:\n- name: ${name}\n  user: {}\n`;

const sec1 = Buffer.from(`30310201010420${'11'.repeat(32)}a00a06082a8648ce3d030107`, 'hex');
const privateKey = createPrivateKey({
  key: createPrivateKey({ key: sec1, format: 'der', type: 'sec1' }).export({ format: 'jwk' }),
  format: 'jwk',
});
const openssh = opensshPrivateKey(privateKey)!;
const publicKey = (ssh2.utils.parseKey(openssh) as ssh2.ParsedKey).getPublicSSH().toString('base64');
const target = (directory: string) => new Logins({ directory, env: { HOME: directory } }).target('h', {});
const key = (text: string | Buffer): Kind => ({
  name: '.ssh/id_ecdsa',
  text: String(text),
  read: (folder) => (loginMethods(ssh2, target(folder), undefined)[0] as any).key.getPublicSSH().toString('base64'),
  gives: publicKey,
});

const kinds: Kind[] = [
  { name: 'main.tf', text: 'output "o" {\n  value = "é" # c\n}\n', read: cli('plan'), gives: 'o = "é"' },
  { name: 'main.tf.json', text: '{\n  "output": {"o": {"value": "é"}}\n}\n', read: cli('plan'), gives: 'o = "é"' },
  { name: 'terraform.tfvars', text: 'a = {\n  b = "é"\n}\n', beside: variable, read: cli('plan'), gives: 'o = "é"' },
  { name: 'a.auto.tfvars.json', text: '{\n  "a": {"b": "é"}\n}\n', beside: variable, read: cli('plan'), gives: '"é"' },
  {
    name: 'targets',
    text: '# c\n  terraform_data.é\n',
    beside: { 'main.tf': 'resource "terraform_data" "é" {}\nresource "terraform_data" "b" {}' },
    read: cli('plan', '-target-file=targets'),
    gives: '1 to add',
  },
  {
    name: 'a.tfbackend',
    text: '  path = "é.tfstate"\n',
    beside: { 'main.tf': 'terraform {\nbackend "local" {}\n}' },
    read: (folder) =>
      cli(
        'init',
        '-backend-config=a.tfbackend',
      )(folder).then(() => readFileSync(join(folder, '.terraform/terraform.tfstate'), 'utf8')),
    gives: '"é.tfstate"',
  },
  {
    name: '.terraform.lock.hcl',
    text: 'provider "registry.opentofu.org/a/b" {\n  version = "1.2.3"\n}\n',
    read: (folder) => JSON.stringify([...readLockFile(folder).locks.values()]),
    gives: '"1.2.3"',
  },
  ...[
    ['.terraformrc', 'credentials "h" {\n  token = "é"\n}\n'],
    ['.terraform.d/credentials.tfrc.json', '{\n  "credentials": {"h": {"token": "é"}}\n}\n'],
  ].map(([name, text]) => ({
    name: name!,
    text: text!,
    read: (directory: string) => `<${readCliConfig({ directory, env: { HOME: directory } }).tokens.get('h')}>`,
    gives: '<é>',
  })),
  {
    name: 'main.hcl',
    text: 'file.content "a" {\n  destination = "a"\n  content = <<E\né\nE\n}\n',
    read: (folder) =>
      cli('apply', 'main.hcl', '-auto-approve')(folder).then(() => readFileSync(join(folder, 'a'), 'utf8')),
    gives: 'é\n',
  },
  { name: 'a.yaml', text: bucket, read: render('a.yaml'), gives: '"é\\nx"' },
  { name: 'a.jinja', text: `{% if true %}\n${bucket}{% endif %}\n`, read: render('a.jinja'), gives: '"é\\nx"' },
  {
    name: 'a.jinja.schema',
    text: 'properties:\n  b:\n    default: é\n',
    beside: { 'a.jinja': 'resources: [{name: a, type: t, properties: {b: {{ properties.b }}}}]' },
    read: render('a.jinja'),
    gives: 'b: "é"',
  },
  {
    name: 'kubeconfig.yaml',
    text: kubeconfig('é'),
    read: (_, path) => mergeIntoKubeconfig(path, kubeconfig('b')).then(() => readFileSync(path, 'utf8')),
    gives: '"https://é"',
  },
  {
    name: '.ssh/config',
    text: 'Include "my hosts"\nHost h\n  User é\n',
    beside: { '.ssh/my hosts': 'Host h\n  Port 23' },
    read: (folder) => JSON.stringify(target(folder)),
    gives: '"port":23,"user":"é"',
  },
  {
    name: 'known_hosts',
    text: `h  ecdsa-sha2-nistp256 ${publicKey}\n`,
    read: (_, path) => new KnownHosts(path).keyOf({ host: 'h', port: 22 }),
    gives: publicKey,
  },
  key(openssh),
  key(openssh.replaceAll('\n', ' \n  ')),
  key(privateKey.export({ format: 'pem', type: 'sec1' })),
  key(privateKey.export({ format: 'pem', type: 'pkcs8' })),
  {
    // The type is read, and refused before anything is sent.
    name: 'google-key.json',
    text: '{\n  "type": "é"\n}\n',
    read: (directory, credentials) =>
      obtainToken({ directory, credentials, env: {} }).catch((error: Error) =>
        /UTF-8/.test(error.message) ? Promise.reject(error) : error.message,
      ),
    gives: 'gave no access token',
  },
];

describe.each(kinds)('$name', ({ name, text, beside, read, gives }) => {
  async function saved(content: string | Buffer) {
    const files = Object.entries({ ...beside, [name]: content }).map(([path, each]) => [`mes données/${path}`, each]);
    const folder = join(project(Object.fromEntries(files)), 'mes données');
    return read(folder, join(folder, name));
  }

  test('with a BOM, CRLF, tabs and no final newline', async () => {
    // YAML itself forbids tabs as indentation.
    const indented = /yaml|jinja/.test(name) ? text : text.replaceAll('  ', '\t');
    expect(await saved(`\ufeff${indented.trimEnd().replaceAll('\n', '\r\n')}`)).toContain(gives);
  });

  test('in UTF-16 or Latin-1, gets one message', async () => {
    for (const bytes of [Buffer.from(`\ufeff${text}`, 'utf16le'), Buffer.from(`${text}é`, 'latin1')]) {
      const { message } = await saved(bytes).then(
        () => expect.fail('It was accepted.'),
        (error) => error,
      );
      expect(message).toContain('UTF-8');
      expect(message.match(/^Error: /gm)?.length ?? 1, message).toBe(1);
    }
  });
});
