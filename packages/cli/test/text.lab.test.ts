// Both tools print from the same state, and the text must be the same but for the prose around it.
import { describe, expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../test/cli.ts';
import { peerOutput, runPeer } from '../../../test/lab/programs.ts';

const data = (name, body) => `resource "terraform_data" "${name}" {\n${body}\n}\n`;

const EDITS = [
  ['"a"', '"b"'],
  ['1', '"1"'],
  ['"a"', '["a"]'],
  ['{ a = 1 }', 'null'],
  ['null', '{ a = null, "b c" = [], d = {} }'],
  ['[1, 2, 3, 4, 5, 6, 7]', '[1, 2, 3, 9, 5, 6, 7]'],
  ['["a", "b", "c"]', '["x", "a", "c", "d"]'],
  ['[{ a = 1, b = 2 }, { a = 2 }]', '[{ a = 3, b = 2 }, { a = 2 }, { a = 4 }]'],
  ['{ id = 1, name = "n", x = 1, y = 2, z = null }', '{ id = 1, name = "n", x = 2, w = 2, z = 1 }'],
  ['tomap({ a = "1", b = "2" })', 'tomap({ a = "1", c = "3" })'],
  ['toset(["a", "b"])', 'toset(["b", "c"])'],
  ['"one\\ntwo\\nthree\\n"', '"one\\n2\\nthree\\nfour\\n"'],
  ['"one"', '"one\\ntwo"'],
  ['["a\\nb", "c"]', '["a\\nx", "c"]'],
  ['jsonencode({ a = 1, b = [1, 2], c = "x" })', 'jsonencode({ a = 2, b = [1, 2, 3], c = "x" })'],
  ['"{\\"a\\": 1}"', '"{\\"a\\":1}"'],
  ['jsonencode({ a = 1 })', '"plain"'],
  ['"[]"', '"{}"'],
  ['"tab\\t \\"quote\\" \\u001b é"', '0.1 + 0.2'],
  ['{ a = "x", b = "y" }', '{ a = "x", b = timestamp() }'],
  ['["x", "y"]', '["x", timestamp()]'],
];

const values = (side) =>
  EDITS.map(
    (edit, index) => data(`v${index}`, `input = ${edit[side]}`) + `output "v${index}" { value = ${edit[side]} }\n`,
  ).join('');

const CASES = {
  values: [values(0), values(1)],
  reasons: [
    data('count', 'count = 2') +
      data('each', 'for_each = toset(["a", "b"])') +
      data('gone', '') +
      data('old', '') +
      data('asked', '') +
      data('single', 'count = 2') +
      data('trigger', 'triggers_replace = [1]') +
      data('first', 'triggers_replace = 1') +
      data('follows', '') +
      data('kept', 'input = { a = [1] }') +
      data('before', 'input = 1'),
    data('count', 'count = 1') +
      data('each', 'for_each = toset(["a"])') +
      data('new', '') +
      data('asked', '') +
      data('single', '') +
      data('trigger', 'triggers_replace = [2]') +
      data('first', 'triggers_replace = 2\nlifecycle { create_before_destroy = true }') +
      data('follows', 'lifecycle { replace_triggered_by = [terraform_data.trigger] }') +
      data('imported', '') +
      data('after', 'input = 2') +
      'moved {\nfrom = terraform_data.old\nto = terraform_data.new\n}\nmoved {\nfrom = terraform_data.before\nto = terraform_data.after\n}\n' +
      'import {\nto = terraform_data.imported\nid = "abc"\n}\nremoved {\nfrom = terraform_data.kept\nlifecycle { destroy = false }\n}\n',
    '-replace=terraform_data.asked',
  ],
  schemas: [1, 2].map(
    (n) => `resource "null_resource" "a" { triggers = { same = "x", n = ${n}, only${n} = "y" } }
resource "random_password" "a" { length = 1${n} }
resource "random_shuffle" "a" { input = ["a", "b", "c", "d${n}"] }
resource "tls_private_key" "a" { algorithm = "ED25519" }
resource "tls_cert_request" "a" {
  private_key_pem = tls_private_key.a.private_key_pem
  dns_names = ["a"]
  subject {
    common_name = "n${n}"
    organization = "o"
  }
}
resource "local_file" "a" {
  filename = "a.txt"
  content = "${n}"
}
data "local_file" "a" { filename = local_file.a.filename }
output "secret" {
  value = "s${n}"
  sensitive = true
}
`,
  ),
};

// Our terraform_data says that triggers_replace forces replacement, and our tls marks `subject` only as a whole.
const PROVIDERS_CHOICE = /((?:triggers_replace|common_name) .*) # forces replacement/g;

function planBody(text) {
  const lines = text
    .slice(text.search(/^\w+ will perform the following actions:$/m))
    .split('\n')
    .slice(1);
  const end = lines.findIndex((line) => /^(─|Warning:|Caution:|Saved)/.test(line));
  return lines
    .slice(0, end < 0 ? undefined : end)
    .join('\n')
    .replace('OpenTofu state', 'state')
    .replace(PROVIDERS_CHOICE, '$1')
    .trim();
}

function events(text) {
  const parsed = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  // An import's ID may be a secret, so our first event for it has none.
  const startsImport = ({ type, hook }) => type === 'refresh_start' && hook.resource.resource_name === 'imported';
  const compared = parsed.filter((event) => !['version', 'diagnostic'].includes(event.type) && !startsImport(event));
  return compared.map(({ type, hook, change, changes, outputs }) => ({ type, hook, change, changes, outputs }));
}

describe.each(Object.entries(CASES))('%s', (_, [before, after, ...flags]) => {
  const cwd = project({ 'main.tf': before });
  const both = async (...args) => {
    const ours = await runInProcess(args, { cwd });
    expect(ours.code, ours.stderr).toBe(0);
    return [ours.stdout, await peerOutput('tofu', [args[0], '-no-color', ...args.slice(1)], { cwd })];
  };
  const same = async (args, part = (text) => text) => {
    const [ours, theirs] = await both(...args);
    expect(part(theirs).length).toBeGreaterThan(1);
    expect(part(ours)).toEqual(part(theirs));
  };

  test('create', async () => {
    await peerOutput('tofu', ['init'], { cwd });
    await same(['plan'], planBody);
  });

  test('state and outputs', async () => {
    await peerOutput('tofu', ['apply', '-auto-approve'], { cwd });
    await same(['show']);
    await same(['output', '-json'], (text) => JSON.stringify(JSON.parse(text)));
    if (before.includes('output "')) await same(['output']);
  });

  test('destroy', () => same(['plan', '-destroy'], planBody));

  test('change', async () => {
    writeFiles(cwd, { 'main.tf': after });
    await same(['plan', ...flags], planBody);
  });

  test('events', () => {
    const key = ({ type, hook, change }) => `${type} ${(hook ?? change)?.resource.addr}`;
    return same(['plan', '-json', ...flags], (text) =>
      events(text).sort((left, right) => key(left).localeCompare(key(right))),
    );
  });
});

test.each([
  'init',
  'validate',
  'plan',
  'apply',
  'refresh',
  'import',
  'output',
  'show',
  'console',
  'providers',
  'get',
  'fmt',
  'version',
])("every flag in the help of tofu's %s is honoured or refused by name", async (command) => {
  const cwd = project();
  const help = await runPeer('tofu', [command, '-help'], { cwd });
  const flags = (help.stdout + help.stderr).match(/(?<=^ {2,4})-[a-z-]+/gm);
  expect(flags.length).toBeGreaterThan(0);
  for (const flag of flags)
    expect((await runInProcess([command, flag], { cwd })).stderr).not.toMatch(/Unknown flag|Internal error/);
});
