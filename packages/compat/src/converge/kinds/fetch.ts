import { createReadStream } from 'node:fs';
import { cacheDirectoryFor, download, redactUrls } from '@clusterkit/artifacts';
import { ArgumentError, quotePath, type StreamedContent } from '@clusterkit/graph/internal/provider';
import { ACTION, defineKind, type Kind } from './kind.ts';
import type { Machine } from './machine.ts';
import { isWebAddress, sourceFields, sourcePath, validateSource, verifying, withCleanUp } from './source.ts';
import type { SourceArguments } from './source.ts';

/** The download goes through this machine's cache and proxy settings, so the host needs no access to the network. */
async function downloaded(
  { source: url, destination, hash, hash_type: type }: SourceArguments,
  { operation }: Machine,
): Promise<StreamedContent> {
  const sha256 = type === 'sha256' ? hash! : undefined;
  const { env, signal } = operation;
  const { path, size } = await download({
    url,
    sha256,
    env,
    signal,
    cacheDirectory: cacheDirectoryFor(env),
    onProgress: (bytes) => operation.part({ name: destination, activity: 'Downloading', bytes }),
  });
  return { size, open: () => createReadStream(path) };
}

export const fetch: Kind = defineKind({
  schema: sourceFields,
  identity: 'destination',
  validate: (inputs) => validateSource(inputs, true),
  async check({ source, destination, hash, hash_type: type, force }, machine) {
    const path = quotePath(destination);
    const command = `if [ -d ${path} ]; then echo 'It is a folder.' >&2; exit 1; fi
      [ ! -e ${path} ] || ${type ? `${type}sum <${path}` : 'echo present'}`;
    const [found] = (await machine.must(`read ${destination}`, command)).split(/\s/);
    const action = [undefined, `fetch ${redactUrls(source)}`] as const;
    if (!found) return { differences: { state: ['absent', 'present'], [ACTION]: action } };
    if (hash === null) return force ? { differences: { [ACTION]: action } } : {};
    if (found === hash.toLowerCase() || force) return { differences: { hash: [found, hash.toLowerCase()] } };
    throw new ArgumentError(
      'hash',
      'Checksum mismatch',
      `${destination} has the hash ${found}. Set force = true to replace it.`,
    );
  },
  async mend(inputs, machine) {
    const { source, destination } = inputs;
    const input = isWebAddress(source) ? await downloaded(inputs, machine) : undefined;
    const path = quotePath(destination);
    // A file that is replaced keeps its mode and, where that is allowed, its owner.
    const command = `set -e; draft=${path}.$$.part; mkdir -p "$(dirname ${path})"; set -C
      [ ! -e ${path} ] || umask 077; ${withCleanUp(': >"$draft"', 'rm -f "$draft"')}
      cat ${input ? '' : sourcePath(source)} >>"$draft"
      ${input ? `[ $(wc -c <"$draft") -eq ${input.size} ]` : ''}
      ${verifying('"$draft"', inputs)}
      if [ -e ${path} ]; then
        chown "$(stat -L -c %u:%g ${path})" "$draft" || [ "$(id -u)" -ne 0 ]; chmod "$(stat -L -c %a ${path})" "$draft"
      fi
      mv -f "$draft" ${path}`;
    await machine.must(`fetch ${destination}`, command, input);
  },
});
