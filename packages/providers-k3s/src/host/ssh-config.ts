import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { userPath, type Surroundings } from '@clusterkit/graph/internal/provider';
import { decodeText } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { glob, SSHConfig } from 'ssh-config';

/** By lower-case name. */
export type Directives = Readonly<Record<string, string | readonly string[] | undefined>>;

/** The lines from one Include to the next. */
interface Passage {
  /** The Host or Match line of each block whose Include led here. */
  readonly conditions: readonly string[];
  readonly text: string;
}

const INCLUDE = /^[ \t]*include[ \t=]+(.*)$/im;
const HEADING = /^[ \t]*(?:host|match)[ \t=].*$/gim;
const ANY_HOST = 'Host *';
const DEEPEST_INCLUDE = 8;
const READING = { ignoreCase: true, matchExec: false };

function includedFiles(patterns: string, surroundings: Surroundings): string[] {
  return [...patterns.matchAll(/"([^"]*)"|(\S+)/g)].flatMap(([word, pattern = word]) => {
    const whole = userPath(/^[~/]/.test(pattern) ? pattern : `~/.ssh/${pattern}`, surroundings);
    const folder = dirname(whole);
    const names = existsSync(folder) ? readdirSync(folder).sort() : [];
    return names.filter((name) => glob(basename(whole), name)).map((name) => join(folder, name));
  });
}

function passagesOf(path: string, conditions: readonly string[], surroundings: Surroundings): Passage[] {
  if (conditions.length > DEEPEST_INCLUDE) throw new Error(`The Include lines of ${path} form a loop.`);
  // Lines and the patterns of an Include alternate.
  const parts = decodeText(path, readBounded(path)).split(INCLUDE);
  let heading = ANY_HOST;
  return parts.flatMap((part, index) => {
    if (index % 2 === 1) {
      const inner = [...conditions, heading];
      return includedFiles(part, surroundings).flatMap((file) => passagesOf(file, inner, surroundings));
    }
    // A block goes on after an Include, whichever block the included file ended in.
    const text = `${heading}\n${part}`;
    heading = part.match(HEADING)?.at(-1) ?? heading;
    return { conditions, text };
  });
}

function admits(heading: string, host: string): boolean {
  return heading === ANY_HOST || 'port' in SSHConfig.parse(`${heading}\nPort 22`).compute(host, READING);
}

/** One of OpenSSH's configuration files, with those that it includes. */
export class SshConfigFile {
  private readonly passages: readonly Passage[];
  /** By which passages count, which is the same for most hosts. */
  private readonly parsed = new Map<string, SSHConfig>();

  constructor(path: string, surroundings: Surroundings) {
    this.passages = passagesOf(path, [], surroundings);
  }

  directives(host: string): Directives {
    const counts = this.passages.map(({ conditions }) => conditions.every((heading) => admits(heading, host)));
    const key = counts.join();
    if (!this.parsed.has(key)) {
      const texts = this.passages.filter((_, index) => counts[index]).map(({ text }) => text);
      this.parsed.set(key, SSHConfig.parse(texts.join('\n')));
    }
    return this.parsed.get(key)!.compute(host, READING);
  }
}
