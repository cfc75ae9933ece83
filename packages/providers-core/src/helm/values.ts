import { ArgumentError } from '@clusterkit/graph/provider';
import { Secrets, stringifyJson, type Json } from '@clusterkit/hcl/internal';
import { jsonAsYaml, parseYaml } from '../kubernetes/data.ts';
import { parseAssignment, valueAtPath, withSetting, type Setting } from './assignment.ts';
import type { Assignment, ReleaseInputs } from './schema.ts';

export const CLOAK = '(sensitive value)';
const SHORTEST_SECRET = 4;

type Assigning = Pick<ReleaseInputs, 'set' | 'set_list' | 'set_sensitive' | 'set_wo'>;

async function parseValues(argument: string, text: string): Promise<Json> {
  try {
    return (await parseYaml(text)) as Json;
  } catch {
    // The reader's own words may quote a secret.
    throw new ArgumentError(argument, 'Invalid Helm value', `An item of ${argument} is not valid YAML.`);
  }
}

async function settingsIn(argument: string, assignments: readonly Assignment[] | null): Promise<Setting[]> {
  const settings: Setting[][] = [];
  for (const { name, value, type } of assignments ?? []) {
    // The real provider reads a literal as YAML, and its name as one key.
    if (type === 'literal') {
      settings.push([[[name], valueAtPath(await parseValues(argument, `key: ${value ?? ''}`), ['key']) ?? null]]);
      continue;
    }
    try {
      settings.push(parseAssignment(`${name}=${value ?? ''}`, type === 'string'));
    } catch (error) {
      throw new ArgumentError(
        argument,
        'Invalid Helm value',
        `Cannot read ${argument} "${name}": ${(error as Error).message}.`,
      );
    }
  }
  return settings.flat();
}

/** In the order in which they take effect. */
export async function settingsOf({ set, set_list, set_sensitive, set_wo }: Assigning): Promise<Setting[]> {
  const lists = set_list?.map(({ name, value }) => ({
    name,
    value: `{${value.filter((item) => item !== null).join(',')}}`,
    type: null,
  }));
  return [
    ...(await settingsIn('set', set)),
    ...(await settingsIn('set_list', lists ?? null)),
    ...(await settingsIn('set_sensitive', set_sensitive)),
    ...(await settingsIn('set_wo', set_wo)),
  ];
}

/** The texts of the values files, for helm to merge: the user's own, untouched, then one for the settings. */
export async function valuesFiles(inputs: ReleaseInputs): Promise<string[]> {
  const texts = (inputs.values ?? []).filter((text): text is string => Boolean(text));
  let documents: Json[] | undefined;
  let last: Json = {};
  for (const setting of await settingsOf(inputs)) {
    const [path] = setting;
    const index = path.findIndex((step) => typeof step === 'number');
    const listPath = path.slice(0, index);
    // Helm replaces a list as a whole, so a setting for one item must bring the other items along.
    if (index > 0 && valueAtPath(last, listPath) === undefined) {
      documents ??= await Promise.all(texts.map((text) => parseValues('values', text)));
      const list = documents
        .map((document) => valueAtPath(document, listPath))
        .findLast((found) => found !== undefined);
      last = withSetting(last, [listPath, list ?? []]);
    }
    last = withSetting(last, setting);
  }
  return [...texts, jsonAsYaml(stringifyJson(last))];
}

/** A release's values as JSON, without those that `set_sensitive` names. */
export async function cloakedValues(values: Json, sensitive: readonly Assignment[] | null): Promise<string> {
  let cloaked = values;
  for (const [path] of await settingsIn('set_sensitive', sensitive)) {
    if (valueAtPath(cloaked, path) !== undefined) cloaked = withSetting(cloaked, [path, CLOAK]);
  }
  return stringifyJson(cloaked);
}

/** Helm's messages and a chart's notes may quote a value, also with its escapes read. */
export function withoutValues(text: string, values: readonly (string | null)[]): string {
  const secrets = new Secrets({ marked: SHORTEST_SECRET, inside: SHORTEST_SECRET });
  for (const value of values.filter((each) => each !== null)) {
    secrets.addText(value);
    secrets.addText(value.replace(/\\(.)/gs, '$1'));
  }
  return secrets.isEmpty ? text : secrets.redact(text);
}
