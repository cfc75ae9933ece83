import {
  blocks,
  defineProvider,
  optional,
  shape,
  type Provider,
  type ProviderContext,
} from '@clusterkit/graph/provider';
import { Cluster } from '../kubernetes/cluster.ts';
import { connectionFields, execFields } from '../kubernetes/provider-settings.ts';
import { newestMajor } from '../pins.ts';
import { kubernetesManifest } from './resource.ts';

const ignored = optional(shape.unimplemented(shape.list(shape.string), 'A manifest owns only the keys that it sets'));
const alwaysOn = shape.checked(shape.bool, (on) =>
  on ? undefined : 'cannot be false, as the built-in provider has only kubernetes_manifest',
);

export function provider(context: ProviderContext): Provider {
  newestMajor(context, 'kubernetes', { 2: 38, 3: 1 });
  return defineProvider({
    schema: {
      ...connectionFields,
      exec: blocks(execFields, { maxItems: 1 }),
      ignore_annotations: ignored,
      ignore_labels: ignored,
      experiments: blocks({ manifest_resource: optional(alwaysOn) }, { maxItems: 1 }),
    },
    configure: (settings, call) => new Cluster({ ...settings, exec: settings.exec[0] }, call),
    examine: async (cluster, signal) => [await cluster.examine('kubernetes', signal)],
    close: (cluster) => cluster.close(),
    resources: { kubernetes_manifest: kubernetesManifest },
  })(context);
}
