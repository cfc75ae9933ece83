// Types into real shells on a terminal, presses Tab, and sees what the line has become.
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cliPath, project, start } from '../../../test/cli.ts';
import { program } from '../../../test/lab/programs.ts';

const LINES = [
  ['doc\t', 'doctor'],
  ['-chdir=x state replace-p\t', '-chdir=x state replace-provider'],
  ['apply --auto\t', 'apply --auto-approve'],
  ['plan -var-f\tprod\t', 'plan -var-file=production.tfvars'],
  ['k3s rotate ag\t', 'k3s rotate agent-token'],
  ['show nex\t', 'show next.tfplan'],
];

test.each([
  ['bash', '--norc', 'eval "$(clusterkit completion bash)"'],
  ['zsh', '-f', 'eval "$(clusterkit completion zsh)"'],
  ['fish', '--no-config', 'clusterkit completion fish | source'],
])('%s', async (shell, flag, setUp) => {
  // It answers completion for real, and only records any other command.
  const recorder = `#!/bin/sh\n[ "$1" = completion ] && exec "${process.execPath}" "${cliPath()}" "$@"\necho "$*" >>ran\n`;
  const cwd = project({ 'bin/clusterkit': recorder, 'production.tfvars': '', 'next.tfplan': '', ran: '' });
  chmodSync(join(cwd, 'bin/clusterkit'), 0o755);
  const env = { HOME: cwd, TERM: 'xterm', SHELL: '/bin/sh', PATH: `${cwd}/bin:/usr/bin:/bin`, TF_CLI_ARGS: undefined };
  const terminal = start(program('script'), ['-qc', `${program(shell)} ${flag} -i`, '/dev/null'], { cwd, env });
  onTestFinished(() => void terminal.child.kill('SIGKILL'));
  const typed = [setUp, ...LINES.map(([keys]) => `clusterkit ${keys}`), 'touch done'];
  terminal.child.stdin.write(`${typed.join('\n')}\n`);
  await vi.waitFor(() => expect(existsSync(join(cwd, 'done')), terminal.printed()).toBe(true), { timeout: 100_000 });
  expect(readFileSync(join(cwd, 'ran'), 'utf8').trim().split('\n')).toEqual(LINES.map(([, line]) => line));
});
