import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { cacheDirectoryFor, type Artifact } from '@clusterkit/artifacts';
import { quoteShell } from '@clusterkit/providers-core/hosts';
import { fetchFile } from '../host/download.ts';
import { imagesFile, workDirectory } from '../host/layout.ts';
import type { Machine } from '../host/machine.ts';
import { architectureOf, Release } from '../release/release.ts';
import { inParallel, type Session } from './session.ts';

type Kind = 'binary' | 'images';

/** Fewer, larger reads cost less. Each host holds a few such pieces. */
const READ_BYTES = 256 * 1024;

function stagedPath(machine: Machine, kind: Kind): string {
  return kind === 'binary' ? `${machine.binary}.staged` : `${workDirectory(machine.place)}/images.staged`;
}

/** The release's files on their way to the hosts, where they wait beside those in use. */
export class Staging {
  private readonly session: Session;
  private readonly release: Release;
  private readonly staged = new Map<Machine, Set<Kind>>();

  constructor(session: Session) {
    const { cluster, options, signal, version } = session;
    this.session = session;
    this.release = new Release({
      version,
      url: cluster.releaseUrl,
      directory: cluster.releaseDirectory && resolve(options.directory, cluster.releaseDirectory),
      cacheDirectory: cacheDirectoryFor(options.env),
      env: options.env,
      signal,
      onProgress: (name, bytes) => session.show({ name }, 'Downloading', { bytes }),
    });
  }

  /** Brings the release to a host and checks it there, without touching what runs. */
  async stage(machine: Machine): Promise<void> {
    const staged = this.staged.get(machine) ?? new Set();
    this.staged.set(machine, staged);
    for (const kind of this.missing(machine)) {
      if (!staged.has(kind)) await this.transfer(machine, kind);
      staged.add(kind);
    }
  }

  stageAll(): Promise<void> {
    return inParallel(this.session.nodes, ({ machine }) => this.stage(machine));
  }

  /** For a host from which k3s has been removed. */
  unstage(machine: Machine): void {
    this.staged.delete(machine);
  }

  /** Lines of script that put what was staged in its place, for a host on which k3s is stopped. */
  unpacking(machine: Machine): string[] {
    return this.missing(machine).map((kind) => this.unpack(machine, kind));
  }

  private missing({ facts, place }: Machine): Kind[] {
    const { version, cluster } = this.session;
    const lacksImages = cluster.airgap && !facts.images.includes(imagesFile(place, version));
    return [...(facts.version === version ? [] : ['binary' as const]), ...(lacksImages ? ['images' as const] : [])];
  }

  private async transfer(machine: Machine, kind: Kind): Promise<void> {
    const asset = await this.release.asset(kind, architectureOf(machine.facts.machine)!);
    this.session.announce(`Bringing ${asset.name} ${this.session.version} to ${machine.name}`);
    this.session.show(machine, `Fetching ${asset.name}`);
    const path = stagedPath(machine, kind);
    const file = this.session.cluster.download === 'push' ? await this.release.file(asset) : undefined;
    const program = machine.facts.missingPrograms.includes('curl') ? 'wget' : 'curl';
    const proxies = Array.from(this.session.cluster.env ?? [], ([name, value]) =>
      /_proxy$/i.test(name) ? `export ${name}=${quoteShell(value)}\n` : '',
    );
    // What is pushed is hashed as it arrives. A write that fails spoils the sum.
    const receive = file
      ? `sum=$(head -c ${file.size} | { tee ${path} || echo unwritten; } | sha256sum)`
      : `${proxies.join('')}${fetchFile(asset.url, path, program)}\nsum=$(sha256sum <${path})`;
    const script = `mkdir -p ${path.slice(0, path.lastIndexOf('/'))}
trap 'rm -f ${path}' EXIT
${receive}
[ "\${sum%% *}" = ${asset.sha256} ] || { echo "It has the SHA-256 \${sum%% *}, but ${asset.sha256} was expected." >&2; exit 1; }
trap - EXIT`;
    const payload = file && {
      size: file.size,
      open: (): AsyncIterable<Uint8Array> => this.send(machine, asset.name, file),
    };
    await machine.run(`bring ${asset.name} to`, script, { payload });
    this.session.show(machine, 'Waiting for its turn', { status: 'waiting' });
  }

  private async *send(machine: Machine, name: string, { path, size }: Artifact): AsyncIterable<Uint8Array> {
    let received = 0;
    for await (const chunk of createReadStream(path, { highWaterMark: READ_BYTES }) as AsyncIterable<Buffer>) {
      this.session.show(machine, `Receiving ${name}`, { bytes: { received, total: size } });
      received += chunk.length;
      yield chunk;
    }
  }

  private unpack(machine: Machine, kind: Kind): string {
    const { binary, place } = machine;
    const staged = stagedPath(machine, kind);
    if (kind === 'images') {
      const folder = `${place.dataDirectory}/agent/images`;
      return `mkdir -p ${folder}; rm -f ${folder}/k3s-airgap-images-*; mv ${staged} ${imagesFile(place, this.session.version)}`;
    }
    const link = `${this.session.cluster.binDirectory}/$tool`;
    return `chmod 755 ${staged}; mv -f ${staged} ${binary}
if command -v restorecon >/dev/null; then restorecon ${binary} || true; fi
for tool in kubectl crictl ctr; do command -v $tool >/dev/null || [ -e ${link} ] || ln -sf k3s ${link}; done`;
  }
}
