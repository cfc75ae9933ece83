// JSON whose numbers keep their text, because JSON.parse rounds them to 53 bits.

class ExactNumber {
  constructor(text) {
    this.text = text;
  }
}

const NUMBER_KEY = '\0number';
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const WIDTH = 120;

export function parse(text) {
  const boxed = text.replace(STRING_OR_NUMBER, (token) =>
    token[0] === '"' ? token : JSON.stringify({ [NUMBER_KEY]: token }),
  );
  return JSON.parse(boxed, (_, value) => (value?.[NUMBER_KEY] ? new ExactNumber(value[NUMBER_KEY]) : value));
}

const isScalar = (value) => value === null || typeof value !== 'object' || value instanceof ExactNumber;
const keysOf = (object) => Object.keys(object).filter((key) => object[key] !== undefined);

export function oneLine(value, order = (keys) => keys) {
  if (isScalar(value)) return value instanceof ExactNumber ? value.text : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((item) => oneLine(item, order)).join(', ')}]`;
  return `{${order(keysOf(value))
    .map((key) => `${JSON.stringify(key)}: ${oneLine(value[key], order)}`)
    .join(', ')}}`;
}

export function indented(value, margin = '') {
  const flat = oneLine(value);
  if (isScalar(value) || margin.length + flat.length <= WIDTH) return flat;
  const inner = `${margin}  `;
  if (Array.isArray(value)) return `[\n${value.map((item) => inner + indented(item, inner)).join(',\n')}\n${margin}]`;
  return `{\n${keysOf(value)
    .map((key) => `${inner}${JSON.stringify(key)}: ${indented(value[key], inner)}`)
    .join(',\n')}\n${margin}}`;
}

const sorted = (keys) => keys.sort();

export const same = (left, right) => oneLine(left, sorted) === oneLine(right, sorted);
