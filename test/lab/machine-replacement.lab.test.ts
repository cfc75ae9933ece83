import { apply, loadTerraform, memoryStore, parseInstanceAddress, plan } from '@clusterkit/graph';
import { computed, defineProvider, defineResource, shape } from '@clusterkit/graph/provider';
import { coreProvisioners } from '@clusterkit/providers-core/provisioners';
import { expect, test } from 'vitest';
import { project } from '../cli.ts';
import { LAB_PASSWORD, LabHost, newKeyPair, SSH_PORT } from './hosts.ts';
import { labProviders } from './providers.ts';

const configuration = `
  resource "lab_machine" "a" {}
  locals { node = { ip = lab_machine.a.ip } }
  resource "null_resource" "setup" {
    triggers = { machine = lab_machine.a.id, ip = local.node.ip }
    connection {
      host     = self.triggers.ip
      port     = ${SSH_PORT}
      user     = "lab"
      password = "${LAB_PASSWORD}"
    }
    provisioner "remote-exec" { inline = ["kubectl join"] }
    provisioner "remote-exec" {
      when       = destroy
      on_failure = continue
      inline     = ["kubectl leave"]
    }
  }
`;

test.each([
  ['built-in', undefined, '127.4.0.1'],
  ['real', ['null'], '127.4.0.2'],
])('replacing a machine forgets its host key, and replacing a %s null_resource does not', async (_, real, address) => {
  const host = new LabHost('machine', address, newKeyPair().publicKey);
  const machine = defineResource({
    schema: { id: computed(shape.string), ip: computed(shape.string) },
    create: async () => ({ id: (await host.start()).hostKey(), ip: host.address }),
  });
  const options = {
    configuration: await loadTerraform({ directory: project({ 'main.tf': configuration }) }),
    providers: new Map([
      ...labProviders(real),
      ['hashicorp/lab', defineProvider({ resources: { lab_machine: machine } })],
    ]),
    provisioners: coreProvisioners({ knownHostsFile: 'known_hosts' }),
    store: memoryStore(),
  };
  const replace = async (...addresses) =>
    apply(await plan({ ...options, replace: addresses.map(parseInstanceAddress) }), options);

  await replace();
  expect(await replace('lab_machine.a')).toMatchObject({ added: 2, destroyed: 2 });
  expect(host.takeCommands()).toEqual(['lab: kubectl [join]']);

  await host.start();
  const { diagnostics } = await replace('null_resource.setup').catch((error) => error);
  expect(diagnostics.at(-1).detail).toContain('has changed');
  expect(host.takeCommands()).toEqual([]);
});
