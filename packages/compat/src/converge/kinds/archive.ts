import { createReadStream } from 'node:fs';
import { cacheDirectoryFor, download, redactUrls } from '@clusterkit/artifacts';
import { ArgumentError, optional, quotePath, quoteShell, required, shape } from '@clusterkit/graph/provider';
import type { Inputs, StreamedContent } from '@clusterkit/graph/provider';
import { ACTION, defineKind, flag, nonEmpty, type Kind } from './kind.ts';
import type { Machine } from './machine.ts';

const HASH_DIGITS = { md5: 32, sha1: 40, sha256: 64, sha512: 128 };

const fields = {
  source: required(nonEmpty),
  destination: required(nonEmpty),
  hash_type: optional(shape.oneOf(['md5', 'sha1', 'sha256', 'sha512']), { requires: ['hash'] }),
  hash: optional(shape.string, { requires: ['hash_type'] }),
  force: flag,
};

type Arguments = Inputs<typeof fields>;

const UNPACKERS: readonly (readonly [name: RegExp, command: string])[] = [
  [/\.zip$/, 'unzip -q "$archive"'],
  [/\.(tar\.gz|tgz)$/, 'tar -xzof "$archive"'],
  [/\.(tar\.bz2|tbz2)$/, 'tar -xjof "$archive"'],
  [/\.(tar\.xz|txz)$/, 'tar -xJof "$archive"'],
  [/\.tar$/, 'tar -xof "$archive"'],
  [/\.gz$/, 'gzip -dc "$archive" >"$(basename "$archive" .gz)"'],
  [/\.bz2$/, 'bzip2 -dc "$archive" >"$(basename "$archive" .bz2)"'],
];

const isWebAddress = (source: string): boolean => /^https?:\/\//i.test(source);
const sourcePath = (source: string): string => quotePath(source.replace(/^file:\/\//, ''));

function validate({ source, hash, hash_type: type }: Arguments, allowsWeb: boolean): void {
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
function verifying(file: string, { hash, hash_type: type }: Arguments): string {
  if (!type || !hash) return ':';
  return `sum=$(${type}sum <${file}); sum=\${sum%% *}
    if [ "$sum" != ${hash.toLowerCase()} ]; then echo "Its ${type} hash is $sum, but ${hash} was expected." >&2; exit 1; fi`;
}

/** The download goes through this machine's cache and proxy settings, so the host needs no access to the network. */
async function downloaded(
  { source: url, hash, hash_type: type }: Arguments,
  { operation: { env, signal } }: Machine,
): Promise<StreamedContent> {
  const sha256 = type === 'sha256' ? hash! : undefined;
  const { path, size } = await download({ url, sha256, env, signal, cacheDirectory: cacheDirectoryFor(env) });
  return { size, open: () => createReadStream(path) };
}

export const fetch: Kind = defineKind({
  schema: fields,
  identity: 'destination',
  validate: (inputs) => validate(inputs, true),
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
    const command = `set -e; draft=${path}.$$.part; mkdir -p "$(dirname ${path})"; set -C; : >"$draft"
      trap 'rm -f "$draft"' EXIT; cat ${input ? '' : sourcePath(source)} >>"$draft"
      ${input ? `[ $(wc -c <"$draft") -eq ${input.size} ]` : ''}
      ${verifying('"$draft"', inputs)}; mv -f "$draft" ${path}`;
    await machine.must(`fetch ${destination}`, command, input);
  },
});

/** Prints `absent` or `different` and the name, for each entry that the destination, `$0`, lacks. */
const COMPARE = `for entry; do
  if [ ! -e "$0/$entry" ] && [ ! -h "$0/$entry" ]; then echo "absent $entry"
  elif [ -h "$entry" ]; then [ "$(readlink "$entry")" = "$(readlink "$0/$entry")" ] || echo "different $entry"
  elif [ -d "$entry" ]; then [ -d "$0/$entry" ] || echo "different $entry"
  else cmp -s "$entry" "$0/$entry" || echo "different $entry"; fi
done`;

/** Unpacks into a new temporary folder and runs `work` there, with the destination in `$target`. */
function inUnpacked(inputs: Arguments, work: string): string {
  const [, unpack] = UNPACKERS.find(([name]) => name.test(inputs.source))!;
  return `set -e; archive=$(realpath ${sourcePath(inputs.source)}); target=$(cd ${quotePath(inputs.destination)} && pwd)
    ${verifying('"$archive"', inputs)}
    scratch=$(mktemp -d); trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT; mkdir "$scratch/files"; cd "$scratch/files"
    ${unpack}; ${work}`;
}

export const unarchive: Kind = defineKind({
  schema: fields,
  identity: 'destination',
  validate(inputs) {
    validate(inputs, false);
    if (UNPACKERS.some(([name]) => name.test(inputs.source))) return;
    throw new ArgumentError(
      'source',
      'Unknown archive format',
      'Its name must end in .zip, .tar, .tar.gz, .tgz, .tar.bz2, .tbz2, .tar.xz, .txz, .gz or .bz2.',
    );
  },
  async check(inputs, machine) {
    const ready = await machine.run(`[ -f ${sourcePath(inputs.source)} ] && [ -d ${quotePath(inputs.destination)} ]`);
    if (ready.status !== 0)
      return { differences: { files: ['the archive or the destination does not exist', 'unpacked'] } };
    const compare = `find . -exec sh -c ${quoteShell(COMPARE)} "$target" {} +`;
    const lines = (await machine.must(`unpack ${inputs.source}`, inUnpacked(inputs, compare))).split('\n').slice(0, -1);
    const different = lines.filter((line) => line.startsWith('different '));
    if (different.length > 0 && !inputs.force) {
      const detail = `${different[0]!.slice('different ./'.length)} is in ${inputs.destination} with other content. Set force = true to replace it.`;
      throw new ArgumentError('destination', 'Will not replace a file', detail);
    }
    if (lines.length === 0) return {};
    return {
      differences: { files: [`${lines.length - different.length} absent, ${different.length} different`, 'unpacked'] },
    };
  },
  async mend(inputs, machine) {
    // Unlike cp, tar replaces a link in the destination, and does not write through it.
    const copy = `find . ! -name . -type d -exec sh -c 'for entry; do mkdir -p "$0/$entry" || exit; done' "$target" {} +
      find . ! -type d -print0 | tar --null -cf "$scratch/files.tar" -T -; tar -xof "$scratch/files.tar" -C "$target"`;
    await machine.must(`unpack ${inputs.source} into ${inputs.destination}`, inUnpacked(inputs, copy));
  },
});
