import { readFile, stat } from 'node:fs/promises';
import { relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { fetchText, redactUrls, type RequestOptions } from '@clusterkit/artifacts';
import { decodeSource, failure, type Diagnostics, type Range, type Source } from '@clusterkit/hcl';
import { readDeclarations, type Declarations } from './declarations.ts';
import { parseHcl1 } from './hcl1.ts';

export interface ConvergeFile {
  readonly url: URL;
  readonly source: Source;
  readonly declarations: Declarations;
  /** The file of each module that it calls, by the module's id. */
  readonly modules: ReadonlyMap<string, ConvergeFile>;
}

const MOST_BYTES = 16 * 1024 * 1024;
const DEEPEST_MODULE = 64;

/** A source is a URL, or a path from the file that names it. `file://a.hcl` is a path too, as in Converge. */
function locate(source: string, from: URL): URL | undefined {
  const path = source.replace(/^file:\/\//, '');
  if (/^https?:\/\//.test(source) || from.protocol !== 'file:') {
    const url = URL.canParse(source, from.href) ? new URL(source, from) : undefined;
    // A file from the network may neither read local files nor step down to plain HTTP.
    return url?.protocol === 'https:' || (url?.protocol === 'http:' && from.protocol !== 'https:') ? url : undefined;
  }
  if (path.includes('://')) return undefined;
  return path.startsWith('/')
    ? pathToFileURL(path)
    : new URL(`./${path.split('/').map(encodeURIComponent).join('/')}`, from);
}

/** Reads a file and the modules below it, each once. */
export class FileReader {
  readonly texts: Map<string, string> = new Map();
  readonly #files = new Map<string, ConvergeFile>();
  readonly #directory: string;
  readonly #request: Pick<RequestOptions, 'env' | 'signal'>;
  readonly #diagnostics: Diagnostics;

  constructor(directory: string, request: Pick<RequestOptions, 'env' | 'signal'>, diagnostics: Diagnostics) {
    this.#directory = directory;
    this.#request = request;
    this.#diagnostics = diagnostics;
  }

  async read(url: URL, callers: readonly string[] = [], range?: Range): Promise<ConvergeFile> {
    const name = url.protocol === 'file:' ? relative(this.#directory, fileURLToPath(url)) : redactUrls(url.href);
    if (callers.includes(url.href) || callers.length > DEEPEST_MODULE) {
      const detail = `${name} calls itself, or modules nest more than ${DEEPEST_MODULE} deep.`;
      throw failure('module-cycle', 'Modules call each other without end', detail, range);
    }
    const known = this.#files.get(url.href);
    if (known) return known;
    const bytes = await this.#bytes(url).catch((error: NodeJS.ErrnoException) => {
      this.#request.signal?.throwIfAborted();
      const detail = error.code === 'ENOENT' ? `There is no ${name}.` : `${name}: ${error.message}`;
      throw failure('unreadable-file', 'Cannot read the file', detail, range);
    });
    const source = decodeSource(name, bytes, this.#diagnostics);
    this.texts.set(name, source.text);
    const declarations = readDeclarations(parseHcl1(source), this.#diagnostics);
    const modules = new Map<string, ConvergeFile>();
    for (const declaration of declarations.values()) {
      if (declaration.form !== 'module') continue;
      const { text, range: sourceRange } = declaration.source;
      const called = locate(text, url);
      const detail = 'A source is a path or an http(s) URL. A file from a URL can call only URLs that are as secure.';
      if (!called) throw failure('invalid-module-source', 'Invalid module source', detail, sourceRange);
      modules.set(declaration.id, await this.read(called, [...callers, url.href], sourceRange));
    }
    const file = { url, source, declarations, modules };
    this.#files.set(url.href, file);
    return file;
  }

  async #bytes(url: URL): Promise<Uint8Array> {
    if (url.protocol !== 'file:') {
      return (await fetchText({ ...this.#request, url: url.href, maxBytes: MOST_BYTES })).bytes;
    }
    const status = await stat(url);
    if (!status.isFile() || status.size > MOST_BYTES)
      throw new Error(`It is not a file of at most ${MOST_BYTES} bytes.`);
    return readFile(url);
  }
}
