// Through the command line, with tasks that stay inside a scratch folder.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { project, runInProcess } from '../../../../test/cli.ts';
import { loadConverge } from '../../src/converge/index.ts';

type Files = Record<string, string | Uint8Array>;

function scene(main: string | Uint8Array, others: Files = {}) {
  const cwd = project({ 'main.hcl': main, ...others });
  const run = (...words: string[]) => runInProcess([...words, 'main.hcl'], { cwd, env: { GREETING: 'a=b' } });
  const apply = (...words: string[]) => run('apply', '-auto-approve', ...words);
  return { cwd, run, apply, read: (name: string) => readFileSync(join(cwd, name), 'utf8') };
}

/** A task that writes rendered text to a file. */
const writing = (file: string, text: string, rest = '') =>
  `task "${file}" {\ncheck = "test -f ${file}"\napply = "printf %s \\"$TEXT\\" >${file}"\nenv { TEXT = "${text}" }\n${rest}\n}\n`;

test('plan changes nothing, apply asks, and no state is kept', async () => {
  const { cwd, run, read } = scene(writing('out', 'x'));
  expect(await run('plan', '-detailed-exitcode')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('"exit status 1" -> "exit status 0"'),
  });
  expect((await run('apply')).code).toBe(1);
  expect(readdirSync(cwd)).toEqual(['main.hcl']);
  expect((await runInProcess(['apply', 'main.hcl'], { cwd, input: 'yes\n' })).stdout).toContain('1 changed');
  expect([read('out'), readdirSync(cwd).sort()]).toEqual(['x', ['main.hcl', 'out']]);
  expect((await run('plan', '-detailed-exitcode')).code).toBe(0);
});

test('params come from flags, defaults, callers and the files above', async () => {
  const main = `param "a" {}\nparam "list" {}\nparam "map" { default = { k = "{{param \`a\`}}" } }\nparam "b" { default = 0644 }
    module "lib/inner.hcl" "m" { params { own = ["{{param \`b\`}}", 2] } }`;
  const text =
    '{{param `a`}} {{paramList `list` | join `+`}} {{paramMap `map` | jsonify}} {{param `own`}} {{env `GREETING`}} {{platform.OS}}';
  const { apply, read } = scene(main, { 'lib/inner.hcl': `param "own" {}\n${writing('out', text)}` });
  const result = await apply('-p', "a=it's {{x}}=$(y)", '--paramsJSON', '{"list": [1, "b"], "typo": 1}');
  expect(result).toMatchObject({ code: 0, stderr: expect.stringContaining('has no param "typo"') });
  expect(read('out')).toBe(`it's {{x}}=$(y) 1+b {"k":"it's {{x}}=$(y)"} [420 2] a=b ${process.platform}`);
});

test('a lookup orders its user, and sees what apply printed', async () => {
  const text =
    '{{lookup `task.a.b.Status.Stdout`}} {{lookup `task.a.b.checkstatus.exitstatus`}} {{lookup `task.query.q.status.stdout`}}';
  const { apply, read } = scene(`${writing('out', text)}
    task.query "q" { query = "cat made", depends = ["task.a.b"] }
    task "a.b" { check = "test -f made || exit 3", apply = "printf new >made; printf done" }`);
  await apply();
  expect(read('out')).toBe('done 3 new');
});

test.each([
  ['1', 'first'],
  ['2', 'second'],
  ['3', 'other'],
])('with n = %s, the switch takes only the branch %s', async (n, branch) => {
  const { apply, read, cwd } = scene(`param "n" {}
    switch "s" {
      case "eq 1 {{param \`n\`}}" "first" { ${writing('out', 'first')} }
      case "ge \`2\` (param \`n\`)" "second" { ${writing('out', 'second')} }
      case "false" "never" { ${writing('never', '{{index 1 1}}')} }
      default { ${writing('out', 'other')} }
    }
    task "after" { check = "test -f copy", apply = "cp out copy", depends = ["macro.switch.s"] }`);
  expect(await apply('-p', `n=${n}`)).toMatchObject({ code: 0, stderr: '' });
  expect([read('copy'), existsSync(join(cwd, 'never'))]).toEqual([branch, false]);
});

test('a condition is decided again once what it looks up has been applied', async () => {
  const { apply, cwd } = scene(`${writing('flag', 'on')}
    task.query "q" { query = "cat flag", depends = ["task.flag"] }
    switch "s" {
      case "eq \`on\` \`{{lookup \`task.query.q.status.stdout\`}}\`" "on" { ${writing('new', '')} }
      default { ${writing('old', '')} }
    }`);
  await apply();
  expect(readdirSync(cwd).sort()).toEqual(['flag', 'main.hcl', 'new']);
});

test('a group never overlaps, across modules too', async () => {
  const inner =
    'param "n" {}\ntask "t" {\ncheck = "test -f {{param `n`}}"\napply = "mkdir lock && sleep 0.05 && rmdir lock && touch {{param `n`}}"\ngroup = "g"\n}';
  const { apply } = scene([1, 2, 3].map((n) => `module "inner.hcl" "m${n}" { params { n = ${n} } }`).join('\n'), {
    'inner.hcl': inner,
  });
  expect(await apply()).toMatchObject({ code: 0, stdout: expect.stringContaining('3 changed') });
});

test.each([
  ['check = "false", apply = "echo oops >&2; exit 4"', 'exit status 4: oops'],
  ['check = "false", apply = "true"', 'still has changes after apply'],
  ['check = "false"', 'no apply script'],
  ['check = "false", apply = "sleep 30", timeout = "300ms"', 'timed out'],
  ['check = "if"', 'Syntax error in the script'],
])('a task with %s fails, and what depends on it does not run', async (body, message) => {
  const { apply, cwd } = scene(`task "a" { ${body} }\n${writing('out', '', 'depends = ["task.a"]')}`);
  expect(await apply()).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(readdirSync(cwd)).toEqual(['main.hcl']);
});

test('a health check warns, and a wait tries as often as it may', async () => {
  const counting = 'check = "printf x >>tries; test $(wc -c <tries) -ge 5", interval = "1ms"';
  expect(await scene('healthcheck.task "a" { check = "false" }').apply()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Health check failed'),
  });
  expect((await scene(`wait.query "a" { ${counting}, max_retry = 3 }`).apply()).code).toBe(0);
  expect((await scene(`wait.query "a" { ${counting}, max_retry = 2 }`).apply()).stderr).toContain(
    'not ready after 2 tries',
  );
});

test('wait.port finds a server, and a module comes from it', async () => {
  const files = {
    '/latin1.hcl': Buffer.from(writing('out', 'café'), 'latin1'),
    '/lib/a.hcl': 'module "b.hcl" "b" {}',
    '/lib/b.hcl': writing('out', 'remote'),
    '/local.hcl': 'module "file:///a.hcl" "a" {}',
  };
  const server = createServer(({ url }, response) => response.end(files[url!])).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const { apply, read, run } = scene(
    `module "http://127.0.0.1:${port}/lib/a.hcl" "a" {}\nwait.port "p" { host = "127.0.0.1", port = "${port}" }`,
  );
  expect([(await apply()).code, read('out'), (await run('plan', '-detailed-exitcode')).code]).toEqual([0, 'remote', 0]);
  expect((await scene(`module "http://127.0.0.1:${port}/local.hcl" "a" {}`).run('validate')).stderr).toContain(
    'Invalid module source',
  );
  expect((await scene(`module "http://127.0.0.1:${port}/latin1.hcl" "a" {}`).run('validate')).stderr).toContain(
    'UTF-8',
  );
  server.close().closeAllConnections();
  expect((await scene(`wait.port "p" { host = "127.0.0.1", port = ${port}, max_retry = 1 }`).apply()).stderr).toContain(
    'not ready',
  );
});

test.each([
  ['lvm.volumegroup "a" {}', 'Unsupported resource kind lvm.volumegroup'],
  ['filesystem "a" {}', 'Unsupported resource kind filesystem'],
  ['tsak "a" {}', 'Did you mean "task"'],
  ['task "a" { chekc = "x" }', 'Did you mean "check"'],
  ['task "a" { observed = "x" }', 'Unsupported argument'],
  ['task {}', 'Write task "NAME"'],
  ['task "a b" {}', 'A name holds only'],
  ['task "a" {} task "a" {}', 'Duplicate resource'],
  ['task "a" { depends = ["task.b"] }', 'Nothing here is named task.b'],
  ['task "a" { depends = ["task.b"] } task "b" { depends = ["task.a"] }', 'Cycle: task.a, task.b'],
  ['param "a" { default = "{{param `a`}}" }', 'refers to itself'],
  ['task "a" { check = "{{param `b`}}" }', 'There is no param "b"'],
  ['task "a" { check = "{{param (print `b`)}}" }', 'needs a constant name'],
  ['task "a" {} task "b" { check = "{{lookup `task.a.status.stdot`}}" }', 'Did you mean "status.stdout"'],
  ['switch "s" { default { task "a" {} } } task "b" { check = "{{lookup `task.a.check`}}" }', 'only in that case'],
  ['switch "s" { default { module "a" "b" {} } }', 'A case cannot hold a module'],
  ['switch "s" { case "nonsense" "a" {} }', 'There is no function nonsense'],
  ['file.mode "a" { destination = "a" }', '"mode" is required'],
  ['file.mode "a" { destination = "a", mode = 755 }', 'must be octal permission bits'],
  ['file.fetch "a" { source = "s3::b", destination = "a" }', 'Unsupported source'],
  ['package.apt "a" { name = "a --force-yes" }', 'and no options'],
  ['task "a" { timeout = "soon" }', 'must be a duration'],
  ['module "main.hcl" "a" {}', 'calls itself'],
  ['module "absent.hcl" "a" {}', 'There is no absent.hcl'],
])('validate refuses %s', async (text, message) => {
  const { code, stderr } = await scene(`\n${text}`).run('validate');
  expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([1, expect.stringContaining(message)]);
  expect(stderr).toContain('on main.hcl line 2');
});

test.each([
  [[], 'Give it with -p a=VALUE'],
  [['-p', 'a'], 'Write -p KEY=VALUE'],
  [['-p', 'a=1', '-paramsJSON', '{"a": 2}'], 'is given twice'],
  [['-paramsJSON', '[1]'], 'Give a JSON object'],
  [['-out', 'saved'], 'means nothing for a Converge file'],
  [['-destroy'], 'means nothing for a Converge file'],
])('plan %j is refused, though the file is valid', async (flags, message) => {
  const { run } = scene('param "a" {}');
  expect(await run('plan', ...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect((await run('validate')).code).toBe(0);
});

test("Converge's flags are refused for Terraform", async () => {
  expect((await runInProcess(['plan', '-ssh', 'a'], { cwd: project({ 'main.tf': '' }) })).stderr).toContain(
    'means nothing for a Terraform',
  );
});

test('modules that multiply are refused quickly', async () => {
  const doubling = Array.from({ length: 30 }, (_, n) => [
    `${n}.hcl`,
    `module "${n + 1}.hcl" "a" {}\nmodule "${n + 1}.hcl" "b" {}`,
  ]);
  const { run } = scene('module "0.hcl" "a" {}', { ...Object.fromEntries(doubling), '30.hcl': '' });
  expect((await run('validate')).stderr).toContain('Too many declarations');
});

test('a BOM and CRLF read like a clean file, and other encodings get one message', async () => {
  const { apply, read } = scene('\ufefftask "a" {\r\ncheck = "test -f out"\r\napply = <<E\r\necho x >out\r\nE\r\n}');
  expect([(await apply()).code, read('out')]).toEqual([0, 'x\n']);
  expect((await scene(Buffer.from('\ufefftask "a" {}', 'utf16le')).run('validate')).stderr.match(/Error: .*/g)).toEqual(
    ['Error: Invalid character encoding'],
  );
});

test('a host that does not answer is one error', async () => {
  const { cwd } = scene('task "a" {}\ntask "b" {}');
  const hosts = new Map([['a', { name: 'a', run: () => Promise.reject(new Error('No answer.')) }]]);
  await expect(loadConverge({ directory: cwd, file: 'main.hcl', hosts })).rejects.toThrow(
    /^Cannot use the host: No answer.$/,
  );
});

test('graph prints DOT', async () => {
  const { stdout } = await scene('task "a" {}\ntask "b" { depends = ["task.a"] }').run('graph');
  expect(stdout).toMatch(/^digraph \{\n[^]*  "task.b" -> "task.a";\n\}\n$/);
});
