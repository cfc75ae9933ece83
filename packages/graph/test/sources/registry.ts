import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loopbackIdentity, scratch, serve, tarGz } from '../../../artifacts/test/fixtures.ts';

export const moduleNamed = (name) => `output "name" { value = "${name}" }`;

/** A loopback registry with one module, acme/net/any, whose archives are on a second server. */
export async function startRegistry(versions) {
  const identity = loopbackIdentity();
  const archives = await serve(async ({ url }, response) => {
    const version = url.slice(1, -'.tar.gz'.length);
    const text = `${moduleNamed(version)}\nmodule "inner" { source = "./parts/inner" }`;
    response.end(
      await tarGz([
        { name: 'top/main.tf', text },
        { name: 'top/parts/inner/main.tf', text: moduleNamed('inner') },
      ]),
    );
  });
  const registry = await serve(({ url, headers }, response) => {
    const json = (value) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    const [, version] = /^\/api\/acme\/net\/any\/(.+)\/download$/.exec(url) ?? [];
    const location = `${archives.url}/${version}.tar.gz//top`;
    if (url === '/.well-known/terraform.json') json({ 'modules.v1': '/api/' });
    else if (headers.authorization !== 'Bearer letmein') response.writeHead(401).end();
    else if (url === '/api/acme/net/any/versions')
      json({ modules: [{ versions: versions.map((each) => ({ version: each })) }] });
    else if (version === '1.0.0') json({ location });
    else response.writeHead(version ? 204 : 404, { 'x-terraform-get': location }).end();
  }, identity);
  const env = {
    SSL_CERT_FILE: join(scratch(), 'ca.pem'),
    [`TF_TOKEN_${registry.host.replaceAll('.', '_')}`]: 'letmein',
  };
  writeFileSync(env.SSL_CERT_FILE, identity.cert);
  return { source: `${registry.host}/acme/net/any`, env, archives };
}

export const calling = (name, source, version) =>
  `module "${name}" {\nsource = "${source}"\n${version ? `version = "${version}"` : ''}\n}\n`;

export const nameOf = ({ root }, call) => root.calls.get(call).module.outputs.get('name').value.evaluate().value;
