import {
  callFunction,
  fromNative,
  loadFunctions,
  stringValue,
  toNative,
  unicodeEscape,
  type Value,
} from '@clusterkit/hcl/internal';

export type Fields = Readonly<Record<string, unknown>>;

export function isFields(data: unknown): data is Fields {
  return typeof data === 'object' && data !== null && !Array.isArray(data);
}

/** A field's text, or undefined when it is absent, empty or something else. */
export function textField(data: unknown, name: string): string | undefined {
  const field = isFields(data) ? data[name] : undefined;
  return typeof field === 'string' && field !== '' ? field : undefined;
}

/** Undefined for text that is not JSON. */
export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function call(name: string, argument: Value): Promise<unknown> {
  const functions = await loadFunctions([name]);
  return toNative(callFunction(functions.get(name)!, [argument]));
}

/** One YAML document as plain data, read as `yamldecode` reads it. Null when it holds only comments. */
export async function parseYaml(text: string): Promise<unknown> {
  const lines = text.replace(/^\uFEFF/, '');
  return /^[ \t]*[^#\s]/m.test(lines) ? call('yamldecode', stringValue(lines)) : null;
}

export async function stringifyYaml(data: unknown): Promise<string> {
  return (await call('yamlencode', fromNative(data))) as string;
}

/** JSON is YAML, but for some characters that it allows raw, which YAML refuses or takes for line ends. */
export function jsonAsYaml(json: string): string {
  return json.replace(/[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g, unicodeEscape);
}
