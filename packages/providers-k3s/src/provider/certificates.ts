import {
  ArgumentError,
  computed,
  defineResource,
  optional,
  optionalComputed,
  shape,
  type Draft,
  type Operation,
  type Results,
} from '@clusterkit/graph/provider';
import {
  checkRoot,
  DEFAULT_VALIDITY_DAYS,
  expiryOf,
  generateAuthorities,
  generateCertificates,
  generateRoot,
} from '../credentials/authorities.ts';
import { generateServiceKey, SERVICE_KEY, type AuthorityFiles, type Root } from '../credentials/authorities.ts';
import { requireFile } from '../credentials/kubeconfig.ts';
import { generatePassword, passwordOf, pinnedToken } from '../credentials/tokens.ts';
import { DAY_MS } from '../spec/duration.ts';
import { secret } from './cluster-schema.ts';
import { warnOfExpiry } from './expiry.ts';

const { string } = shape;

const schema = {
  root_certificate: optionalComputed(string, { requires: ['root_key'] }),
  root_key: optionalComputed(string, { ...secret, requires: ['root_certificate'] }),
  validity_days: optional(shape.range(1, 36_500), { default: DEFAULT_VALIDITY_DAYS }),
  ca_revision: optional(string),
  service_key_revision: optional(string),
  token_revision: optional(string),
  files: computed(shape.map(string), secret),
  server_token: computed(string, secret),
  agent_token: computed(string, secret),
  expires_at: computed(string),
};

function described(
  root: Root,
  files: AuthorityFiles,
  passwords: readonly [server: string, agent: string],
): Results<typeof schema> {
  const serverCa = requireFile(files, 'server-ca.crt');
  return {
    root_certificate: root.certificate,
    root_key: root.key,
    files,
    server_token: pinnedToken('server', passwords[0], serverCa),
    agent_token: pinnedToken('agent', passwords[1], serverCa),
    expires_at: expiryOf(files).toISOString(),
  };
}

/** The days count from the plan, so that it can show the date. */
function planNewAuthorities(draft: Draft<typeof schema>, call: Operation): void {
  draft.forget(['files', 'expires_at']);
  const { inputs, prior } = draft;
  if (!inputs) return;
  const root = inputs.root_certificate ?? prior?.root_certificate;
  const rootEnd = root ? expiryOf(new Map([['root.crt', root]])).getTime() : Infinity;
  const ownEnd = (call.plannedAt ?? Date.now()) + inputs.validity_days * DAY_MS;
  const expiry = new Date(Math.min(rootEnd, ownEnd));
  draft.fill({ expires_at: expiry.toISOString() });
  warnOfExpiry(expiry, rootEnd <= ownEnd ? 'Give a root that lasts longer.' : 'Raise validity_days.', call);
}

export const certificates = defineResource({
  residence: 'state',
  schema,
  validate({ root_certificate: certificate, root_key: key }) {
    try {
      if (certificate !== null && key !== null) checkRoot({ certificate, key });
    } catch (error) {
      throw new ArgumentError('root_certificate', 'The root cannot be used', (error as Error).message);
    }
  },
  plan(draft, operation) {
    const newRoot = draft.changed('root_certificate');
    if (newRoot || draft.changed('ca_revision') || draft.changed('validity_days')) planNewAuthorities(draft, operation);
    else if (draft.prior) warnOfExpiry(expiryOf(draft.prior.files), 'Change ca_revision to issue new ones.', operation);
    if (draft.changed('service_key_revision')) draft.forget(['files']);
    if (newRoot || draft.changed('token_revision')) draft.forget(['server_token', 'agent_token']);
  },
  async create({ root_certificate: certificate, root_key: key, validity_days: days }, { plannedAt }) {
    const root = certificate && key ? { certificate, key } : await generateRoot(days);
    return described(root, await generateCertificates(root, days, plannedAt), [generatePassword(), generatePassword()]);
  },
  async update(inputs, prior, { plannedAt }) {
    const root = {
      certificate: inputs.root_certificate ?? prior.root_certificate,
      key: inputs.root_key ?? prior.root_key,
    };
    const reissues =
      root.certificate !== prior.root_certificate ||
      inputs.ca_revision !== prior.ca_revision ||
      inputs.validity_days !== prior.validity_days;
    const issued = reissues ? await generateAuthorities(root, inputs.validity_days, plannedAt) : [];
    const files = new Map([...prior.files, ...issued]);
    if (inputs.service_key_revision !== prior.service_key_revision)
      files.set(SERVICE_KEY, await generateServiceKey(files.get(SERVICE_KEY)));
    const password = (token: string): string =>
      inputs.token_revision === prior.token_revision ? passwordOf(token) : generatePassword();
    return described(root, files, [password(prior.server_token), password(prior.agent_token)]);
  },
});
