import {
  blocks,
  defineProvider,
  optional,
  shape,
  type Environment,
  type Inputs,
  type Provider,
  type ProviderContext,
} from '@clusterkit/graph/provider';
import { admitsMajor, newestMajor } from '../pins.ts';
import { urlShape } from '../url.ts';
import { certRequest, locallySignedCert, selfSignedCert } from './certificate.ts';
import { certificateDataSource } from './inspection.ts';
import { ephemeralPrivateKey, ephemeralPublicKey, privateKey, publicKey } from './key.ts';

const releases = { 2: 2, 3: 4, 4: 3 };

const proxyFields = {
  url: optional(urlShape(['http', 'https'])),
  username: optional(shape.string, { requires: ['url'] }),
  password: optional(shape.string, { requires: ['username'], sensitive: true }),
  from_env: optional(shape.bool, { conflictsWith: ['url', 'username', 'password'] }),
};

/** The `proxy` block, as the variables that the HTTP client reads. */
function proxySettings(proxy: Inputs<typeof proxyFields> | undefined, env: Environment): Environment {
  if (!proxy?.url) return proxy?.from_env === false ? {} : env;
  const url = new URL(proxy.url);
  if (proxy.username !== null) url.username = encodeURIComponent(proxy.username);
  if (proxy.password !== null) url.password = encodeURIComponent(proxy.password);
  return { HTTP_PROXY: url.href, HTTPS_PROXY: url.href };
}

export function provider(context: ProviderContext): Provider {
  // Modules from the time of version 3 often pin nothing, so its shape works unless the constraints rule it out.
  const admitsVersion3 = newestMajor(context, 'tls', releases) < 4 || admitsMajor(context, releases, 3);
  return defineProvider({
    schema: { proxy: blocks(proxyFields, { maxItems: 1 }) },
    configure: ({ proxy }, { env }) => proxySettings(proxy[0], env),
    resources: {
      tls_cert_request: certRequest(admitsVersion3),
      tls_locally_signed_cert: locallySignedCert(admitsVersion3),
      tls_private_key: privateKey,
      tls_self_signed_cert: selfSignedCert(admitsVersion3),
    },
    dataSources: { tls_certificate: certificateDataSource, tls_public_key: publicKey },
    ephemerals: { tls_private_key: ephemeralPrivateKey, tls_public_key: ephemeralPublicKey },
  })(context);
}
