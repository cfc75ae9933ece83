// The properties of a type provider, checked and read.
import { didYouMean } from '@clusterkit/hcl/internal';
import { objectsIn, textAt, type ApiObject } from '../../client/request.ts';
import { stringsOf } from '../../model/data.ts';
import { isMapping, parseDocuments } from '../../talos/tree.ts';
import { objectOr } from '../comparison.ts';
import { parseMappingExpression, type MappingExpression } from './expression.ts';

export interface Mapping {
  readonly fieldName: string;
  readonly location: string;
  /** Undefined applies it to every request, that for the descriptor too. */
  readonly methodMatch: RegExp | undefined;
  readonly value: MappingExpression;
}

interface Polling {
  readonly methodMatch: RegExp | undefined;
  readonly link: MappingExpression;
  readonly finished: MappingExpression;
  readonly failed: MappingExpression | undefined;
  readonly target: MappingExpression | undefined;
  readonly diagnostics: readonly string[];
}

export interface Options {
  readonly mappings: readonly Mapping[];
  readonly pollings: readonly Polling[];
  /** Properties that only mappings read. */
  readonly virtual: readonly string[];
  readonly schemaValidation: string;
  readonly undeclaredProperties: string;
}

export interface Definition {
  readonly descriptorUrl: string;
  /** PEM. They take the place of the system's roots. */
  readonly roots: readonly string[] | undefined;
  readonly basicAuth: string | undefined;
  optionsFor(collection: string): Options;
}

const MAX_ROOTS = 2;
const SCHEMA_VALIDATION = ['IGNORE', 'IGNORE_WITH_WARNINGS', 'FAIL'];

function known(value: unknown, where: string, names: string): ApiObject {
  const object = objectOr(value);
  const stranger = Object.keys(object).find((name) => !names.split(' ').includes(name));
  if (stranger === undefined) return object;
  const hint = didYouMean(stranger, names.split(' ')).trim() || `It may have ${names.replaceAll(' ', ', ')}.`;
  throw new Error(`A type provider's ${where} cannot have ${stranger}. ${hint}`);
}

function choice(holder: ApiObject, name: string, choices: readonly string[], byDefault?: string): string {
  const value = textAt(holder, name) || byDefault;
  if (value && choices.includes(value)) return value;
  throw new Error(`A type provider's ${name} must be one of ${choices.join(', ')}.`);
}

/** Templates write the names of methods in either case. */
function methodMatch(holder: ApiObject): RegExp | undefined {
  const pattern = textAt(holder, 'methodMatch');
  return pattern === '' ? undefined : new RegExp(`^(?:${pattern})$`, 'i');
}

function readMapping(given: ApiObject): Mapping {
  const mapping = known(given, 'input mapping', 'fieldName location methodMatch value');
  const location = choice(mapping, 'location', ['PATH', 'QUERY', 'BODY', 'HEADER']);
  const value = parseMappingExpression(textAt(mapping, 'value'));
  const fieldName = textAt(mapping, 'fieldName');
  if (fieldName === '') throw new Error('An input mapping needs a fieldName.');
  if (value.needsToken && location === 'PATH')
    throw new Error('A token cannot go in a PATH, which is stored and shown. Map it to a HEADER.');
  return { fieldName, location, methodMatch: methodMatch(mapping), value };
}

function readPolling(given: ApiObject): Polling {
  const names = 'pollingLink finishCondition failCondition targetLink diagnostics';
  const options = known(
    known(given, 'async option', 'methodMatch pollingOptions')['pollingOptions'],
    'pollingOptions',
    names,
  );
  const [link, finished, failed, target] = names
    .split(' ', 4)
    .map((name) => (options[name] ? parseMappingExpression(textAt(options, name)) : undefined));
  if (!link || !finished) throw new Error('pollingOptions need a pollingLink and a finishCondition.');
  const diagnostics = objectsIn(options['diagnostics']).map((each) => textAt(each, 'field').replace(/^\$\./, ''));
  return { methodMatch: methodMatch(given), link, finished, failed, target, diagnostics };
}

function namesInSchema(yaml: string): string[] {
  const [schema] = parseDocuments(yaml);
  const properties = schema !== undefined && isMapping(schema) ? schema.get('properties') : undefined;
  return properties !== undefined && isMapping(properties) ? [...properties.keys()] : [];
}

/** A collection's own mappings come after the provider's, so they win. */
function readOptions(given: unknown, base?: Options): Options {
  const options = known(given, 'options', 'inputMappings virtualProperties asyncOptions validationOptions');
  const validation = known(options['validationOptions'], 'validationOptions', 'schemaValidation undeclaredProperties');
  const virtual = namesInSchema(textAt(options, 'virtualProperties'));
  const undeclared = [...SCHEMA_VALIDATION, 'INCLUDE', 'INCLUDE_WITH_WARNINGS'];
  return {
    mappings: [...(base?.mappings ?? []), ...objectsIn(options['inputMappings']).map(readMapping)],
    pollings: [...objectsIn(options['asyncOptions']).map(readPolling), ...(base?.pollings ?? [])],
    virtual: [...(base?.virtual ?? []), ...virtual],
    schemaValidation: choice(validation, 'schemaValidation', SCHEMA_VALIDATION, base?.schemaValidation ?? 'FAIL'),
    undeclaredProperties: choice(
      validation,
      'undeclaredProperties',
      undeclared,
      base?.undeclaredProperties ?? 'INCLUDE',
    ),
  };
}

/** Throws a sentence that names the property at fault. */
export function readDefinition(given: ApiObject): Definition {
  const names =
    'name description labels descriptorUrl credential options collectionOverrides customCertificateAuthorityRoots';
  const properties = known(given, 'properties', names);
  if (!properties['descriptorUrl']) throw new Error('A type provider needs a descriptorUrl.');
  const login = known(properties['credential'], 'credential', 'basicAuth')['basicAuth'];
  const roots = stringsOf(properties['customCertificateAuthorityRoots']);
  if (roots.length > MAX_ROOTS) throw new Error(`A type provider takes at most ${MAX_ROOTS} certificate roots.`);
  const base = readOptions(properties['options']);
  const overrides = new Map(
    objectsIn(properties['collectionOverrides']).map((override) => [
      textAt(known(override, 'collection override', 'collection options'), 'collection'),
      readOptions(override['options'], base),
    ]),
  );
  const pair = `${textAt(login, 'user')}:${textAt(login, 'password')}`;
  return {
    descriptorUrl: textAt(properties, 'descriptorUrl').trim(),
    roots: roots.length > 0 ? roots.map((root) => Buffer.from(root, 'base64').toString()) : undefined,
    basicAuth: login ? `Basic ${Buffer.from(pair).toString('base64')}` : undefined,
    optionsFor: (collection) => overrides.get(collection) ?? base,
  };
}
