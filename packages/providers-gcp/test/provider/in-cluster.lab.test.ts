// Providers that are configured from a GKE cluster, whose endpoint is a real API server.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { runKubeTool, startApiServer, type ApiServer } from '../../../../test/lab/api-server.ts';
import { program } from '../../../../test/lab/programs.ts';
import { configured, emulated, externalAccount, jumpingClock, stack } from './scene.ts';

let server: ApiServer;
beforeAll(async () => void (server = await startApiServer()));
afterAll(() => server.stop());

const source = (mode: string) => `
  variable "description" { default = "first" }
  ${mode} "google_client_config" "me" {}
  resource "google_container_cluster" "a" {
    name                = "a"
    description         = var.description
    initial_node_count  = 1
    deletion_protection = false
    depends_on          = [${mode}.google_client_config.me]
  }
  provider "helm" {
    kubernetes {
      host                   = "https://\${google_container_cluster.a.endpoint}"
      cluster_ca_certificate = base64decode(google_container_cluster.a.master_auth[0].cluster_ca_certificate)
      token                  = ${mode}.google_client_config.me.access_token
    }
  }
  resource "helm_release" "a" {
    name  = "a"
    chart = "./chart"
  }`;

test.each(['ephemeral', 'data'])(
  'a replaced cluster sends nothing to a decoy, and %s tokens of a minute serve a long apply and later runs',
  async (mode) => {
    let decoyed = 0;
    const decoy = createServer().on('connection', (socket) => {
      decoyed++;
      socket.destroy();
    });
    await new Promise<void>((resolve) => decoy.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void decoy.close());
    const clock = jumpingClock();
    // Creating the cluster takes an hour, which ends the token that helm's provider is given.
    let requests = [];
    const now = () => clock.now() + (requests.some(({ id }) => id.endsWith('clusters.create')) ? 3_600_000 : 0);
    const emulator = await emulated({ kubeconfig: server.kubeconfig, now, tokenLifetimeMs: 60_000 });
    requests = emulator.requests;
    const cwd = project({
      ...configured(source(mode), 'credentials = "key.json"'),
      'key.json': JSON.stringify(externalAccount(emulator)),
      'chart/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 0.0.1\n',
      'chart/templates/note.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: note\n',
    });
    const elsewhere = `https://127.0.0.1:${(decoy.address() as AddressInfo).port}`;
    writeFiles(cwd, { '.kube/config': server.kubeconfig.replace(server.target.server, elsewhere) });
    const kubeconfig = join(cwd, '.kube/config');
    const PATH = `${join(program('helm'), '..')}:${process.env.PATH}`;
    const site = stack(emulator, cwd, { PATH, HOME: cwd, KUBECONFIG: kubeconfig });
    const releases = async () => (await runKubeTool('helm', server.kubeconfigPath, ['list', '-q'])).stdout;

    await site.run('plan', '-out=plan');
    await clock.sleep(7_200_000);
    await site.run('apply', 'plan');
    expect(await releases()).toBe('a\n');

    const { text } = await site.run('plan', '-no-color', '-var=description=second');
    expect(text).toContain('google_container_cluster.a must be replaced');
    // The release is left to the apply, which knows the new cluster.
    expect(text).toMatch(/helm_release\.a will be updated in-place.*version = "0\.0\.1" -> \(known after apply\)/);
    await clock.sleep(7_200_000);
    await site.destroy();
    expect([await releases(), decoyed]).toEqual(['', 0]);
  },
);
