// The module registry protocol: discovery, a list of versions, and where one version can be fetched.
import type { RegistrySource, RemoteSource } from '../terraform/module-source.ts';
import { newestAllowed, type VersionConstraint } from '../versions.ts';
import { referredSource } from './package.ts';
import { field, jsonOf, stringsOf, type ServiceClient } from './services.ts';

export async function resolveInRegistry(
  client: ServiceClient,
  { host, name }: RegistrySource,
  constraints: readonly VersionConstraint[],
): Promise<{ version: string; remote: RemoteSource }> {
  const service = await client.discover(host, 'module');
  const listing = jsonOf(
    await client.get(host, new URL(`${name}/versions`, service), 'the registry has no such module'),
  );
  const versions = stringsOf(field(field(field(listing, 'modules'), '0'), 'versions'), 'version');
  const version = newestAllowed(constraints, versions);
  if (version === undefined) {
    throw new Error(`no version meets the constraint; the newest release is ${newestAllowed([], versions) ?? 'none'}`);
  }

  const answer = await client.get(
    host,
    new URL(`${name}/${version}/download`, service),
    `the registry has no version ${version}`,
  );
  const location =
    answer.header('x-terraform-get') ?? (answer.text === '' ? undefined : field(jsonOf(answer), 'location'));
  if (typeof location !== 'string') throw new Error(`the registry did not say where version ${version} is`);
  return { version: version.replace(/^v/, ''), remote: referredSource(location, answer.url) };
}
