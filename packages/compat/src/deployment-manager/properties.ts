import { YamlError } from '@clusterkit/hcl/internal/yaml';
import { invalid } from './document.ts';
import type { Dict } from './jinja/values.ts';
import { loadYaml } from './pyyaml.ts';

function refuse(problem: string): never {
  return invalid(
    'Invalid value for -properties',
    `${problem} Write key:value,key:value, or start with ^;^ to separate with ; instead.`,
  );
}

/** A comma inside quotes or brackets separates nothing. */
function splitAtCommas(text: string): string[] {
  const items = [''];
  let depth = 0;
  for (const [piece] of text.matchAll(/(?<=[:,[{] *)(?:'[^']*'|"(?:[^"\\]|\\.)*")|./gs)) {
    if (piece === '[' || piece === '{') depth++;
    else if (piece === ']' || piece === '}') depth--;
    if (piece === ',' && depth <= 0) items.push('');
    else items[items.length - 1] += piece;
  }
  return items;
}

/** Reads the values of gcloud's `--properties`. They may hold secrets, so a message quotes only a key. */
export function parseProperties(flags: readonly string[]): Dict {
  const properties: Dict = new Map();
  for (const flag of flags) {
    const [, separator, rest] = /^\^([^^]+)\^(.*)$/s.exec(flag) ?? [];
    for (const item of separator ? rest!.split(separator) : splitAtCommas(flag)) {
      const [, key, value] = /^\s*([^:=\s][^:=]*)[:=](.*)$/s.exec(item) ?? refuse('An item has no key.');
      try {
        properties.set(key!.trim(), loadYaml(value!).root);
      } catch (error) {
        if (error instanceof YamlError) refuse(`The value of ${key} is not valid YAML; put it in quotes.`);
        throw error;
      }
    }
  }
  return properties;
}
