import { readFileSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, resolve } from 'node:path';
import { decodeSource, Diagnostics, type Range, type Source } from '@clusterkit/hcl';
import { documentOfFile, entriesOf, invalid, textAt, type Document } from './document.ts';
import { isDict } from './jinja/values.ts';
import { MAX_FILE_BYTES } from './limits.ts';

export const isTemplate = (path: string): boolean => /\.(?:jinja|py)$/.test(path);

const isUrl = (path: string): boolean => /^https?:/.test(path);

/** A URL stays as it is, to be refused by that name. */
function pathFrom(importer: string, written: string): string {
  if (isUrl(written)) return written;
  return isAbsolute(written) ? normalize(written) : join(dirname(importer), written);
}

/** The files of one deployment. As with gcloud, their names are shared by all templates. */
export class Imports {
  readonly sources: Map<string, Source> = new Map();
  /** By the name of their template. */
  readonly schemas: Map<string, Document> = new Map();
  readonly files: Map<string, string> = new Map();
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  read(path: string, range?: Range): Source {
    const absolute = resolve(this.#directory, path);
    const refuse = (detail: string): never => invalid(`Cannot read ${path}`, detail, range);
    if (isUrl(path)) refuse('Files are not fetched. Download it, and give its path.');
    let bytes: Uint8Array | undefined;
    try {
      const stats = statSync(absolute);
      if (stats.isFile() && stats.size <= MAX_FILE_BYTES) bytes = readFileSync(absolute);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      refuse(
        code === 'ENOENT'
          ? 'There is no such file. A path starts at the file that names it, and cannot be a pattern.'
          : `The system says ${code}.`,
      );
    }
    const diagnostics = new Diagnostics();
    const decoded = decodeSource(
      path,
      bytes ?? refuse(`It must be a file of at most ${MAX_FILE_BYTES} bytes.`),
      diagnostics,
    );
    diagnostics.throwIfFailed();
    const text = decoded.text.replace(/\r\n?/g, '\n');
    this.files.set(path, text);
    return { name: path, text };
  }

  /** Adds what a configuration or a schema at `path` imports, and what the schemas of those files import. */
  addFrom(first: Document, path: string): void {
    const pending = [{ document: first, path }];
    for (const { document, path: importer } of pending) {
      for (const entry of entriesOf(document, 'imports')) {
        const written = textAt(document, entry, 'path');
        const name = entry.has('name') ? textAt(document, entry, 'name') : written;
        const file = pathFrom(importer, written);
        const schema = this.#add(name, file, document.rangeOf(entry, 'path'));
        if (schema) pending.push({ document: schema, path: file });
      }
    }
  }

  /** Gives the schema of a template that is new. */
  #add(name: string, path: string, range: Range): Document | undefined {
    const earlier = this.sources.get(name)?.name;
    if (earlier !== undefined && resolve(this.#directory, earlier) !== resolve(this.#directory, path)) {
      invalid(
        'Two imports with one name',
        `Both ${earlier} and ${path} are imported as "${name}". Give one another name.`,
        range,
      );
    }
    if (earlier !== undefined) return undefined;
    this.sources.set(name, this.read(path, range));
    if (!isTemplate(path) || !statSync(resolve(this.#directory, `${path}.schema`), { throwIfNoEntry: false }))
      return undefined;
    const source = this.read(`${path}.schema`, range);
    this.sources.set(`${name}.schema`, source);
    const schema = documentOfFile(source);
    if (schema.root === null) return undefined;
    if (!isDict(schema.root)) invalid('Invalid schema', 'A schema must be a YAML mapping.', schema.rangeOf(null));
    this.schemas.set(name, schema);
    return schema;
  }
}
