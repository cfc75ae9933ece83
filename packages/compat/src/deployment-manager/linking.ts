// Settles every reference and dependency: those to templates disappear, and the rest must name resources.
import { didYouMean, stringifyJson, type Json, type JsonObject, type Range } from '@clusterkit/hcl/internal';
import { toJson } from './conversion.ts';
import type { Deployment, DeploymentOutput, DeploymentResource, Reference } from './deployment.ts';
import { entriesOf, invalid, rangeAt, textAt } from './document.ts';
import type { Dict } from './jinja/values.ts';
import { InvalidReference, selectPath } from './json-path.ts';
import type { Entry, Level } from './level.ts';
import { MAX_LENGTH, MAX_OUTPUT_CHAIN } from './limits.ts';
import { holdsReference, referencesIn, resolveReferences, wholeReference } from './references.ts';

interface Settled {
  readonly value: Json;
  /** The resources that its references name. */
  readonly names: ReadonlySet<string>;
}

class Linker {
  readonly resources = new Map<string, Entry>();
  /** The first call of a template under each name. */
  readonly #calls = new Map<string, Entry>();
  readonly #outputs = new Map<Level, Map<string, Dict>>();
  /** Undefined while it is being settled. */
  readonly #settled = new Map<Dict, Settled | undefined>();
  #depth = 0;
  #substituted = 0;

  constructor(entries: readonly Entry[]) {
    for (const entry of entries) {
      const table = entry.inner ? this.#calls : this.resources;
      if (!table.has(entry.name)) table.set(entry.name, entry);
      else if (!entry.inner)
        invalid(
          `Two resources are named "${entry.name}"`,
          'Names are shared by all templates. Build this one from env["name"].',
          entry.range,
        );
    }
  }

  outputsOf(level: Level): Map<string, Dict> {
    const known = this.#outputs.get(level);
    if (known) return known;
    const { document } = level;
    const outputs = new Map<string, Dict>();
    for (const fields of entriesOf(document, 'outputs')) {
      const name = textAt(document, fields, 'name');
      if (outputs.has(name) || !fields.has('value'))
        invalid(
          `Invalid output "${name}"`,
          'Each output needs a name of its own and a "value".',
          document.rangeOf(fields),
        );
      outputs.set(name, fields);
    }
    this.#outputs.set(level, outputs);
    return outputs;
  }

  /** A template often gives its own name to a resource, so the entry that is nearest to the user of a name has it. */
  #named(name: string, from: Level, range: Range): Entry {
    for (let level: Level | undefined = from; level; level = level.caller?.level) {
      const entry = level.entries.get(name);
      if (entry) return entry;
    }
    const entry = this.#calls.get(name) ?? this.resources.get(name);
    if (entry) return entry;
    const hint = didYouMean(name, [...this.resources.keys(), ...this.#calls.keys()]).trim();
    return invalid(
      `No resource is named "${name}"`,
      hint || 'Only resources and templates of this deployment can be named here.',
      range,
    );
  }

  /** The value under `key`, with the outputs of templates put in. */
  settle(fields: Dict, key: string, level: Level, range: Range): Settled {
    const names = new Set<string>();
    const json = toJson(fields.get(key) ?? null, range);
    if (!holdsReference(json)) return { value: json, names };
    try {
      const value = resolveReferences(json, (reference, place) =>
        this.#valueOf(reference, level, rangeAt(level.document, fields, [key, ...place]), names),
      );
      return { value, names };
    } catch (error) {
      if (error instanceof InvalidReference) invalid('Invalid reference', error.message, range);
      throw error;
    }
  }

  #valueOf({ name, path }: Reference, level: Level, range: Range, names: Set<string>): Json {
    const { inner } = this.#named(name, level, range);
    const [outputName = ''] = /^[^.[]*/.exec(path)!;
    const fields = inner && this.outputsOf(inner).get(outputName);
    // An output that is being settled can mean only the resource of the same name.
    if (!inner || !fields || (this.#isOpen(fields) && this.resources.has(name))) {
      if (!this.resources.has(name)) {
        const known = [...this.outputsOf(inner!).keys()];
        invalid(
          `The template "${name}" has no output "${outputName}"`,
          didYouMean(outputName, known).trim() || 'Add it to the outputs of the template.',
          range,
        );
      }
      names.add(name);
      return `$(ref.${name}.${path})`;
    }
    const output = this.#output(fields, inner, range);
    const value = this.#select(output.value, path.slice(outputName.length), range);
    if ((this.#substituted += stringifyJson(value).length) > MAX_LENGTH)
      invalid('Outputs too large', `Together they pass the limit of ${MAX_LENGTH} characters.`, range);
    for (const [reference] of referencesIn(value)) names.add(reference.name);
    return value;
  }

  #isOpen(fields: Dict): boolean {
    return this.#settled.has(fields) && !this.#settled.get(fields);
  }

  #output(fields: Dict, level: Level, user: Range): Settled {
    if (this.#isOpen(fields) || this.#depth > MAX_OUTPUT_CHAIN) {
      invalid(
        'Cycle among outputs',
        `This output needs itself, or a chain of more than ${MAX_OUTPUT_CHAIN} others.`,
        user,
      );
    }
    let settled = this.#settled.get(fields);
    if (settled) return settled;
    this.#settled.set(fields, undefined);
    this.#depth++;
    settled = this.settle(fields, 'value', level, level.document.rangeOf(fields, 'value'));
    this.#depth--;
    this.#settled.set(fields, settled);
    return settled;
  }

  #select(value: Json, rest: string, range: Range): Json {
    if (rest === '') return value;
    const whole = wholeReference(value);
    if (whole) return `$(ref.${whole.name}.${whole.path}${rest})`;
    const found = selectPath(value, rest);
    return found === undefined ? invalid('Invalid reference', `The output has nothing at ${rest}.`, range) : found;
  }

  /** Its own, and those of the calls that it came from. */
  dependenciesOf(start: Entry): string[] {
    const names = new Set<string>();
    for (let entry: Entry | undefined = start; entry; entry = entry.level.caller) {
      const listed = (entry.fields.get('metadata') as Dict | null | undefined)?.get('dependsOn');
      if (listed === undefined || listed === null) continue;
      const range = rangeAt(entry.level.document, entry.fields, ['metadata', 'dependsOn']);
      if (!Array.isArray(listed) || listed.some((name) => typeof name !== 'string'))
        invalid('Invalid dependsOn', 'It must be a list of names.', range);
      const { level } = entry;
      const pending = (listed as string[]).map((name) => this.#named(name, level, range));
      for (const { name, inner } of pending) {
        // To Deployment Manager only resources have names, so one that shares a template's name is the one meant.
        if (!inner || this.resources.has(name)) names.add(name);
        else for (const made of inner.entries.values()) pending.push(made);
      }
    }
    return [...names];
  }
}

/** A walk in depth, with a stack of its own, since chains are long. */
function refuseCycles(resources: readonly DeploymentResource[]): void {
  const byName = new Map(resources.map((resource) => [resource.name, resource]));
  const entered = new Set<string>();
  const finished = new Set<string>();
  const path: { readonly name: string; readonly needs: string[] }[] = [];
  const enter = (name: string): void => {
    if (finished.has(name)) return;
    const { dependsOn, references, range } = byName.get(name)!;
    if (entered.has(name)) {
      const names = path.map((step) => step.name);
      const cycle = [...names.slice(names.indexOf(name)), name].join(' -> ');
      invalid(
        'Cycle among resources',
        `Each of these needs the next: ${cycle}. Remove a reference or a dependsOn.`,
        range,
      );
    }
    entered.add(name);
    path.push({ name, needs: [...dependsOn, ...references] });
  };
  for (const { name } of resources) {
    enter(name);
    while (path.length > 0) {
      const next = path.at(-1)!.needs.pop();
      if (next === undefined) finished.add(path.pop()!.name);
      else enter(next);
    }
  }
}

export function link(top: Level, entries: readonly Entry[]): Pick<Deployment, 'resources' | 'outputs'> {
  const linker = new Linker(entries);
  const resources = Array.from(linker.resources.values(), (entry): DeploymentResource => {
    const { name, type, fields, level, range } = entry;
    const settle = (key: string): Settled => linker.settle(fields, key, level, range);
    const [properties, metadata, accessControl] = [settle('properties'), settle('metadata'), settle('accessControl')];
    return {
      name,
      type,
      isAction: fields.has('action'),
      properties: (properties.value ?? {}) as JsonObject,
      metadata: (metadata.value ?? undefined) as JsonObject | undefined,
      accessControl: (accessControl.value ?? undefined) as JsonObject | undefined,
      dependsOn: linker.dependenciesOf(entry),
      references: [...new Set([...properties.names, ...metadata.names, ...accessControl.names])],
      range,
      rangeOf: (path) => rangeAt(level.document, fields, ['properties', ...path]),
    };
  });
  refuseCycles(resources);
  const outputs = Array.from(linker.outputsOf(top), ([name, fields]): DeploymentOutput => {
    const range = top.document.rangeOf(fields, 'name');
    const { value, names } = linker.settle(fields, 'value', top, range);
    return { name, value, references: [...names], range };
  });
  return { resources, outputs };
}
