import { cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../test/cli.ts';

const NODE = `variable "name" {
  description = "What to call it."
}
resource "terraform_data" "node" { input = var.name }
output "name" { value = terraform_data.node.output }
`;

function folder(files = { 'main.tf': NODE }) {
  const cwd = project(files);
  const run = (line, options = {}) => runInProcess(line.split(' '), { cwd, ...options });
  const ok = async (line, options) => {
    const { code, stdout, stderr } = await run(line, options);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return { cwd, run, ok };
}

test("output -json has OpenTofu's escapes and order of keys", async () => {
  const { ok } = folder({ 'main.tf': 'output "a" { value = { 2 = "<&>", 10 = 1 } }' });
  await ok('apply -auto-approve');
  expect(await ok('output -json a')).toBe('{"10":1,"2":"\\u003c\\u0026\\u003e"}\n');
});

describe('a mistake is one error with its place', () => {
  test.each([
    ['a syntax error', 'locals {\n  a = 1 +\n}\n', 2],
    ['a cycle', 'locals {\n  a = local.b\n  b = local.a\n}\n', '[23]'],
    ['a wrong type', 'resource "terraform_data" "a" {\n  count = "many"\n}\n', 2],
    ['an unknown argument', 'resource "terraform_data" "a" {\n  inptu = 1\n}\n', 2],
    ['a provider that is not built in', '\nresource "aws_instance" "a" {}\n', 2],
  ])('%s', async (_, text, line) => {
    const { cwd, run } = folder({ 'main.tf': text });
    const { code, stderr } = await run('apply -auto-approve');
    expect([code, stderr.match(/^Error: /gm)?.length], stderr).toEqual([1, 1]);
    expect(stderr).toMatch(new RegExp(`on main.tf line ${line}`));
    expect(readdirSync(cwd)).toEqual(['main.tf']);
  });
});

describe('apply', () => {
  test('asks for a variable and for approval', async () => {
    const { run, ok } = folder();
    const declined = await run('apply', { input: 'a\ny\n' });
    expect([declined.code, declined.stdout]).toEqual([
      1,
      expect.stringMatching(/var.name\n {2}What to call it.*Apply cancelled/s),
    ]);
    expect(await ok('apply', { input: 'a\nyes\n' })).toContain(
      'Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n\nOutputs:\n\nname = "a"\n',
    );
    expect(await ok('apply -var name=a')).toContain('No changes.');
    expect((await run('destroy -var name=a')).code).toBe(1);
    expect(await ok('destroy -var name=a', { input: 'yes\r\n' })).toContain(
      'Destroy complete! Resources: 1 destroyed.',
    );
  });

  test('asks nothing when input is off', async () => {
    const { run } = folder();
    expect((await run('plan', { env: { TF_INPUT: '0' }, input: 'a\n' })).code).toBe(1);
    expect((await run('apply -input=false -var name=a', { input: 'yes\n' })).stderr).toContain('-auto-approve');
  });

  test('keeps what was made before a failure, and carries on', async () => {
    const second =
      'resource "terraform_data" "b" {\n  input = terraform_data.a.id\n  provisioner "local-exec" { command = "test -f ready" }\n}\n';
    const { cwd, run, ok } = folder({ 'main.tf': `resource "terraform_data" "a" {}\n${second}` });
    expect((await run('apply -auto-approve')).code).toBe(1);
    writeFiles(cwd, { ready: '' });
    expect(await ok('apply -auto-approve')).toContain('1 added, 0 changed, 1 destroyed');
  });

  test('a saved plan keeps its configuration, variables and choices', async () => {
    const { cwd, run, ok } = folder();
    const planned = await run('plan -var name=a -out=p -detailed-exitcode');
    expect([planned.code, statSync(join(cwd, 'p')).mode & 0o777]).toEqual([2, 0o600]);
    writeFiles(cwd, { 'main.tf': 'not valid' });
    expect(planned.stdout).toContain(await ok('show p'));
    expect((await run('apply -var name=b p')).stderr).toContain('var.name');
    expect((await run('apply -target=a.b p')).stderr).toContain('Cannot use -target');
    expect(await ok('apply -var name=a p')).toContain('name = "a"');
  });

  test('a flag may repeat a value of a saved plan that is converted to its type', async () => {
    const { cwd, run, ok } = folder();
    const main = 'variable "n" { type = number }\nvariable "s" { type = set(number) }\noutput "n" { value = var.n }';
    writeFiles(cwd, { 'main.tf': main });
    await ok('plan -var n=2 -var s=[2,1] -out=p');
    expect((await run('apply -var n=3 p')).stderr).toContain('another value for var.n');
    expect(await ok('apply -var n=2 -var s=[2,1] p')).toContain('n = 2');
  });

  test('-out replaces an earlier plan, and nothing else', async () => {
    const { cwd, run, ok } = folder();
    await ok('plan -var name=a -out=p');
    await ok('plan -var name=b -out=p');
    for (const name of ['main.tf', 'terraform.tfstate']) {
      expect((await run(`plan -var name=a -out=${name}`)).stderr).toContain('Invalid value for -out');
    }
    expect(readFileSync(join(cwd, 'main.tf'), 'utf8')).toBe(NODE);
  });

  test('-json prints nothing but events', async () => {
    const { run, ok } = folder();
    const types = (text) =>
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).type)
        .join(' ');
    expect(types(await ok('apply -json -auto-approve -var name=a'))).toBe(
      'version planned_change change_summary outputs apply_start apply_complete change_summary outputs',
    );
    const failed = await run('plan -json');
    expect([failed.code, types(failed.stdout), failed.stderr]).toEqual([1, 'version diagnostic', '']);
  });

  test('no text for people holds a secret', async () => {
    const text = 'variable "key" { sensitive = true }\nresource "terraform_data" "a" { input = { key = var.key } }\n';
    const { run } = folder({ 'main.tf': `${text}output "key" {\n  value = var.key\n  sensitive = true\n}\n` });
    for (const line of [
      'apply -auto-approve -var key=HUSH1',
      'apply -json -auto-approve -var key=HUSH2',
      'plan -var key=HUSH3',
      'show',
      'output',
      'state show terraform_data.a',
      'destroy -auto-approve -var key=HUSH2',
    ]) {
      const { code, stdout, stderr } = await run(line);
      expect([code, (stdout + stderr).includes('HUSH')], `${line}\n${stdout}${stderr}`).toEqual([0, false]);
    }
  });
});

describe('environment', () => {
  test('-chdir, TF_CLI_ARGS and -state', async () => {
    const { cwd, ok } = folder({ 'sub/main.tf': NODE });
    const env = { TF_CLI_ARGS: '-state=other.tfstate', TF_CLI_ARGS_apply: "-auto-approve -var 'name=a b'" };
    expect(await ok('-chdir=sub apply', { env })).toContain('name = "a b"');
    await ok('-chdir=sub apply -var name=typed', { env });
    expect(await ok('-chdir=sub output -raw name', { env })).toBe('typed');
    expect([existsSync(join(cwd, 'sub/other.tfstate')), existsSync(join(cwd, 'sub/terraform.tfstate'))]).toEqual([
      true,
      false,
    ]);
  });

  test.each([
    'plan',
    'apply -auto-approve',
    'destroy -auto-approve',
    'refresh',
    'import terraform_data.a x',
    'output',
    'show',
    'console',
    'state list',
    'taint terraform_data.a',
  ])('%s stops at encryption that has no method', async (line) => {
    const resource = 'resource "terraform_data" "a" {}\n';
    const byVariable = folder({ 'main.tf': resource }).run(line, { env: { TF_ENCRYPTION: 'state {}' } });
    const byBlock = folder({ 'main.tf': `terraform {\n  encryption {\n state {}\n }\n}\n${resource}` }).run(line);
    for (const { code, stderr } of [await byVariable, await byBlock])
      expect([code, stderr]).toEqual([1, expect.stringMatching(/encryption/i)]);
  });
});

describe('other commands', () => {
  test('init and providers say what is built in', async () => {
    const { cwd, run, ok } = folder({
      'main.tf': 'module "m" { source = "./m" }',
      'm/main.tf': 'resource "null_resource" "a" {}',
    });
    expect(await ok('init')).toContain('hashicorp/null is built in');
    expect(await ok('providers')).toContain(
      '└── module.m\n    └── provider[registry.opentofu.org/hashicorp/null] (built in)\n',
    );
    writeFiles(cwd, { 'm/aws.tf': 'resource "aws_instance" "a" {}' });
    expect(await run('init')).toMatchObject({ code: 1, stderr: expect.stringContaining('hashicorp/aws') });
  });

  test('validate needs no variables, and reports in JSON', async () => {
    const { cwd, run, ok } = folder();
    expect(await ok('validate')).toContain('Success!');
    writeFiles(cwd, { 'bad.tf': '# é\noutput "x" { value = var.absent }\n' });
    const { code, stdout } = await run('validate -json');
    const diagnostics = [{ range: { filename: 'bad.tf', start: { line: 2, column: 22, byte: 26 } } }];
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { valid: false, error_count: 1, diagnostics }]);
  });

  test('import, refresh and console', async () => {
    const { run, ok } = folder({
      'main.tf': 'resource "terraform_data" "a" {}\noutput "id" { value = terraform_data.a.id }\n',
    });
    await ok('import terraform_data.a -7');
    expect(await ok('refresh')).toContain('id = "-7"');
    expect(await ok('console', { input: 'terraform_data.a.id\nupper(\n"(")\n\ntype(1)\n' })).toBe(
      '"-7"\n"("\nnumber\n',
    );
    expect(await run('console', { input: '1\nvar.x\n2\n' })).toMatchObject({ code: 1, stdout: '1\n' });
  });

  test('fmt', async () => {
    const { cwd, run, ok } = folder({
      'a.tf': 'a=1\n',
      'ok.tf': 'a = 1\n',
      'sub/b.tfvars': 'b=2\n',
      '.hidden/c.tf': 'c=3\n',
    });
    expect(await run('fmt -check -recursive')).toMatchObject({ code: 3, stdout: 'a.tf\nsub/b.tfvars\n' });
    expect(await ok('fmt -write=false -list=false -diff')).toBe(
      '--- old/a.tf\n+++ new/a.tf\n@@ -1 +1 @@\n-a=1\n+a = 1\n',
    );
    expect(await ok('fmt -', { input: 'x=1\n' })).toBe('x = 1\n');
    writeFiles(cwd, { '0.tf': 'a = [\n' });
    expect(await run('fmt')).toMatchObject({ code: 2, stdout: 'a.tf\n', stderr: expect.stringContaining('0.tf') });
    expect(readFileSync(join(cwd, 'a.tf'), 'utf8')).toBe('a = 1\n');
  });

  test('the example applies, and then plans no change', async () => {
    const { cwd, ok } = folder({});
    cpSync(join(import.meta.dirname, '../../../examples/cluster-credentials/main.tf'), join(cwd, 'main.tf'));
    await ok('apply -auto-approve');
    expect(readFileSync(join(cwd, 'out/agent-1/config.yaml'), 'utf8')).toContain(
      `"token": "${await ok('output -raw join_token')}"`,
    );
    await ok('plan -detailed-exitcode');
    await ok('fmt -check');
  });
});
