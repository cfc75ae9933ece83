// On a real pseudo-terminal, which util-linux's `script` provides.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cliPath, project, start } from '../../../test/cli.ts';
import { program } from '../../../test/lab/programs.ts';

function onTerminal(line, text, env = {}) {
  const command = `exec '${process.execPath}' '${cliPath()}' ${line}`;
  const options = { cwd: project({ 'main.tf': text }), env: { TERM: 'xterm', ...env } };
  const started = start(program('script'), ['-qec', command, '/dev/null'], options);
  let seen = 0;
  const type = async (after, keys) => {
    await vi.waitFor(() => expect(started.printed().slice(seen)).toMatch(after), { timeout: 30_000, interval: 20 });
    seen = started.printed().length;
    started.child.stdin.write(keys);
  };
  return { type, done: started.done };
}

test('a sensitive answer is not echoed, and others are', async () => {
  const text =
    'variable "a" {}\nvariable "b" { sensitive = true }\noutput "size" { value = nonsensitive(length(var.b)) }';
  const { type, done } = onTerminal('apply', text);
  await type(/var\.a.*Enter a value/s, 'visible\r');
  await type(/var\.b.*Enter a value/s, 'HUSHx\u007f\r');
  await type(/'yes'.*Enter a value/s, 'yes\r');
  const { code, stdout } = await done;
  expect([code, ...['visible', 'HUSH', 'size = 4', '\u001b[32m'].map((part) => stdout.includes(part))]).toEqual([
    0,
    true,
    false,
    true,
    true,
  ]);
});

test('Ctrl-C at the approval changes nothing, and NO_COLOR is honoured', async () => {
  const { type, done } = onTerminal('apply', 'resource "terraform_data" "a" {}', { NO_COLOR: '1' });
  await type(/Enter a value/, '\u0003');
  const { code, stdout } = await done;
  expect([code, ...['Interrupted', 'Creating', '\u001b[0m'].map((part) => stdout.includes(part))]).toEqual([
    1,
    true,
    false,
    false,
  ]);
});

test('a terminal that closes counts as one interrupt, and nothing crashes', async () => {
  const command = "trap 'sleep 0.3; exit 1' TERM; echo run$((1+1)); sleep 600 & wait";
  const cwd = project({
    'main.tf': `resource "terraform_data" "a" {\nprovisioner "local-exec" { command = "${command}" }\n}`,
  });
  const terminal = start(program('script'), ['-qec', 'exec bash --norc -i', '/dev/null'], {
    cwd,
    env: { HISTFILE: '' },
  });
  terminal.child.stdin.write(
    `(trap : HUP; '${process.execPath}' '${cliPath()}' apply -auto-approve 2>errors; echo $? >code)\n`,
  );
  await vi.waitFor(() => expect(terminal.printed()).toContain('run2'), 30_000);
  terminal.child.kill('SIGKILL');
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  await vi.waitUntil(() => existsSync(join(cwd, 'code')) && read('code'), 30_000);
  expect([read('code'), read('errors')]).toEqual(['1\n', expect.stringContaining('Operation interrupted')]);
  expect(readdirSync(cwd).sort()).toEqual(['code', 'errors', 'main.tf', 'terraform.tfstate']);
});

test('the console goes on after a mistake, and recalls earlier lines', async () => {
  const { type, done } = onTerminal('console', 'locals { a = 20 }');
  await type(/> /, 'local.b\r');
  await type(/Error:.*> /s, 'local.a + 22\r');
  await type(/42.*> /s, '\u001b[A0\r');
  await type(/240.*> /s, '\u0004');
  expect((await done).code).toBe(0);
});
