// The `NAME=VALUE` language of `helm --set`. It is read here so that no value has to go into helm's arguments.
import { isJsonObject, parseJson, type Json } from '@clusterkit/hcl/internal';

export type ValuePath = readonly (string | number)[];
export type Setting = readonly [path: ValuePath, value: Json];

// Helm's own limits.
const LARGEST_INDEX = 65_536;
const DEEPEST_NAME = 30;

function typed(text: string): Json {
  if (/^(true|false|null)$/i.test(text)) return parseJson(text.toLowerCase());
  const whole = /^(0|[1-9]\d{0,18}|[+-]\d{1,30})$/.test(text) ? BigInt(text) : undefined;
  return whole !== undefined && BigInt.asIntN(64, whole) === whole ? parseJson(String(whole)) : text;
}

class Reader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  get done(): boolean {
    return this.#at >= this.#text.length;
  }

  skip(character: string): boolean {
    const found = this.#text[this.#at] === character;
    if (found) this.#at++;
    return found;
  }

  /** The text up to one of `stops`, which is left unread. A backslash makes the next character plain. */
  until(stops: string): string {
    let text = '';
    while (!this.done && !stops.includes(this.#text[this.#at]!)) {
      this.skip('\\');
      text += this.#text[this.#at++] ?? '';
    }
    return text;
  }
}

function readPath(reader: Reader): ValuePath {
  const path: (string | number)[] = [];
  do {
    const key = reader.until('=[,.');
    if (key === '') throw new Error('a key is empty');
    path.push(key);
    while (reader.skip('[')) {
      const index = reader.until(']');
      if (!/^\d+$/.test(index) || Number(index) > LARGEST_INDEX || !reader.skip(']')) {
        throw new Error(`an index must be a number from 0 to ${LARGEST_INDEX}, in brackets`);
      }
      path.push(Number(index));
    }
    if (path.length > 2 * DEEPEST_NAME) throw new Error('the name is nested too deeply');
  } while (reader.skip('.'));
  if (!reader.skip('='))
    throw new Error('a key has no value. A comma starts another key, unless it is written "\\\\,"');
  return path;
}

/** Throws an error that quotes nothing of the text. */
export function parseAssignment(text: string, asStrings: boolean): Setting[] {
  const reader = new Reader(text);
  const scalar = (stops: string): Json => (asStrings ? reader.until(stops) : typed(reader.until(stops)));
  const list = (): Json => {
    const items: Json[] = [];
    do items.push(scalar(',}'));
    while (reader.skip(','));
    if (!reader.skip('}')) throw new Error('a list has no closing brace. For a brace that is text, write "\\\\{"');
    return items;
  };
  const settings: Setting[] = [];
  while (!reader.done) {
    settings.push([readPath(reader), reader.skip('{') ? list() : scalar(',')]);
    reader.skip(',');
  }
  return settings;
}

export function valueAtPath(values: Json | undefined, path: ValuePath): Json | undefined {
  let found = values;
  for (const step of path) {
    if (typeof step === 'number') found = Array.isArray(found) ? found[step] : undefined;
    else found = found !== undefined && isJsonObject(found) && Object.hasOwn(found, step) ? found[step] : undefined;
  }
  return found;
}

/** A copy of `values` with one more setting. A list grows with nulls. */
export function withSetting(values: Json | undefined, [[step, ...rest], value]: Setting): Json {
  if (step === undefined) return value;
  const inner = withSetting(valueAtPath(values, [step]), [rest, value]);
  if (typeof step === 'string')
    return { ...(values !== undefined && isJsonObject(values) ? values : {}), [step]: inner };
  const items = Array.isArray(values) ? values : [];
  return Array.from({ length: Math.max(items.length, step + 1) }, (_, index) =>
    index === step ? inner : (items[index] ?? null),
  );
}
