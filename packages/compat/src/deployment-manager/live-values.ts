// Properties as expressions, whose references read the live objects.
import { attributeStep, fromNative, isJsonObject, objectValue, parseJson, SENSITIVE } from '@clusterkit/hcl/internal';
import { tupleValue, unknownValue, valueAt, withMarks } from '@clusterkit/hcl/internal';
import type { Diagnostics, Expression, Json, Range, Scope, Secrets, Traversal, Value } from '@clusterkit/hcl/internal';
import type { Reference } from './deployment.ts';
import { InvalidReference, selectPath } from './json-path.ts';
import { findReferences, resolveReferences, type Place } from './references.ts';

/** Deployment Manager marked nothing as secret, so the names of fields must tell. */
const SECRET = /(password|secret|privateKey(Data)?|clientKey|rawKey)$/i;

/** What holds secrets under other names: a cluster's login, and the data of a Kubernetes Secret. */
const HOLDER = /^masterAuth(\.\*)?$|^data(?!\w)/;

export const isSecretPath = (path: string): boolean => SECRET.test(path.replace(/['"]\]$/, '')) || HOLDER.test(path);

/** Whether the member `key` of this object is a secret. */
export function isSecretMember(holder: Readonly<Record<string, Json>>, key: string): boolean {
  const isOfSecret = holder['kind'] === 'Secret' && (key === 'data' || key === 'stringData');
  return isOfSecret || (SECRET.test(key) && typeof holder[key] === 'string');
}

export function holdsSecret(json: Json): boolean {
  if (typeof json === 'string') return findReferences(json).some(({ path }) => isSecretPath(path));
  if (Array.isArray(json)) return json.some(holdsSecret);
  return (
    isJsonObject(json) && Object.entries(json).some(([key, item]) => isSecretMember(json, key) || holdsSecret(item))
  );
}

const attribute = (object: Value, ...names: string[]): Value | undefined => valueAt(object, names.map(attributeStep));

type Lookup = (reference: Reference, place: Place) => Json | undefined;

function valueOf(json: Json, place: Place, lookUp: Lookup): Value {
  if (Array.isArray(json)) return tupleValue(json.map((item, index) => valueOf(item, [...place, index], lookUp)));
  if (isJsonObject(json)) {
    return objectValue(
      Object.entries(json).map(([key, item]) => {
        const value = valueOf(item, [...place, key], lookUp);
        return [key, isSecretMember(json, key) ? withMarks(value, SENSITIVE) : value];
      }),
    );
  }
  let known = true;
  const resolved = resolveReferences(json, (reference) => {
    const found = lookUp(reference, place);
    known &&= found !== undefined;
    return found ?? null;
  });
  const value = known ? fromNative(resolved) : unknownValue();
  return holdsSecret(json) ? withMarks(value, SENSITIVE) : value;
}

export class LiveObjects {
  readonly #traversal: (name: string, range: Range) => Traversal;
  readonly #secrets: Secrets;
  /** Many resources may read one object. */
  readonly #parsed: Map<string, { readonly text: string; readonly json: Json }> = new Map();

  constructor(traversal: (name: string, range: Range) => Traversal, secrets: Secrets) {
    this.#secrets = secrets;
    this.#traversal = traversal;
  }

  #parse(name: string, text: string): Json {
    if (this.#parsed.get(name)?.text !== text) this.#parsed.set(name, { text, json: parseJson(text) });
    return this.#parsed.get(name)!.json;
  }

  /** Undefined while it is not known. */
  #read({ name, path }: Reference, range: Range, scope: Scope, diagnostics: Diagnostics): Json | undefined {
    const resource = scope.resolve(this.#traversal(name, range), diagnostics);
    const identifier = attribute(resource, 'identifiers', path);
    if (identifier?.kind === 'string') return identifier.value;
    const live = attribute(resource, 'live_json');
    if (live?.kind !== 'string') return undefined;
    try {
      const found = selectPath(this.#parse(name, live.value), path);
      if (found !== undefined) return found;
      const detail = `$(ref.${name}.${path}) finds nothing in that object. Check the path against the API's reference.`;
      diagnostics.error('empty-reference', 'Reference to a missing field', detail, range);
    } catch (error) {
      if (!(error instanceof InvalidReference)) throw error;
      diagnostics.error('invalid-deployment', 'Invalid reference', error.message, range);
    }
    return undefined;
  }

  expression(
    json: Json,
    names: readonly string[],
    range: Range,
    rangeOf: (place: Place) => Range = () => range,
  ): Expression {
    return {
      range,
      calls: [],
      references: names.map((name) => this.#traversal(name, range)),
      evaluate: (scope, diagnostics) =>
        this.#secrets.mark(
          valueOf(json, [], (reference, place) => this.#read(reference, rangeOf(place), scope, diagnostics)),
        ),
    };
  }

  /** The whole of one object, as JSON. */
  whole(name: string, range: Range): Expression {
    const traversal = this.#traversal(name, range);
    return {
      range,
      calls: [],
      references: [traversal],
      evaluate: (scope, diagnostics) => attribute(scope.resolve(traversal, diagnostics), 'live_json') ?? unknownValue(),
    };
  }
}
