// YAML as PyYAML's safe loader reads it: `yes` is true, `0644` is octal, `12:30` is 750, and `00:00` and `1e3` are text.
import { NULL_SCALAR, YamlError, YamlReader, type YamlDialect, type YamlPair } from '@clusterkit/hcl/internal/yaml';
import { isDict, missing, type Dict, type Py } from './jinja/values.ts';

const TRUE = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(?:0b_*[01][01_]*|0[0-7_]*|0x_*[\da-fA-F][\da-fA-F_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
/** Only text that starts like this can be anything but a string. */
const RESOLVABLE = /^(?:$|[-+.\d~<]|(?:yes|no|true|false|on|off|null)$)/i;
/** From this many pairs on, a mapping's lines are found through an index. */
const INDEXED_PAIRS = 32;
/** The key `<<`. */
const MERGE = missing('<<');

/** Anywhere but in a key, `<<` is text. */
const asValue = (value: Py): Py => (value === MERGE ? '<<' : value);
const digitsOf = (text: string): string => text.replace(/^[-+]|_/g, '');

function integerOf(text: string): bigint {
  const places = digitsOf(text)
    .replace(/^0(?=\d)/, '0o')
    .split(':');
  return places.reduce((sum, place) => sum * 60n + BigInt(place), 0n) * (text.startsWith('-') ? -1n : 1n);
}

function floatOf(text: string): number {
  const places = digitsOf(text)
    .replace(/^\.inf$/i, 'Infinity')
    .split(':');
  return places.reduce((sum, place) => sum * 60 + Number(place), 0) * (text.startsWith('-') ? -1 : 1);
}

/** A date stays the text that was written, which is what an API wants of it. */
function byAppearance(text: string): Py {
  if (!RESOLVABLE.test(text)) return text;
  if (NULL_SCALAR.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  if (INTEGER.test(text)) return integerOf(text);
  if (FLOAT.test(text)) return floatOf(text);
  return text === '<<' ? MERGE : text;
}

function byTag(text: string, tag: string): Py | undefined {
  const seen = byAppearance(text);
  if (tag === '!!str' || tag === '!!timestamp') return text;
  if (tag === '!!null') return null;
  if (tag === '!!float')
    return /^[-+]?\d+(?:e[-+]?\d+)?$/i.test(text) || typeof seen === 'number' ? floatOf(text) : undefined;
  return (tag === '!!int' && typeof seen === 'bigint') || (tag === '!!bool' && typeof seen === 'boolean')
    ? seen
    : undefined;
}

export interface YamlDocument {
  readonly root: Py;
  /** The line of a key, or without one, of the mapping's first. Undefined for a mapping that is not from this text. */
  lineOf(mapping: Dict, key?: Py): number | undefined;
}

function mappingOf(pairs: readonly YamlPair<Py>[]): Dict {
  const mapping: Dict = new Map();
  // A mapping's own keys win over merged ones, and an earlier source over a later one.
  for (const { key, value, line } of pairs) {
    if (key !== MERGE) continue;
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isDict(source)) throw new YamlError('<< merges a mapping or a list of mappings', line);
      for (const [name, item] of source) mapping.set(name, item);
    }
  }
  for (const { key, value } of pairs) if (key !== MERGE) mapping.set(key, asValue(value));
  return mapping;
}

/** Throws `YamlError`. */
export function loadYaml(text: string): YamlDocument {
  const written = new Map<Dict, readonly YamlPair<Py>[]>();
  const dialect: YamlDialect<Py> = {
    scalar(scalar, tag, style, line) {
      if (tag === '') return style === 'plain' ? byAppearance(scalar) : scalar;
      const value = byTag(scalar, tag);
      if (value === undefined) throw new YamlError(`the tag ${tag} is not supported for this value`, line);
      return value;
    },
    sequence: (items) => (items.includes(MERGE) ? items.map(asValue) : items),
    mapping(pairs) {
      const mapping = mappingOf(pairs);
      written.set(mapping, pairs);
      return mapping;
    },
  };
  const indexes = new Map<Dict, Map<Py | undefined, number>>();
  const reader = new YamlReader(text, dialect);
  return {
    root: reader.isEmpty ? null : asValue(reader.document()),
    lineOf(mapping, key) {
      const pairs = written.get(mapping) ?? [];
      if (pairs.length < INDEXED_PAIRS) return (pairs.findLast((pair) => pair.key === key) ?? pairs[0])?.line;
      if (!indexes.has(mapping)) indexes.set(mapping, new Map(pairs.map((pair) => [pair.key, pair.line])));
      return indexes.get(mapping)!.get(key) ?? pairs[0]!.line;
    },
  };
}
