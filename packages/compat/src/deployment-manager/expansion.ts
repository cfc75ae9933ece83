import { basename } from 'node:path';
import { isSecretName, didYouMean, DiagnosticsError, type Diagnostic, type Range } from '@clusterkit/hcl/internal';
import type { Deployment, ExpandOptions } from './deployment.ts';
import {
  documentAt,
  documentOfFile,
  documentOfRendering,
  entriesOf,
  invalid,
  rangeAt,
  textAt,
  type Document,
} from './document.ts';
import { Imports, isTemplate } from './imports.ts';
import { Renderer } from './jinja/renderer.ts';
import { isDict, missing, type Dict, type Py } from './jinja/values.ts';
import type { Entry, Level } from './level.ts';
import { MAX_DEPTH, MAX_RESOURCES } from './limits.ts';
import { link } from './linking.ts';
import { parseProperties } from './properties.ts';
import type { Python } from './python.ts';
import { copyOf, Schema } from './schema.ts';

const ENTRY_KEYS = ['name', 'type', 'action', 'properties', 'metadata', 'accessControl'];
const DOCUMENT_KEYS = ['imports', 'resources', 'outputs'];

class Expansion {
  /** In the order written, with the calls of templates. */
  readonly entries: Entry[] = [];
  readonly secrets: Set<string> = new Set();
  readonly #options: ExpandOptions;
  readonly #imports: Imports;
  readonly #renderer: Renderer;
  readonly #texts: Dict;
  readonly #warned = new Set<string>();
  #python: Python | undefined;

  constructor(options: ExpandOptions, imports: Imports) {
    this.#options = options;
    this.#imports = imports;
    this.#renderer = new Renderer(imports.sources);
    this.#texts = new Map(Array.from(imports.sources, ([name, { text }]) => [name, text]));
  }

  async expand(document: Document, caller: Entry | undefined, depth: number): Promise<Level> {
    const root = mappingWithResources(document);
    this.#warnOfStrays(document, root, DOCUMENT_KEYS);
    const level: Level = { document, caller, entries: new Map() };
    for (const fields of entriesOf(document, 'resources')) {
      const entry = this.#entryOf(fields, level);
      if (!this.#imports.sources.has(entry.type)) continue;
      if (depth >= MAX_DEPTH) {
        invalid(
          'Templates nested too deeply',
          `${entry.type} is called at the limit of ${MAX_DEPTH} levels. Look for a template that calls itself without end.`,
          entry.range,
        );
      }
      this.#options.signal?.throwIfAborted();
      entry.inner = await this.expand(await this.#call(entry), entry, depth + 1);
    }
    return level;
  }

  close(): void {
    this.#python?.close();
  }

  #warnOfStrays(document: Document, mapping: Dict, known: readonly string[]): void {
    for (const key of mapping.keys()) {
      if (typeof key !== 'string' || known.includes(key)) continue;
      const range = document.rangeOf(mapping, key);
      const place = `${range.source.name}:${range.start}:${key}`;
      if (this.#warned.has(place)) continue;
      this.#warned.add(place);
      const detail = didYouMean(key, known).trim() || `Only these have a meaning here: ${known.join(', ')}.`;
      this.#options.onWarning?.({
        severity: 'warning',
        code: 'unknown-key',
        summary: `The key "${key}" has no effect`,
        detail,
        range,
      });
    }
  }

  #entryOf(fields: Dict, level: Level): Entry {
    const { document } = level;
    const name = textAt(document, fields, 'name');
    const range = document.rangeOf(fields, 'name');
    if (fields.has('type') && fields.has('action'))
      invalid('Both a type and an action', `Give "${name}" only one of them.`, range);
    const type = textAt(document, fields, fields.has('action') ? 'action' : 'type');
    if (level.entries.has(name)) invalid(`Two resources are named "${name}"`, 'Give each a name of its own.', range);
    if (isTemplate(type) && !this.#imports.sources.has(type)) {
      const hint =
        didYouMean(type, [...this.#imports.sources.keys()]).trim() ||
        'Add it to the imports of the configuration or of a schema.';
      invalid(`The template ${type} is not imported`, hint, document.rangeOf(fields, 'type'));
    }
    for (const key of ['properties', 'metadata', 'accessControl']) {
      if (!isDict(fields.get(key) ?? new Map()))
        invalid(`Invalid ${key}`, `"${key}" must be a mapping.`, document.rangeOf(fields, key));
    }
    this.#warnOfStrays(document, fields, ENTRY_KEYS);
    const entry: Entry = { name, type, fields, range, level };
    level.entries.set(name, entry);
    if (this.entries.push(entry) > MAX_RESOURCES)
      invalid('Too many resources', `The limit is ${MAX_RESOURCES}, calls of templates included.`, range);
    return entry;
  }

  #propertiesOf({ name, type, fields, level }: Entry): Dict {
    const properties = copyOf(fields.get('properties') ?? new Map()) as Dict;
    const schema = this.#imports.schemas.get(type);
    const errors = (schema ? new Schema(schema).apply(properties) : []).map(({ path, problem }): Diagnostic => {
      const subject = path.length > 0 ? `the property ${path.join('.')}` : 'the mapping of properties';
      const detail = `By the schema of ${type}, ${subject} ${problem}.`;
      const range = rangeAt(level.document, fields, ['properties', ...path]);
      return {
        severity: 'error',
        code: 'invalid-property',
        summary: `Invalid properties for "${name}"`,
        detail,
        range,
      };
    });
    if (errors.length > 0) throw new DiagnosticsError(errors);
    this.#noteSecrets(properties);
    return properties;
  }

  #noteSecrets(value: Py): void {
    for (const [key, member] of isDict(value) || Array.isArray(value) ? value.entries() : []) {
      if (typeof member !== 'string') this.#noteSecrets(member);
      else if (typeof key === 'string' && isSecretName(key)) this.secrets.add(member);
    }
  }

  #environmentOf({ name, type }: Entry): Dict {
    const { deployment, project, projectNumber, username, currentTime } = this.#options;
    const unknown = (key: string): Py => ({
      ...missing(`env["${key}"] is not known. Give it with -${key.replace('_', '-')}`),
      isStrict: true,
    });
    const number = projectNumber !== undefined && /^\d+$/.test(projectNumber) ? BigInt(projectNumber) : projectNumber;
    return new Map<Py, Py>([
      ['deployment', deployment],
      ['name', name],
      ['project', project],
      ['project_number', number ?? unknown('project_number')],
      ['current_time', BigInt(Math.floor(currentTime))],
      ['type', type],
      ['username', username ?? unknown('username')],
    ]);
  }

  async #call(entry: Entry): Promise<Document> {
    const { type, fields, range } = entry;
    if (fields.get('accessControl'))
      invalid('Invalid accessControl', `It belongs on a resource that ${type} makes, not on the call.`, range);
    const source = this.#imports.sources.get(type)!;
    const [properties, env] = [this.#propertiesOf(entry), this.#environmentOf(entry)];
    if (/\.(?:jinja|yaml)$/.test(source.name)) {
      const variables = new Map<string, Py>([
        ['properties', properties],
        ['env', env],
        ['imports', this.#texts],
      ]);
      return documentOfRendering(source, this.#renderer.render(source, variables));
    }
    if (!source.name.endsWith('.py'))
      invalid(`${source.name} is not a template`, "A template's name ends in .jinja or .py.", range);
    if (!this.#options.python) {
      invalid(
        `${source.name} is a Python template`,
        'It is a program, and would run with all of your rights. If you trust it, add -allow-python.',
        range,
      );
    }
    this.#python ??= new (await import('./python.ts')).Python(this.#imports.sources, this.#options);
    return this.#python.run(type, properties, env, range);
  }
}

function mappingWithResources(document: Document): Dict {
  const { root } = document;
  if (isDict(root) && root.has('resources')) return root;
  return invalid(
    'No resources',
    'A configuration, and what a template gives, must be a mapping with the key "resources".',
    document.rangeOf(root),
  );
}

/** For a template, gcloud makes up a configuration that calls it and passes on the outputs of its schema. */
function callerOf({ file, properties = [] }: ExpandOptions, imports: Imports): Document {
  const type = basename(file);
  const name = type.replace(/[._]/g, '-').replace(/^./, (first) => first.toLowerCase());
  // The properties may hold secrets, so they are not shown.
  const text = properties.length > 0 ? `${type} -properties=...` : type;
  const range: Range = { source: { name: 'the command line', text }, start: 0, end: text.length };
  const mapping = (fields: Record<string, Py>): Dict => new Map(Object.entries(fields));
  const root = mapping({
    imports: [mapping({ path: type })],
    resources: [mapping({ name, type, properties: parseProperties(properties) })],
  });
  const document = documentAt(range, root, type);
  imports.addFrom(document, file);
  const outputs = (imports.schemas.get(type)?.root as Dict | undefined)?.get('outputs');
  const names = isDict(outputs) ? [...outputs.keys()].filter((key) => typeof key === 'string') : [];
  root.set(
    'outputs',
    names.map((output) => mapping({ name: output, value: `$(ref.${name}.${output})` })),
  );
  return document;
}

/** A schema may describe outputs that its template never gives, as that of Google's GKE sample does. */
function dropMissingOutputs({ document, entries }: Level): void {
  const inner = [...entries.values()][0]?.inner;
  const given = new Set(inner ? entriesOf(inner.document, 'outputs').map((fields) => fields.get('name')) : []);
  const kept = entriesOf(document, 'outputs').filter((fields) => given.has(fields.get('name')));
  mappingWithResources(document).set('outputs', kept);
}

function configurationOf({ file, properties = [] }: ExpandOptions, imports: Imports): Document {
  if (properties.length > 0)
    invalid(
      'Properties are for a template',
      `${file} is a configuration. Write them in it, or name a .jinja or .py file.`,
    );
  const document = documentOfFile(imports.read(file));
  mappingWithResources(document);
  imports.addFrom(document, file);
  return document;
}

/** Renders every template, and gives one flat list of resources. Rejects with `DiagnosticsError`. */
export async function expandDeployment(options: ExpandOptions): Promise<Deployment> {
  const imports = new Imports(options.directory);
  const document = (isTemplate(options.file) ? callerOf : configurationOf)(options, imports);
  const expansion = new Expansion(options, imports);
  try {
    const top = await expansion.expand(document, undefined, 0);
    if (isTemplate(options.file)) dropMissingOutputs(top);
    return { ...link(top, expansion.entries), secrets: [...expansion.secrets], files: imports.files };
  } finally {
    expansion.close();
  }
}
