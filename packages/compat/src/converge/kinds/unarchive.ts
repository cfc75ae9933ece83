import { ArgumentError, quotePath, quoteShell } from '@clusterkit/graph/internal/provider';
import { defineKind, type Finding, type Kind } from './kind.ts';
import { describeOutcome } from './machine.ts';
import { sourceFields, sourcePath, STOP_SIGNALS, validateSource, verifying, withCleanUp } from './source.ts';
import type { SourceArguments } from './source.ts';

const UNPACKERS: readonly (readonly [name: RegExp, command: string])[] = [
  [/\.zip$/, 'unzip -qo "$archive"'],
  [/\.(tar\.gz|tgz)$/, 'tar -xzof "$archive"'],
  [/\.(tar\.bz2|tbz2)$/, 'tar -xjof "$archive"'],
  [/\.(tar\.xz|txz)$/, 'tar -xJof "$archive"'],
  [/\.tar$/, 'tar -xof "$archive"'],
  [/\.gz$/, 'gzip -dc "$archive" >"./${name%.gz}"'],
  [/\.bz2$/, 'bzip2 -dc "$archive" >"./${name%.bz2}"'],
];

/**
 * Prints a verdict on each entry that the destination, `$0`, does not have, with its name unless it is merely absent.
 * A link may climb only at its start, and not out of the destination, since a later archive would be written through it.
 */
const COMPARE = `leaves() {
  to=$(readlink "$1")/; folder=\${1%/*}
  while [ "\${to#../}" != "$to" ] && [ "$folder" != . ]; do to=\${to#../}; folder=\${folder%/*}; done
  case /$to in //* | */../*) [ "$0" != / ] ;; *) false ;; esac
}
for entry; do
  there=$0/$entry; verdict=
  if [ -h "$entry" ] && leaves "$entry"; then verdict=leaving
  elif [ ! -h "$entry" ] && [ ! -d "$entry" ] && [ ! -f "$entry" ]; then verdict=special
  elif [ ! -e "$there" ] && [ ! -h "$there" ]; then verdict=absent
  elif [ -d "$entry" ] && [ ! -h "$entry" ]; then [ -d "$there" ] || verdict=different
  elif [ -d "$there" ] && [ ! -h "$there" ]; then verdict=blocked
  elif [ -h "$entry" ]; then [ "$(readlink "$entry")" = "$(readlink "$there")" ] || verdict=different
  else [ -f "$there" ] && cmp -s "$entry" "$there" || verdict=different; fi
  [ "$verdict" != absent ] || entry=
  [ -z "$verdict" ] || printf '%s %s\\0' "$verdict" "\${entry#./}"
done`;

/** Leaves out the folders that the destination has, so that they keep their modes. */
const LIST = `for entry; do [ -d "$entry" ] && [ ! -h "$entry" ] && [ -d "$0/$entry" ] || printf '%s\\0' "$entry"; done`;

const OBSTACLES: ReadonlyMap<string, string> = new Map([
  ['leaving', 'is a link that leads out of the destination.'],
  ['special', 'is a device or a pipe.'],
  ['blocked', 'is a folder in the destination, but not in the archive. Move it away first.'],
  ['different', 'is in the destination with other content. Set force = true to replace it.'],
]);

/** Unpacks into a new temporary folder and runs `work` there, with the destination in `$target`. */
function inUnpacked(inputs: SourceArguments, work: string): string {
  const [, unpack] = UNPACKERS.find(([name]) => name.test(inputs.source))!;
  return `set -e; name=${sourcePath(inputs.source)}; archive=$(realpath "$name"); name=\${name##*/}
    target=$(cd ${quotePath(inputs.destination)} && pwd)
    ${verifying('"$archive"', inputs)}
    ${withCleanUp('scratch=$(mktemp -d)', 'chmod -R u+w "$scratch"; rm -rf "$scratch"')}
    mkdir "$scratch/files"; cd "$scratch/files"
    ${unpack}; ${work}`;
}

function forEachEntry(script: string): string {
  return `find . -exec sh -c ${quoteShell(script)} "$target" {} +`;
}

export const unarchive: Kind = defineKind({
  schema: sourceFields,
  identity: 'destination',
  validate(inputs) {
    validateSource(inputs, false);
    if (UNPACKERS.some(([name]) => name.test(inputs.source))) return;
    throw new ArgumentError(
      'source',
      'Unknown archive format',
      'Its name must end in .zip, .tar, .tar.gz, .tgz, .tar.bz2, .tbz2, .tar.xz, .txz, .gz or .bz2.',
    );
  },
  // An earlier resource may yet replace the archive or clear the destination, so an obstacle fails only the mending.
  async check(inputs, machine) {
    const obstacle = (text: string): Finding => ({ differences: { obstacle: [text, 'none'] } });
    const ready = await machine.run(`[ -f ${sourcePath(inputs.source)} ] && [ -d ${quotePath(inputs.destination)} ]`);
    if (ready.status !== 0) return obstacle('The archive or the destination folder does not exist.');
    const outcome = await machine.run(inUnpacked(inputs, forEachEntry(COMPARE)));
    if (outcome.status !== 0) return obstacle(`Unpacking gave ${describeOutcome(outcome)}`);
    const entries = Array.from(outcome.stdout.matchAll(/(\w+) ([^\0]*)\0/g), ([, verdict = '', name]) => ({
      verdict,
      name,
    }));
    const first = entries.find(({ verdict }) => OBSTACLES.has(verdict) && !(verdict === 'different' && inputs.force));
    if (first) return obstacle(`${first.name} ${OBSTACLES.get(first.verdict)}`);
    if (entries.length === 0) return {};
    const absent = entries.filter(({ verdict }) => verdict === 'absent').length;
    return { differences: { files: [`${absent} absent, ${entries.length - absent} different`, 'unpacked'] } };
  },
  async mend(inputs, machine, found) {
    const obstacle = found.get('obstacle');
    if (obstacle !== undefined) throw new ArgumentError('source', 'Will not unpack the archive', obstacle);
    // Unlike cp, tar replaces a link in the destination. As in Converge, the umask applies and set-ID bits are dropped.
    // The last step is not stopped halfway, since the next run would take a torn file for someone else's.
    const copy = `${forEachEntry(LIST)} >"$scratch/names"
      tar --null --no-recursion -cf "$scratch/files.tar" -T "$scratch/names"
      trap '' ${STOP_SIGNALS}; tar --no-same-permissions -xof "$scratch/files.tar" -C "$target"`;
    await machine.must(`unpack ${inputs.source} into ${inputs.destination}`, inUnpacked(inputs, copy));
  },
});
