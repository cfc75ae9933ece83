import { apply, loadTerraform, memoryStore, plan } from '@clusterkit/graph';
import { googleProviders } from '@clusterkit/providers-gcp';
import { startEmulator } from '@clusterkit/providers-gcp/emulator';

const source = `resource "google_compute_network" "main" {
  project = "demo"
  name    = "main"
}`;
const emulator = await startEmulator();
const options = {
  configuration: await loadTerraform({ directory: process.cwd(), files: new Map([['main.tf', source]]) }),
  providers: googleProviders({ emulator: emulator.env }),
  store: memoryStore(),
};
export const { added } = await apply(await plan(options), options);
await emulator.close();
