// sshd and sudo are real. The hosts' systemctl is a stand-in.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../test/cli.ts';
import { LabHost, newKeyPair, SSH_PORT } from '../../../test/lab/hosts.ts';
import { example } from './emulation.ts';

test('logs in as k3s, provisioners and CNI would, names what is wrong, and remembers no key', async () => {
  const { privateKey, publicKey } = newKeyPair();
  const host = await new LabHost('well', '127.141.0.1', publicKey).start();
  const ssh = `host = "${host.address}"\nport = ${SSH_PORT}\nuser = "lab"\nprivate_key = file("~/.ssh/id_ed25519")`;
  const files = {
    ...example('k3s'),
    'terraform.tfvars': `servers = { one = "${host.address}" }\nssh_user = "lab"`,
    'more.tf': `
      resource "null_resource" "a" {
        connection {\n${ssh}\n}
        provisioner "remote-exec" { inline = ["k3s ran"] }
      }
      resource "cni_plugins" "a" {\nssh {\n${ssh}\n}\n}`,
  };
  const cwd = project(files);
  const home = project({ '.ssh/id_ed25519': privateKey, '.ssh/config': `Port ${SSH_PORT}` });
  const doctor = async () => {
    const env = { HOME: home, XDG_STATE_HOME: home, SSH_AUTH_SOCK: undefined };
    const { code, stdout, stderr } = await runInProcess(['doctor'], { cwd, env });
    return [code, (stdout + stderr).replace(/\s+/g, ' ')];
  };

  const well = /ok CNI host lab@.* ok SSH host lab@.* ok k3s server one .*systemd, no k3s yet.* 4 ok, 0 failed/;
  expect(await doctor()).toEqual([0, expect.stringMatching(well)]);
  expect([readdirSync(cwd).sort(), readdirSync(home)]).toEqual([Object.keys(files).sort(), ['.ssh']]);
  expect(host.takeCommands()).toEqual(['root: k3s [--version]']);

  writeFiles(host.path('/'), { 'var/lib/rancher/k3s/server/db/state.db': '' });
  expect(await doctor()).toEqual([1, expect.stringMatching(/failed k3s server one .*Set adopt = true/)]);

  const line = `[${host.address}]:${SSH_PORT} ${publicKey}`;
  writeFiles(cwd, { 'terraform.tfstate.known_hosts': line });
  const changed = /failed SSH host .*has changed.* failed k3s server one .*delete the line/;
  expect(await doctor()).toEqual([1, expect.stringMatching(changed)]);
});
