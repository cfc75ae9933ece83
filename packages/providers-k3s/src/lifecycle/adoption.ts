// Reads the settings of a k3s that something else installed, so that taking it over loses nothing unseen.
import { parseYaml } from '@clusterkit/providers-core/kubernetes';
import type { Facts } from '../host/facts.ts';
import { CONFIG_FILE } from '../host/layout.ts';
import { criticalKeys, reservedKeys } from '../spec/keys.ts';
import {
  addSetting,
  lastingDifferences,
  lastingValues,
  listOf,
  nodeSettings,
  parseFlag,
  type Setting,
  type Settings,
} from '../spec/settings.ts';
import type { Node, Session } from './session.ts';

/** The flags in a unit or init script of k3s's own installer. */
export function flagsOf(unitText: string): string[] {
  const joined = unitText.replaceAll('\\\n', ' ');
  const line = /^ExecStart=(.*)$/m.exec(joined)?.[1] ?? /^command_args="([^"]*)"/m.exec(joined)?.[1] ?? '';
  const flags: string[] = [];
  for (const [word] of line.replace(/\s>>.*$/s, '').matchAll(/(?:'[^']*'|"[^"]*"|\S)+/g)) {
    const text = word.replace(/\\?['"]/g, '');
    if (text.startsWith('-')) flags.push(text);
    else if (flags.length > 0) flags.push(`${flags.pop()} ${text}`);
  }
  return flags;
}

/** Throws for a file that is not YAML, in words that may quote a secret. */
async function foreignSettings({ foreign, unitText = '' }: Facts): Promise<Settings> {
  const settings: Settings = new Map();
  for (const text of foreign.configs) {
    const entries = Object.entries((await parseYaml(text)) ?? {});
    for (const [key, value] of entries) {
      // A later file replaces a list, unless its key ends in a plus.
      if (key.endsWith('+')) addSetting(settings, key.slice(0, -1), value as Setting);
      else settings.set(key, value as Setting);
    }
  }
  if (/^(export )?K3S_DATASTORE_ENDPOINT=/m.test(foreign.env)) settings.set('datastore-endpoint', 'set');
  for (const flag of flagsOf(unitText).map(parseFlag)) if (flag) addSetting(settings, ...flag);
  return settings;
}

/** Why the node cannot be taken over as the spec describes it. */
export async function checkAdoption(session: Session, { machine, spec }: Node): Promise<string | undefined> {
  const { facts, place } = machine;
  const other = facts.services.find((role) => role !== spec.role);
  if (other) return `It runs k3s as ${other}, not as ${spec.role}. Change the block, or uninstall k3s there.`;
  if (!session.isServing) {
    const fault = session.members[0]?.fault ?? `No server has data in ${place.dataDirectory}.`;
    return `Only a running cluster can be adopted. ${fault}`;
  }
  if (!session.objects.has(spec.name)) {
    return `The cluster has no Node "${spec.name}". Give the name that it has: ${[...session.objects.keys()].slice(0, 10).join(', ')}.`;
  }
  if (facts.mark) return undefined;

  const found = await foreignSettings(facts).catch(() => undefined);
  if (!found) {
    return `${CONFIG_FILE} or a file in ${CONFIG_FILE}.d cannot be read as YAML, so its settings cannot be compared. Make each one plain YAML document.`;
  }
  const wanted = nodeSettings(session.cluster, spec);
  const meaning = (settings: Settings, key: string): string =>
    listOf(settings.get(key)).join().split(',').sort().join();
  const differs = (key: string): boolean => found.has(key) && meaning(found, key) !== meaning(wanted, key);
  const critical =
    spec.role === 'server'
      ? [...lastingDifferences(lastingValues(found), wanted), ...[...criticalKeys].filter(differs)]
      : [];
  const conflicts = new Set([...critical, ...['data-dir', 'node-name'].filter(differs)]);
  if (conflicts.size > 0) {
    const shown = (key: string): string =>
      key === 'datastore-endpoint' ? key : `${key} (${listOf(found.get(key)).join() || 'the default'})`;
    return `It runs with another ${[...conflicts].map(shown).join(', ')}. Make the configuration match.`;
  }
  const dropped = [...found.keys()].filter(
    (key) => !wanted.has(key) && !reservedKeys.has(key) && !/^node-(label|taint)$/.test(key),
  );
  const variables = Array.from(
    facts.foreign.env.matchAll(/^(?:export )?(?!K3S_(?:TOKEN|URL)=)(\w+)=/gm),
    ([, name = '']) => name,
  );
  dropped.push(...variables.filter((name) => !session.cluster.env?.has(name)));
  if (dropped.length > 0) {
    const detail = `It was started with ${dropped.join(', ')}, which the configuration lacks. Its old files are kept in ${place.dataDirectory}/clusterkit/previous.`;
    session.options.onWarning?.(`Adopting ${spec.name} drops settings`, detail);
  }
  return undefined;
}
