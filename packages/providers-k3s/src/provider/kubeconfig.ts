import { ArgumentError, computed, defineResource, optional, required, shape } from '@clusterkit/graph/provider';
import type { Inputs, Results } from '@clusterkit/graph/provider';
import { authorityFaults, bundleOf } from '../credentials/authorities.ts';
import { isFresh, issueClientCertificate, renderKubeconfig, requireFile } from '../credentials/kubeconfig.ts';
import { milliseconds } from '../spec/duration.ts';
import { defaults } from '../spec/spec.ts';
import { duration, secret } from './cluster-schema.ts';

const { string } = shape;
const issued = { recompute: true } as const;
const NEEDED = ['server-ca.crt', 'client-ca.crt', 'client-ca.key'];

const url = shape.checked(string, (text) =>
  text.startsWith('https://') && URL.canParse(text) ? undefined : 'must be like "https://HOST:6443"',
);

const schema = {
  certificates: required(shape.map(string), secret),
  api_endpoint: required(url),
  user: required(shape.checked(string, (text) => (text ? undefined : 'must not be empty'))),
  groups: optional(shape.list(string), { default: [] }),
  validity: optional(duration, { default: '24h' }),
  renew_before: optional(duration),
  name: optional(string, { default: defaults.name }),
  kubeconfig: computed(string, { ...secret, ...issued }),
  client_certificate: computed(string, issued),
  client_key: computed(string, { ...secret, ...issued }),
  cluster_ca_certificate: computed(string, issued),
  expires_at: computed(string, issued),
};

type Arguments = Inputs<typeof schema>;

function marginMs({ renew_before, validity }: Arguments): number {
  return renew_before ? milliseconds(renew_before) : milliseconds(validity) / 3;
}

async function issue({
  certificates: files,
  api_endpoint: endpoint,
  user,
  groups,
  validity,
  name,
}: Arguments): Promise<Results<typeof schema>> {
  const login = await issueClientCertificate(files, { user, groups }, milliseconds(validity));
  return {
    kubeconfig: await renderKubeconfig({ files, endpoint, name, context: `${user}@${name}`, ...login }),
    client_certificate: login.clientCertificate,
    client_key: login.clientKey,
    cluster_ca_certificate: requireFile(files, 'server-ca.crt'),
    expires_at: bundleOf(login.clientCertificate)[0]!.notAfter.toISOString(),
  };
}

export const kubeconfig = defineResource({
  residence: 'state',
  schema,
  validate(inputs) {
    const missing = NEEDED.find((name) => !inputs.certificates.get(name));
    const faults = authorityFaults(new Map([...inputs.certificates].filter(([name]) => name.startsWith('client-ca.'))));
    const fault = missing ? `It lacks ${missing}.` : [...faults].map(([name, text]) => `${name}: ${text}`)[0];
    if (fault) throw new ArgumentError('certificates', 'The CA files cannot be used', fault);
    if (marginMs(inputs) >= milliseconds(inputs.validity)) {
      throw new ArgumentError(
        'renew_before',
        'Every apply would renew the certificate',
        'Make renew_before shorter than validity.',
      );
    }
  },
  plan(draft) {
    const { prior } = draft;
    if (!prior || isFresh(prior.client_certificate, prior.certificates, marginMs(prior))) return;
    draft.forget(['kubeconfig', 'client_certificate', 'client_key', 'expires_at']);
  },
  create: issue,
  update: issue,
});
