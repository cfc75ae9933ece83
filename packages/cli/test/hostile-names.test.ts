// Names that would be code, a path or a command if anything failed to keep them text.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, runInProcess, testEnvironment } from '../../../test/cli.ts';
import { main } from '../src/main.ts';
import { backendBlock } from './backends/folder.ts';
import { scene } from './deployment-manager/scene.ts';
import { useEcho } from './secrets/sweep.ts';

const echo = useEcho();
const SHELL = `-it's "a  b" $(touch ran) \`touch ran\`; * \\n %s é`;
const TERMINAL = 'a\u001b]0;title\u0007\u001b[2J\u009b1m\r\b\u202eb';
// oxlint-disable-next-line no-control-regex
const ACTIVE = /[\0-\b\v-\x1f\x7f-\x9f\u202e]/;
const hcl = (text: string) =>
  JSON.stringify(text)
    .replace('\\b', '\\u0008')
    .replace(/([$%])\{/g, '$1$1{');

test.each([false, true])('no command passes on a control character (terminal: %s)', async (isTerminal) => {
  const cwd = project({
    [`${TERMINAL}.tf`]: `variable "a" {\ndefault = ${hcl(TERMINAL)}\ndescription = ${hcl(TERMINAL)}\n}
      resource "terraform_data" "a" {
        for_each = { (var.a) = 1 }
        input = { (var.a) = "\${var.a}\\n\${var.a}", json = jsonencode({ (var.a) = var.a }) }
        provisioner "local-exec" { command = "printf %s '\${var.a}'" }
      }
      output "a" { value = terraform_data.a }
      check "a" {
        assert {\ncondition = var.a == ""\nerror_message = var.a\n}
      }`,
    'a.tftest.hcl': 'run "a" { command = plan }',
    'a.yaml': `resources: [{ name: ${JSON.stringify(TERMINAL)}, type: compute.v1.network }]`,
  });
  const address = `terraform_data.a[${hcl(TERMINAL)}]`;
  const lines = [
    ['plan', `-out=${TERMINAL}`],
    ['show', TERMINAL],
    ['apply', TERMINAL],
    ['apply', '-auto-approve', '-json', `-replace=${address}`],
    ['show'],
    ['output'],
    ['output', '-json'],
    ['console'],
    ['state', 'list'],
    ['state', 'show', address],
    ['taint', address],
    ['untaint', address],
    ['state', 'mv', '-dry-run', address, address.replace('.a', '.b')],
    ['state', 'rm', '-dry-run', address],
    ['test', '-verbose'],
    ['workspace', 'new', TERMINAL],
    [TERMINAL],
    // Into a pipe, these give data as it is.
    ...(isTerminal
      ? [
          ['state', 'pull'],
          ['fmt', '-check', '-diff'],
          ['render', 'a.yaml', '-json', '-deployment=d', '-project=p'],
        ]
      : []),
    ['destroy', '-auto-approve'],
  ];
  for (const words of lines) {
    let printed = '';
    const sink = { isTerminal, write: (text: string) => void (printed += text) };
    const stdin = { isTerminal: false, readLine: async () => undefined, readAll: async () => Buffer.from('var.a') };
    const env = testEnvironment({ NO_COLOR: '1' });
    const { signal } = new AbortController();
    await main(words, { directory: cwd, env, stdin, stdout: sink, stderr: sink, interruption: () => signal });
    expect(printed, words.join(' ')).not.toMatch(ACTIVE);
    expect(printed, words.join(' ')).toMatch(/\\(u001b|x1b)/);
  }
});

test('a suggested command can be pasted', async () => {
  const cwd = project({ 'main.tf': 'output "a" { value = 1 }' });
  const { stdout } = await runInProcess(['plan', `-out=./${SHELL}`], { cwd });
  const script = `clusterkit() { printf %s "$2"; }\n${/with: (.*)/.exec(stdout)![1]}`;
  expect(execFileSync('sh', ['-c', script], { cwd, encoding: 'utf8' })).toBe(`./${SHELL}`);
});

test("Converge's paths, variables and flags reach the shell as words", async () => {
  const name = `${SHELL}\nb`;
  const [folder, file, copy] = [name, `${name}/${name}`, `${name}/copy/${name}`].map((path) => JSON.stringify(path));
  const cwd = project({
    'main.hcl': `file.directory "d" { destination = ${folder} }
      file.content "c" { destination = ${file}, content = ${folder}, depends = ["file.directory.d"] }
      file.mode "m" { destination = ${file}, mode = "0640", depends = ["file.content.c"] }
      file.fetch "f" { source = ${file}, destination = ${copy}, depends = ["file.mode.m"] }
      task "t" {
        dir = ${folder}, env { A = ${folder} }, interpreter = "sh", exec_flags = ["-s", "--", ${folder}]
        check = "test -f out", apply = "printf %s \\"$A$1\\" >out", depends = ["file.directory.d"]
      }`,
  });
  expect(await runInProcess(['apply', '-auto-approve', 'main.hcl'], { cwd })).toMatchObject({ code: 0, stderr: '' });
  const read = (...path: string[]) => readFileSync(join(cwd, name, ...path), 'utf8');
  expect([read(name), read('copy', name), read('out')]).toEqual([name, name, name + name]);
  expect(statSync(join(cwd, name, name)).mode & 0o777).toBe(0o640);
  expect([readdirSync(cwd), readdirSync(join(cwd, name))].flat()).not.toContain('ran');
});

const PART = 'a b?c=d#e%2f&f';
const ESCAPED = encodeURIComponent(PART);
const GOOGLE = {
  GOOGLE_PROJECT: 'p',
  GOOGLE_REGION: 'r',
  GOOGLE_OAUTH_ACCESS_TOKEN: 't',
  ...Object.fromEntries(
    ['COMPUTE', 'STORAGE', 'CONTAINER', 'IAM'].map((api) => [`GOOGLE_${api}_CUSTOM_ENDPOINT`, 'http://ECHO/']),
  ),
};
const imported = (type: string, id: string, body: string) =>
  `import {\nto = ${type}.a\nid = "${id}"\n}\nresource "${type}" "a" {\n${body}\n}`;

test.each([
  [`resource "google_compute_network" "a" {\nname = "a"\nproject = "${PART}"\n}`, `/projects/${ESCAPED}/global/`],
  [imported('google_compute_network', PART, 'name = "a"'), `/networks/${ESCAPED} `],
  [imported('google_container_cluster', `p/${PART}/c`, 'name = "c"'), `/locations/${ESCAPED}/clusters/c `],
  [
    `resource "google_storage_bucket_iam_member" "a" {\nbucket = "${PART}"\nrole = "r"\nmember = "allUsers"\n}`,
    `/b/${ESCAPED}/iam?`,
  ],
  [
    `resource "google_storage_bucket_object" "a" {\nbucket = "b"\nname = "../${PART}"\ncontent = "a"\n}`,
    `&name=..%2F${ESCAPED.replace('%20', '+')} `,
  ],
  [backendBlock('gcs', `bucket = "${PART}"`), `/b/${ESCAPED}/o`],
  [
    backendBlock('s3', `bucket = "${PART}"\nkey = "k"\nregion = "r"\naccess_key = "a"\nsecret_key = "b"`),
    `/${ESCAPED}/`,
  ],
  [
    backendBlock('kubernetes', `secret_suffix = "a"\nhost = "https://ECHO"\ninsecure = true\nnamespace = "${PART}"`),
    `/namespaces/${ESCAPED}/`,
  ],
])('a name is one part of a URL: %#', async (text, path) => {
  await echo.sweep({ 'main.tf': text }, GOOGLE).fails(text.startsWith('terraform') ? 'init' : 'apply -auto-approve');
  expect(echo.heard()).toContain(path);
});

test.each([
  'data "http" "a" {\nurl = "http://ECHO"\nrequest_headers = { a = "b\\r\\nc: d" }\n}',
  'data "http" "a" {\nurl = "http://ECHO"\nrequest_headers = { "a: b\\r\\nc" = "d" }\n}',
  'data "cloudinit_config" "a" {\npart {\ncontent = "a"\nfilename = "b\\r\\nc: d"\n}\n}',
  'resource "google_compute_network" "a" {\nname = "a"\nproject = ".."\n}',
  backendBlock('http', 'address = "http://ECHO"\nheaders = { a = "b\\r\\nc: d" }'),
  backendBlock('s3', 'bucket = "b"\nkey = "../k"\nregion = "r"\naccess_key = "a"\nsecret_key = "b"'),
  backendBlock('s3', 'bucket = ".."\nkey = "k"\nregion = "r"\naccess_key = "a"\nsecret_key = "b"'),
  backendBlock('gcs', 'bucket = ".."'),
])('what cannot be escaped is refused unsent: %#', async (text) => {
  const line = text.startsWith('terraform') ? 'init' : 'apply -auto-approve';
  expect(await echo.sweep({ 'main.tf': text }, GOOGLE).fails(line)).not.toMatch(
    /Internal error|Unsupported|Invalid (resource|data)/,
  );
  expect(echo.heard()).toBe('');
});

test('a converted deployment says what its templates said', async () => {
  const { declare, converge, succeed, cli } = await scene();
  const descriptions = ['${file("x")} %{ if a } $${b} "\\n', 'a\nEOT\n  ${b}\n', 'a\r\n\u2028\tb\n'];
  declare(
    ...descriptions.map((description, index) => ({
      name: `n${index}`,
      type: 'compute.v1.network',
      properties: { description, autoCreateSubnetworks: false },
    })),
  );
  await converge();
  await succeed('convert', '-out=main.tf');
  expect((await cli('plan')).text).toContain('3 to import, 0 to add, 0 to change, 0 to destroy');
});
