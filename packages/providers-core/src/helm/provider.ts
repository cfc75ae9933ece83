import { defineProvider, type Provider, type ProviderContext } from '@clusterkit/graph/provider';
import { newestMajor } from '../pins.ts';
import { helmRelease } from './release.ts';
import { providerFields } from './schema.ts';
import { Helm } from './session.ts';

export function provider(context: ProviderContext): Provider {
  const major = newestMajor(context, 'helm', { 2: 17, 3: 1 });
  return defineProvider({
    schema: providerFields,
    configure: (settings, call) => new Helm(settings, call),
    examine: async (helm, signal) => [await helm.cluster.examine('helm', signal)],
    close: (helm) => helm.cluster.close(),
    resources: { helm_release: helmRelease(major, context.env['HELM_NAMESPACE'] || 'default') },
  })(context);
}
