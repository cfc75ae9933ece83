import { createReadStream } from 'node:fs';
import { cacheDirectoryFor, download, redactUrls } from '@clusterkit/artifacts';
import { ArgumentError, optional, quotePath, required, shape } from '@clusterkit/graph/internal/provider';
import type { Inputs, StreamedContent } from '@clusterkit/graph/internal/provider';
import { ACTION, defineKind, flag, nonEmpty, type Kind } from './kind.ts';
import type { Machine } from './machine.ts';

const HASH_DIGITS = { md5: 32, sha1: 40, sha256: 64, sha512: 128 };

export const sourceFields = {
  source: required(nonEmpty),
  destination: required(nonEmpty),
  hash_type: optional(shape.oneOf(['md5', 'sha1', 'sha256', 'sha512']), { requires: ['hash'] }),
  hash: optional(shape.string, { requires: ['hash_type'] }),
  force: flag,
};

export type SourceArguments = Inputs<typeof sourceFields>;

const isWebAddress = (source: string): boolean => /^https?:\/\//i.test(source);
export const sourcePath = (source: string): string => quotePath(source.replace(/^file:\/\//, ''));

export function validateSource({ source, hash, hash_type: type }: SourceArguments, allowsWeb: boolean): void {
  if (type && !new RegExp(`^[\\da-f]{${HASH_DIGITS[type]}}$`, 'i').test(hash ?? '')) {
    throw new ArgumentError('hash', 'Invalid hash', `A ${type} hash has ${HASH_DIGITS[type]} hexadecimal digits.`);
  }
  if (/^(?!file:)\w+(::|:\/\/)/.test(source) && !(allowsWeb && isWebAddress(source))) {
    const detail = allowsWeb
      ? 'It must be a path, or an http(s) URL.'
      : 'It must be a path. Download it with file.fetch first.';
    throw new ArgumentError('source', 'Unsupported source', detail);
  }
}

/** Ends the script unless the file has the hash. */
export function verifying(file: string, { hash, hash_type: type }: SourceArguments): string {
  if (!type || !hash) return ':';
  return `sum=$(${type}sum <${file}); sum=\${sum%% *}
    if [ "$sum" != ${hash.toLowerCase()} ]; then echo "Its ${type} hash is $sum, but ${hash} was expected." >&2; exit 1; fi`;
}

export const STOP_SIGNALS: string = 'HUP INT PIPE TERM';

/** Runs `make` now, and `remove` when the script ends. Without a trap of its own, a signal would skip that. */
export function withCleanUp(make: string, remove: string): string {
  const deaf = `trap "" ${STOP_SIGNALS}`;
  return `${deaf}; ${make}; clean_up() { ${deaf}; trap - EXIT; ${remove}; }
    trap clean_up EXIT; trap 'clean_up; exit 1' ${STOP_SIGNALS}`;
}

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
