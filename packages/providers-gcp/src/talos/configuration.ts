import {
  ArgumentError,
  computed,
  defineDataSource,
  optional,
  optionalComputed,
  required,
  shape,
  type Defined,
} from '@clusterkit/graph/provider';
import { clientShape } from './credentials.ts';
import { generateDocuments } from './generation.ts';
import { withPatches } from './patches.ts';
import { secretsShape } from './secrets.ts';
import { treeOf, writeDocuments } from './tree.ts';
import { minorOf, type Defaults } from './versions.ts';

export const patchesField = optional(shape.list(shape.nullable(shape.string)));

const clusterName = required(shape.checked(shape.string, (name) => (name ? undefined : 'must not be empty')));
const endpointShape = shape.checked(shape.string, (text) =>
  /^https:\/\/\S+$/.test(text) && URL.canParse(text) ? undefined : 'must be a URL such as "https://10.0.0.1:6443"',
);
const generatedVersion = shape.checked(shape.string, (version) =>
  [11, 12].includes(minorOf(version)) ? undefined : 'must be a version of Talos 1.11 or 1.12, such as "v1.12"',
);
const kubernetesVersion = shape.checked(shape.string, (version) =>
  /^v?\d+\.\d+\.\d+(?:-[\w.-]+)?$/.test(version) ? undefined : 'must be a full version, such as "1.34.1"',
);
const noComments = optional(
  shape.checked(shape.bool, (isOn) => (isOn ? 'must be false: the built-in provider writes no comments' : undefined)),
);

function missing(name: string): never {
  throw new ArgumentError(
    name,
    'Missing argument',
    `Set ${name}. It has a default only up to version 0.10 of the provider.`,
  );
}

export function machineConfiguration(defaults: Defaults | undefined): Defined<'data', unknown> {
  return defineDataSource({
    schema: {
      id: computed(shape.string),
      cluster_name: clusterName,
      cluster_endpoint: required(endpointShape),
      machine_secrets: required(secretsShape),
      machine_type: required(shape.oneOf(['controlplane', 'worker'])),
      config_patches: patchesField,
      kubernetes_version: optionalComputed(kubernetesVersion),
      talos_version: optionalComputed(generatedVersion),
      docs: noComments,
      examples: noComments,
      machine_configuration: computed(shape.string, { sensitive: true }),
    },
    read(inputs, { directory }) {
      const talosVersion = inputs.talos_version ?? defaults?.talos ?? missing('talos_version');
      const kubernetesVersion = inputs.kubernetes_version ?? defaults?.kubernetes ?? missing('kubernetes_version');
      const documents = generateDocuments({
        type: inputs.machine_type,
        clusterName: inputs.cluster_name,
        endpoint: inputs.cluster_endpoint,
        secrets: inputs.machine_secrets,
        talosVersion,
        kubernetesVersion,
      });
      return {
        id: inputs.cluster_name,
        talos_version: talosVersion,
        kubernetes_version: kubernetesVersion,
        machine_configuration: writeDocuments(withPatches(documents, inputs.config_patches, directory)),
      };
    },
  });
}

export const clientConfiguration = defineDataSource({
  schema: {
    id: computed(shape.string),
    cluster_name: clusterName,
    client_configuration: required(clientShape),
    endpoints: optional(shape.list(shape.string)),
    nodes: optional(shape.list(shape.string)),
    talos_config: computed(shape.string, { sensitive: true }),
  },
  read({ cluster_name: name, client_configuration: client, endpoints, nodes }) {
    const context = {
      endpoints: endpoints ?? [],
      nodes: nodes?.length ? nodes : undefined,
      ca: client.ca_certificate,
      crt: client.client_certificate,
      key: client.client_key,
    };
    return { id: name, talos_config: writeDocuments([treeOf({ context: name, contexts: { [name]: context } })]) };
  },
});
