// What file.fetch and unarchive share: a source with its hash, and scripts that leave nothing half made behind.
import { ArgumentError, optional, quotePath, required, shape, type Inputs } from '@clusterkit/graph/internal/provider';
import { flag, nonEmpty } from './kind.ts';

const HASH_DIGITS = { md5: 32, sha1: 40, sha256: 64, sha512: 128 };

export const sourceFields = {
  source: required(nonEmpty),
  destination: required(nonEmpty),
  hash_type: optional(shape.oneOf(['md5', 'sha1', 'sha256', 'sha512']), { requires: ['hash'] }),
  hash: optional(shape.string, { requires: ['hash_type'] }),
  force: flag,
};

export type SourceArguments = Inputs<typeof sourceFields>;

export const isWebAddress = (source: string): boolean => /^https?:\/\//i.test(source);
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
