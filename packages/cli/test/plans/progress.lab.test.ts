// In tmux, which keeps a real screen. Each step waits for a file or a socket that the test holds.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cliPath, project, testEnvironment, writeFiles } from '../../../../test/cli.ts';
import { clusterText } from '../../../../test/lab/k3s/configuration.ts';
import { eventually, Project, useLab } from '../../../../test/lab/k3s/project.ts';
import { program } from '../../../../test/lab/programs.ts';
import { data } from './scene.ts';

function inTmux(line, files, extra = {}) {
  const cwd = project(files);
  const env = testEnvironment({
    CI: undefined,
    TMUX: undefined,
    SHELL: '/bin/sh',
    XDG_CACHE_HOME: join(cwd, 'cache'),
    ...extra,
  });
  const tmux = (...args) =>
    execFileSync(program('tmux'), ['-u', '-f', '/dev/null', '-S', 'socket', ...args], { cwd, env, encoding: 'utf8' });
  const command = `trap : INT; '${process.execPath}' '${cliPath()}' ${line}; echo "exit $?"; exec cat`;
  tmux('new-session', '-d', '-x', '100', '-y', '18', '-c', cwd, command);
  onTestFinished(() => void tmux('kill-server'));
  const screen = (...flags) => tmux('capture-pane', '-p', '-J', ...flags).replace(/ +$/gm, '');
  const shows = (pattern, ...flags) => eventually(() => expect(screen(...flags)).toMatch(pattern), 60);
  return { cwd, tmux, screen, shows, history: () => screen('-S', '-') };
}

const waiting = (count) =>
  data(
    'a',
    `count = ${count}\nprovisioner "local-exec" {\nquiet = true\ncommand = "echo said \${count.index}; until [ -e go ]; do sleep 0.1; done"\n}`,
  );

test('the board follows the question, fits a resized screen, and leaves only the log behind', async () => {
  const { cwd, tmux, shows, history } = inTmux('apply -parallelism=14', { 'main.tf': waiting(14) });
  await shows(/Enter a value:\s*$/);
  tmux('send-keys', 'yes', 'Enter');
  await eventually(() => expect(history().match(/\): said \d+$/gm)).toHaveLength(14), 60);
  await shows(
    /\n\n.*s \[\.+\] 0 of 14 done, 14 running \(4 not shown\)\n( +\w+s Creating +terraform_data\.a\[\d+\] +local-exec\n){10}/,
  );
  await shows('\u001b[32mCreating', '-e');
  tmux('send-keys', 'typed', 'Enter');
  tmux('resize-window', '-x', '30', '-y', '9');
  await shows(/0 of 14 done.*\n( +\w+s terraform_data\.a\[\d+\]\n){4}\s*$/);
  tmux('resize-window', '-x', '100', '-y', '18');
  writeFiles(cwd, { go: '' });
  await shows(/exit 0/);
  expect(history()).toMatch(/(^.*Creation complete.*\n){14}\nApply complete!.*\nexit 0\n/m);
  expect(history().match(/\): said \d+$/gm)).toHaveLength(14);
});

test('an interrupt is told above the board, and NO_COLOR takes only the colours', async () => {
  const { tmux, screen, shows, history } = inTmux('apply -auto-approve', { 'main.tf': waiting(2) }, { NO_COLOR: '1' });
  await shows(/2 running\n.*Creating.*\n.*Creating/);
  expect(screen('-e')).not.toContain('\u001b[');
  tmux('send-keys', 'C-c');
  await shows(/exit 1/);
  expect(history()).toMatch(/^Interrupt received\. .* at once\.$/m);
  expect(history()).not.toMatch(/of 2 done|s Creating/);
});

test('a build job gets plain lines', async () => {
  const { cwd, shows, history } = inTmux('apply -auto-approve', { 'main.tf': waiting(1) }, { CI: 'true' });
  await shows(/terraform_data\.a\[0\]: Creating\.\.\./);
  writeFiles(cwd, { go: '' });
  await shows(/exit 0/);
  expect(history()).toContain('Apply complete!');
});

test.each([
  ['cni install -dir=bin -url=URL -sha256=SUM', {}],
  [
    'apply -auto-approve',
    { 'main.tf': 'resource "cni_plugins" "a" {\ndirectory = "bin"\nurl = "URL"\nsha256 = "SUM"\n}' },
  ],
  ['apply -auto-approve a.hcl', { 'a.hcl': 'file.fetch "a" {\nsource = "URL"\ndestination = "a.bin"\n}' }],
])('%s shows a bar for its download', async (line, files) => {
  const server = createServer((_, response) => {
    response.writeHead(200, { 'content-length': 2 ** 21 }).write(Buffer.alloc(2 ** 20));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const filled = (text) =>
    text.replace('URL', `http://127.0.0.1:${server.address().port}/a.tgz`).replace('SUM', '0'.repeat(64));
  const entries = Object.entries(files).map(([name, text]) => [name, filled(text)]);
  const { tmux, shows, history } = inTmux(filled(line), Object.fromEntries(entries));
  await shows(/Downloading \[#{12}\.{12}\] 1\.0 of 2\.0 MiB/);
  tmux('send-keys', 'C-c');
  await shows(/exit 1/);
  expect(history()).not.toContain('MiB');
});

describe('on the stand-in for k3s', () => {
  const lab = useLab(131);

  test('each node has a row', async () => {
    const [s1, a1] = await lab.boot(['s1', 'a1']);
    const { settings, servers, agents, home } = Project.on(lab, [s1], [a1]);
    let release;
    const held = new Promise((resolve) => (release = resolve));
    onTestFinished(() => release());
    lab.beforeCommand = (machine, command) =>
      machine === a1 && command.startsWith('systemctl enable') ? held : undefined;
    const env = { HOME: home, NO_PROXY: '*', SSH_AUTH_SOCK: undefined };
    const { shows } = inTmux('apply -auto-approve', { 'main.tf': clusterText(settings, servers, agents) }, env);
    await shows(/s Creating +k3s_cluster\.main\n +s1 +Ready\n +\w+s +a1 +Starting the agent\n/);
    release();
    await shows(/exit 0/);
  });
});
