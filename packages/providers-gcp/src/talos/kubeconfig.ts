import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import {
  computed,
  defineDataSource,
  defineResource,
  objectOf,
  optional,
  shape,
  type Attributes,
  type Inputs,
} from '@clusterkit/graph/internal/provider';
import { parseDuration } from '@clusterkit/hcl/internal';
import { durationShape, timeoutField } from '@clusterkit/providers-core/internal';
import { clientFields, toBase64, expiresWithin, publicText } from './credentials.ts';
import { nodeFields, openNode, planEndpoint } from './node-arguments.ts';

const MAX_ARCHIVE_BYTES = 1 << 22;

const resultFields = {
  id: computed(shape.string),
  kubeconfig_raw: computed(shape.string, { sensitive: true }),
  kubernetes_client_configuration: computed(objectOf({ host: publicText, ...clientFields })),
};

async function onlyFile(archive: Buffer): Promise<string> {
  const entries = (await import('tar-stream')).default.extract();
  entries.end(gunzipSync(archive, { maxOutputLength: MAX_ARCHIVE_BYTES }));
  for await (const entry of entries) return await text(entry as AsyncIterable<Buffer>);
  throw new Error('The node sent no kubeconfig.');
}

async function download(
  inputs: Inputs<typeof nodeFields>,
  timeout: string | null | undefined,
  signal: AbortSignal,
): Promise<Attributes<typeof resultFields>> {
  const raw = await onlyFile(await (await openNode(inputs, timeout, signal)).kubeconfigArchive());
  const { parseKubeconfig, targetOf } = await import('@clusterkit/providers-core/kubernetes');
  const config = await parseKubeconfig(raw);
  const { server, certificateAuthority = '', clientCertificate = '', clientKey = '' } = await targetOf(config);
  return {
    id: config.clusters[0]!.name,
    kubeconfig_raw: raw,
    kubernetes_client_configuration: {
      host: server,
      ca_certificate: toBase64(certificateAuthority),
      client_certificate: toBase64(clientCertificate),
      client_key: toBase64(clientKey),
    },
  };
}

const resourceFields = {
  ...nodeFields,
  ...resultFields,
  certificate_renewal_duration: optional(durationShape, { default: '720h' }),
  timeouts: optional(objectOf({ create: timeoutField, update: timeoutField })),
};

/** Its certificate is near its end, or it belongs to a cluster that has been replaced. */
function isStale(inputs: Inputs<typeof resourceFields>, prior: Attributes<typeof resourceFields>): boolean {
  const margin = Number(parseDuration(inputs.certificate_renewal_duration)) / 1e6;
  return (
    inputs.client_configuration.ca_certificate !== prior.client_configuration.ca_certificate ||
    expiresWithin(prior.kubernetes_client_configuration.client_certificate, margin)
  );
}

export const kubeconfigResource = defineResource({
  version: 1,
  residence: 'state',
  schema: resourceFields,
  plan(draft) {
    planEndpoint(draft);
    const { inputs, prior } = draft;
    if (prior && (!inputs || isStale(inputs, prior)))
      draft.forget(['id', 'kubeconfig_raw', 'kubernetes_client_configuration']);
  },
  create: (inputs, { signal }) => download(inputs, inputs.timeouts?.create, signal),
  update: (inputs, prior, { signal }) =>
    isStale(inputs, prior) ? download(inputs, inputs.timeouts?.update, signal) : {},
});

export const kubeconfigDataSource = defineDataSource({
  deprecated: 'Use the resource of the same name, which keeps one certificate between runs.',
  schema: { ...nodeFields, ...resultFields, timeouts: optional(objectOf({ read: timeoutField })) },
  read: async (inputs, { signal }) => ({
    ...(await download(inputs, inputs.timeouts?.read, signal)),
    endpoint: inputs.endpoint ?? inputs.node,
  }),
});
