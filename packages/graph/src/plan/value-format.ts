// Values in a saved plan. Unlike state's encoding, this keeps unknowns, refinements, marks and each number's precision.
import {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  typeFromJson,
  typeToJson,
  unknownValue,
  withMarks,
  type Json,
  type NumberBound,
  type Numeric,
  type Path,
  type Refinements,
  type Type,
  type Value,
} from '@clusterkit/hcl/internal';
import { countIn, definedFields, flagIn, listIn, objectIn, ShapeError, stringIn } from '../state/fields.ts';

/** A plain string or bool is itself. Anything else is `[kind, marks, detail, ...members]`. */
export class ValueWriter {
  /** Values name their types by position in this list. */
  readonly types: Json[] = [];
  readonly #byIdentity = new Map<Type, number>();
  readonly #byText = new Map<string, number>();

  type(type: Type): number {
    const known = this.#byIdentity.get(type);
    if (known !== undefined) return known;
    const json = typeToJson(type);
    const text = JSON.stringify(json);
    const index = this.#byText.get(text) ?? this.types.push(json) - 1;
    this.#byText.set(text, index);
    this.#byIdentity.set(type, index);
    return index;
  }

  value(value: Value): Json {
    const { kind, marks, type } = value;
    const element = 'element' in type ? type.element : undefined;
    switch (value.kind) {
      case 'string':
      case 'bool':
        return marks === 0 ? value.value : [kind, marks, value.value];
      case 'number':
        return [kind, marks, value.precision, numericToJson(value.value)];
      case 'null':
        return [kind, marks, this.type(type)];
      case 'unknown':
        return [kind, marks, this.type(type), value.refinements ? refinementsToJson(value.refinements) : null];
      case 'list':
      case 'set':
      case 'tuple':
        return [kind, marks, element ? this.type(element) : null, ...value.items.map((item) => this.value(item))];
      case 'map':
      case 'object': {
        const json: Json[] = [kind, marks, element ? this.type(element) : null];
        for (const [key, entry] of value.entries) json.push(key, this.value(entry));
        return json;
      }
    }
  }

  /** An attribute is its name, and a key is a list of one value. */
  path(path: Path): Json {
    return path.map((step) => (step.kind === 'attribute' ? step.name : [this.value(step.key)]));
  }
}

export class ValueReader {
  readonly #types: readonly Type[];

  constructor(types: readonly Json[]) {
    this.#types = types.map(typeFromJson);
  }

  type(json: Json | undefined): Type {
    const type = typeof json === 'number' ? this.#types[json] : undefined;
    if (type === undefined) throw new ShapeError('a value names no type');
    return type;
  }

  value(json: Json | undefined): Value {
    if (typeof json === 'string') return stringValue(json);
    if (typeof json === 'boolean') return boolValue(json);
    const parts = listIn(json, 'value');
    return withMarks(this.#unmarked(parts[0], parts[2], parts.slice(3)), countIn(parts[1], 'marks'));
  }

  path(json: Json): Path {
    return listIn(json, 'path').map((step) =>
      typeof step === 'string'
        ? { kind: 'attribute', name: step }
        : { kind: 'index', key: this.value(listIn(step, 'path')[0]) },
    );
  }

  #unmarked(kind: Json | undefined, detail: Json | undefined, members: readonly Json[]): Value {
    switch (kind) {
      case 'string':
      case 'bool':
        return this.value(detail);
      case 'number':
        return numberValue(numericFromJson(members[0]), countIn(detail, 'precision'));
      case 'null':
        return nullValue(this.type(detail));
      case 'unknown':
        return unknownValue(this.type(detail), members[0] ? refinementsFromJson(members[0]) : undefined);
      case 'list':
        return listValue(this.type(detail), this.#items(members));
      case 'set':
        return setValue(this.type(detail), this.#items(members));
      case 'tuple':
        return tupleValue(this.#items(members));
      case 'map':
        return mapValue(this.type(detail), this.#entries(members));
      case 'object':
        return objectValue(this.#entries(members));
      default:
        throw new ShapeError('a value is of no known kind');
    }
  }

  #items(members: readonly Json[]): Value[] {
    return members.map((member) => this.value(member));
  }

  #entries(members: readonly Json[]): [string, Value][] {
    const entries: [string, Value][] = [];
    for (let at = 0; at < members.length; at += 2)
      entries.push([stringIn(members[at], 'key'), this.value(members[at + 1])]);
    return entries;
  }
}

function numericToJson(number: Numeric): Json {
  if (typeof number !== 'number') return [String(number.mantissa), number.exponent, number.precision];
  return Object.is(number, -0) ? '-0' : String(number);
}

function numericFromJson(json: Json | undefined): Numeric {
  if (typeof json === 'string') return Number(json);
  const [mantissa, exponent, precision] = listIn(json, 'number');
  if (typeof exponent !== 'number') throw new ShapeError('a number has no exponent');
  return { mantissa: BigInt(stringIn(mantissa, 'mantissa')), exponent, precision: countIn(precision, 'precision') };
}

function refinementsToJson({ min, max, ...plain }: Refinements): Json {
  const bound = ({ value, inclusive }: NumberBound): Json => [numericToJson(value), inclusive];
  return definedFields({ ...plain, min: min && bound(min), max: max && bound(max) });
}

function refinementsFromJson(json: Json): Refinements {
  const { notNull, prefix, min, max, minLength, maxLength } = objectIn(json, 'refinements');
  const bound = (pair: Json): NumberBound => {
    const [value, inclusive] = listIn(pair, 'bound');
    return { value: numericFromJson(value), inclusive: flagIn(inclusive, 'inclusive') };
  };
  return {
    notNull: notNull === undefined ? undefined : flagIn(notNull, 'notNull'),
    prefix: prefix === undefined ? undefined : stringIn(prefix, 'prefix'),
    min: min === undefined ? undefined : bound(min),
    max: max === undefined ? undefined : bound(max),
    minLength: minLength === undefined ? undefined : countIn(minLength, 'minLength'),
    maxLength: maxLength === undefined ? undefined : countIn(maxLength, 'maxLength'),
  };
}
