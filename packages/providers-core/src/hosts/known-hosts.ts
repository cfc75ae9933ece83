import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DeletedMachine } from '@clusterkit/graph/provider';
import { decodeText, isDiagnosticsError } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { absentAsUndefined } from '../system-error.ts';
import { PRIVATE_MODE } from './content.ts';
import { describeKey, keyInLine, keyType } from './public-key.ts';
import { endpointText, LastingError } from './target.ts';
import type { Endpoint, Login } from './target.ts';

interface Entry extends Endpoint {
  /** The bastion in front of the host. Behind two bastions, one private address is two machines. */
  readonly via: string | undefined;
  readonly key: string;
  readonly suppliers: Set<string>;
}

const HEADING = '# SSH host keys that clusterkit has seen. To accept a changed key, delete its line.';

function hostName({ host, port }: Endpoint): string {
  return port === 22 ? host : `[${host}]:${port}`;
}

function identity(endpoint: Endpoint, via: string | undefined): string {
  return `${hostName(endpoint).toLowerCase()} ${via?.toLowerCase() ?? ''}`;
}

function formatEntry(entry: Entry): string {
  const notes = JSON.stringify({ via: entry.via, suppliers: [...entry.suppliers] });
  return `${hostName(entry)} ${keyType(entry.key)} ${entry.key} ${notes}`;
}

function parseNotes(text: string): Pick<Entry, 'via' | 'suppliers'> | undefined {
  try {
    const { via, suppliers = [] } = JSON.parse(text) as { via?: string; suppliers?: string[] };
    return { via: via?.toString(), suppliers: new Set(suppliers) };
  } catch {
    return undefined;
  }
}

function parseEntry(line: string): Entry | undefined {
  const fields = /^(?:\[(\S+)\]:(\d+)|([^\s,*?!|@]+))\s+(\S+\s+\S+)\s*(.*)$/s.exec(line);
  if (!fields) return undefined;
  const [, bracketed, port = '22', bare = '', keyText = '', comment = ''] = fields;
  const key = keyInLine(keyText);
  const notes = parseNotes(comment.startsWith('{') ? comment : '{}');
  return key && notes ? { host: bracketed ?? bare, port: Number(port), key, ...notes } : undefined;
}

/**
 * The keys of the hosts met so far, in OpenSSH's format. The file is small, and is read and written synchronously so
 * that connections made side by side cannot lose each other's lines.
 */
export class KnownHosts {
  private readonly path: string;
  private readonly remembers: boolean;
  private loaded: Map<string, Entry> | undefined;
  private readonly bySupplier = new Map<string, Set<Entry>>();

  /** Unless it `remembers`, the key of a new host lasts only as long as this object. */
  constructor(path: string, remembers: boolean = true) {
    this.path = path;
    this.remembers = remembers;
  }

  keyOf(endpoint: Endpoint, via?: Endpoint): string | undefined {
    return this.find(endpoint, via)?.key;
  }

  /** Remembers the key of a new host, and throws when a known host shows another. */
  check(login: Login, via: Endpoint | undefined, key: string): void {
    const known = this.find(login, via);
    if (!known) {
      const { host, port, suppliers } = login;
      this.add(this.entries(), { host, port, via: via && endpointText(via), key, suppliers: new Set(suppliers) });
      this.save();
    } else if (known.key !== key) {
      throw new LastingError(
        `The host key of ${endpointText(login)} has changed, so nothing was sent to it.\n\n` +
          `  remembered: ${describeKey(known.key)}\n  shown now:  ${describeKey(key)}\n\n` +
          `Someone may be posing as this host. If you rebuilt it, accept the new key: delete the line that begins ` +
          `with "${hostName(known)}" from ${this.path} and run again.`,
      );
    }
  }

  /** Notes further suppliers of a known host, as after a resource has been renamed. */
  credit(login: Login, via?: Endpoint): void {
    if (login.hostKey !== undefined || !login.suppliers?.length) return;
    const entry = this.find(login, via);
    if (!entry || login.suppliers.every((supplier) => entry.suppliers.has(supplier))) return;
    for (const supplier of login.suppliers) entry.suppliers.add(supplier);
    this.add(this.entries(), entry);
    this.save();
  }

  /** Gives the addresses whose keys were forgotten. */
  forget(machine: DeletedMachine): string[] {
    const entries = this.entries();
    const gone = [...(this.bySupplier.get(machine.address) ?? [])].filter(({ host }) => machine.holds(host));
    for (const entry of gone) {
      entries.delete(identity(entry, entry.via));
      for (const supplier of entry.suppliers) this.bySupplier.get(supplier)?.delete(entry);
    }
    if (gone.length > 0) this.save();
    return gone.map(({ host }) => host);
  }

  private find(endpoint: Endpoint, via: Endpoint | undefined): Entry | undefined {
    return this.entries().get(identity(endpoint, via && endpointText(via)));
  }

  private add(entries: Map<string, Entry>, entry: Entry): void {
    entries.set(identity(entry, entry.via), entry);
    for (const supplier of entry.suppliers) {
      this.bySupplier.set(supplier, (this.bySupplier.get(supplier) ?? new Set()).add(entry));
    }
  }

  private entries(): Map<string, Entry> {
    if (this.loaded) return this.loaded;
    const entries = new Map<string, Entry>();
    for (const [index, text] of this.read().split('\n').entries()) {
      const line = text.trim();
      if (line === '' || line.startsWith('#')) continue;
      const entry = parseEntry(line);
      if (!entry || entries.has(identity(entry, entry.via))) {
        const fault = entry ? 'gives a host a second key' : 'is not of the form "HOST TYPE KEY"';
        throw new LastingError(`Line ${index + 1} of ${this.path} ${fault}. Mend or delete that line.`);
      }
      this.add(entries, entry);
    }
    return (this.loaded = entries);
  }

  private read(): string {
    try {
      return decodeText(this.path, readBounded(this.path));
    } catch (error) {
      if (isDiagnosticsError(error)) throw new LastingError(error.message);
      return absentAsUndefined(error) ?? '';
    }
  }

  private save(): void {
    if (!this.remembers) return;
    const lines = [HEADING, ...Array.from(this.entries().values(), formatEntry), ''];
    const draft = `${this.path}.${randomUUID()}`;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      writeFileSync(draft, lines.join('\n'), { flag: 'wx', mode: PRIVATE_MODE, flush: true });
      renameSync(draft, this.path);
    } catch (error) {
      // A key that is not on disk must not pass for remembered.
      this.loaded = undefined;
      this.bySupplier.clear();
      throw new LastingError(`Host keys cannot be kept in ${this.path}: ${(error as Error).message}`);
    }
  }
}
