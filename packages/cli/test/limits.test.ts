// Input past a limit gets one error that names the file, the line and the limit.
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliPath, project, runCli, start } from '../../../test/cli.ts';

type Files = Record<string, string>;

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

async function refusal(args: string[], files: Files | string): Promise<string> {
  const cwd = typeof files === 'string' ? files : project(files);
  const { code, stderr } = await runCli([...args, '-no-color'], { cwd });
  expect([code, stderr.match(/^Error: /gm)?.length], stderr).toEqual([1, 1]);
  return stderr.replace(/\s+/g, ' ');
}

const aliases = `a0: &a0 x\n${lines(30, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`;
const longAliases = `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(1000)}]`;

describe('Terraform', () => {
  const output = (value: string, files: Files = {}): Files => ({
    'main.tf': `locals { k = range(1000) }\noutput "o" { value = ${value} }`,
    ...files,
  });
  /** Each local is made of the one before it, which `@` stands for. */
  const chain = (first: string, next: string, count = 40): Files => ({
    'main.tf': `locals {\nv0 = ${first}\n${lines(count, (n) => `v${n + 1} = ${next.replaceAll('@', `local.v${n}`)}`)}}`,
  });
  const resource = (name: string, count: number, body = '') =>
    `resource "terraform_data" "${name}" {\ncount = ${count}\n${body}\n}\n`;
  const endless = 'try([for a in local.k : [for b in local.k : [for c in local.k : c if false]]], "hidden")';

  test.each<[string, Files, string]>([
    ['brackets', output('['.repeat(20_000)), 'main.tf line 2.*At most 256 levels'],
    ['nested locals', chain('1', '[@]', 500), 'main.tf line 403.*more than 400 levels'],
    ['count', { 'main.tf': resource('a', 1e9) }, 'main.tf line 2.*0 to 250000'],
    [
      'counts',
      { 'main.tf': resource('a', 200_000) + resource('b', 60_000) + resource('c', 1) },
      'main.tf line [26].*250000 instances',
    ],
    ['a module that calls itself', { 'main.tf': 'module "m" { source = "./" }' }, 'main.tf line 1.*already inside'],
    ['a doubled string', chain('"ab"', '"${@}${@}"'), 'main.tf line 28.*limit of 96 MiB'],
    ['a doubled list', chain('[1]', 'flatten([@, @])'), 'main.tf line 22.*limit of 1000000 elements'],
    ['shared parts', chain('1', '{ a = @, b = @ }'), 'main.tf line 25.*limit of 10000000 parts'],
    ['shared text', output('[for s in [format("%999999s", "")] : [for n in local.k : s]]'), 'line 2.*10000000 parts'],
    [
      'one text in many instances',
      { 'main.tf': resource('a', 5000, 'input = local.s') + 'locals { s = format("%999999s", "") }' },
      'main.tf line 1.*all instances.*limit of 7000000 parts',
    ],
    ['split', output('split("", format("%999999s%9s", "", ""))'), 'main.tf line 2.*limit of 1000000 elements'],
    [
      'loops, under try and in every instance',
      {
        'main.tf':
          resource('a', 500, `input = count.index < 0 ? null : ${endless}`) +
          'variable "n" { default = 1000 }\nlocals { k = range(var.n) }',
      },
      'main.tf line 3.*limit of 20000000 steps(?!.*The same happened)',
    ],
    [
      'templates that call templates in a loop',
      output('[for n in local.k : templatestring(file("t"), { k = local.k, t = "" })]', {
        t: '%{for n in k}${try(templatestring(t, {}), "")}%{endfor}',
      }),
      'main.tf line 2.*limit of 20000000 steps',
    ],
    [
      'a glob that backtracks',
      output(`fileset(".", "${'*a'.repeat(20)}b")`, { ['a'.repeat(200)]: '' }),
      'line 2.*limit of 1 s',
    ],
    ['YAML aliases', output('yamldecode(file("y"))', { y: aliases }), 'main.tf line 2.*limit of 1000000 values'],
    ['aliases of long text', output('yamldecode(file("y"))', { y: longAliases }), 'line 2.*limit of 1000000 values'],
  ])('%s', async (_name, files, message) => expect(await refusal(['plan'], files)).toMatch(new RegExp(message)));

  test('many values that each keep to the limits', async () => {
    const cwd = project({ 'main.tf': `locals {\n${lines(500, (n) => `v${n} = upper(format("%999999s", ${n}))`)}}` });
    const env = { NODE_OPTIONS: '--max-old-space-size=128 --max-semi-space-size=2' };
    const { code, stderr } = await runCli(['plan', '-no-color'], { cwd, env });
    expect([code, stderr.match(/^Error: /gm)?.length], stderr).toEqual([1, 1]);
    expect(stderr.replace(/\s+/g, ' ')).toMatch(/main.tf line \d+.*limit of \d+ MiB of memory/);
  });

  test('a file of 50 MiB fits in base64', async () => {
    const cwd = project(output('filebase64("a.zip") != ""', { 'a.zip': '' }));
    truncateSync(join(cwd, 'a.zip'), 50 * 2 ** 20);
    expect((await runCli(['plan', '-no-color'], { cwd })).stdout).toContain('o = true');
  });

  test('each expression has a budget of its own', async () => {
    const costly = 'length([for n in local.k : upper(format("%99999s", n))])';
    const files = output(`local.a + local.b`, { 'more.tf': `locals {\na = ${costly}\nb = ${costly}\n}` });
    const { stdout } = await runCli(['plan', '-no-color'], { cwd: project(files) });
    expect(stdout).toContain('o = 2000');
  });
});

describe('Deployment Manager', () => {
  const render = ['render', 't.jinja', '--deployment', 'd', '--project', 'p'];
  const shared = `{% set x, y = [1], [1] %}${'{% set x, y = [x, x], [y, y] %}'.repeat(40)}`;
  const reference = (path: string) => `resources: [{name: a, type: t, properties: {a: "$(ref.a.${path})"}}]`;

  test.each([
    ['{% for a in range(9999) %}{% set b = "x" * 9999999 %}{% endfor %}', 'limit of 5000000 steps'],
    [
      '{% macro m(n) %}{% if n %}{{ m(n - 1) ~ m(n - 1) }}{% endif %}{% endmacro %}{{ m(45) }}',
      'limit of 5000000 steps',
    ],
    [`${shared}{{ x }}`, 'limit of 5000000 steps'],
    [`${shared}{{ x == y }}`, 'limit of 5000000 steps'],
    ['{{ ("x" * 2000000)|list }}', 'limit of 1000000 items'],
    [`{${aliases.replaceAll('\n', ', ')}}`, 'limit of 1000000 values'],
    [reference(`b[${' '.repeat(5000)}`), 'limit of 1000 characters'],
  ])('case %#', async (text, message) => {
    expect(await refusal(render, { 't.jinja': text })).toMatch(new RegExp(`t.jinja line 1.*${message}`));
  });

  test("a schema's pattern that backtracks", async () => {
    const schema = `properties:\n  a:\n    default: ${'a'.repeat(60)}b\n    pattern: ^(a+)+$`;
    const files = { 't.jinja': 'resources: []', 't.jinja.schema': schema };
    expect(await refusal(render, files)).toMatch(/t.jinja.schema line 4.*limit of 1 s/);
  });
});

describe('Converge', () => {
  const doubled = (times: number) => `{{$x := \`<'\`}}${'{{$x := print $x $x}}'.repeat(times)}`;

  test.each([
    [`${doubled(22)}{{range split \`\` $x}}{{end}}`, 'more than 1000000 steps'],
    [doubled(40), 'more than 16777216 characters'],
    [`${doubled(21)}{{js $x}}`, 'at most 2097152 characters'],
  ])('case %#', async (template, message) => {
    const files = { 'main.hcl': `file.content "a" {\ndestination = "a"\ncontent = "${template}"\n}` };
    expect(await refusal(['plan', 'main.hcl'], files)).toMatch(new RegExp(`main.hcl line 3.*${message}`));
  });
});

test.each([
  ['main.tf', ['plan'], 'limit of 64 MiB'],
  ['main.hcl', ['plan', 'main.hcl'], 'at most 16777216 bytes'],
  ['a.yaml', ['render', 'a.yaml', '--deployment', 'd', '--project', 'p'], 'at most 16777216 bytes'],
])('%s of 100 MiB is not read', async (name, args, message) => {
  const folder = project({ [name]: '' });
  truncateSync(join(folder, name), 100 * 2 ** 20);
  expect(await refusal(args, folder)).toMatch(new RegExp(`${name}.*${message}`));
});

test.each(['plan -var-file=/dev/stdin', 'plan -var=asked=1 -target-file=/dev/zero', 'fmt -', 'plan'])(
  '%s ends',
  async (line) => {
    const script = `head -c 70000000 /dev/zero | "$0" "$1" ${line}`;
    const { stderr } = await start('sh', ['-c', script, process.execPath, cliPath()], {
      cwd: project({ 'main.tf': 'variable "asked" {}' }),
    }).done;
    expect(stderr.replace(/\s+/g, ' ')).toContain('is larger than the limit of 64 MiB');
  },
);
