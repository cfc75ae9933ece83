// Images, volumes and networks, through the machine's own docker command.
import { optional, required, shape } from '@clusterkit/graph/provider';
import { defineKind, duration, flag, milliseconds, pairs, presence, stateOf, textMap, word } from './kind.ts';
import type { Differences, Finding, Kind } from './kind.ts';
import { commandOf, describeOutcome, option, type Machine } from './machine.ts';

type TextRecord = Readonly<Record<string, string>> | null | undefined;

/** What docker knows of an object, or else why there is none. An earlier resource may yet install or start docker. */
export async function inspect<T extends object>(machine: Machine, noun: string, name: string): Promise<T | string> {
  const outcome = await machine.run(commandOf('docker', noun, 'inspect', name));
  if (outcome.status === 0) return (JSON.parse(outcome.stdout) as T[])[0] ?? 'absent';
  return /no such (image|volume|network|container|object)|(network|volume) .* not found/i.test(outcome.stderr)
    ? 'absent'
    : `unknown, as docker gave ${describeOutcome(outcome)}`;
}

export function setText(items: Iterable<string> | null | undefined): string {
  return [...new Set(items)].sort().join(', ');
}

function recordDifference(found: TextRecord, wanted: ReadonlyMap<string, string>): Differences[string] {
  return [setText(pairs(new Map(Object.entries(found ?? {})))), setText(pairs(wanted))];
}

/** As in Converge, an object that exists is compared, and made anew, only with `force`. */
function findingOf<T extends object>(
  found: T | string,
  { state, force }: { state: string; force: boolean },
  compare: (object: T) => Differences,
): Finding {
  if (typeof found === 'string') return { differences: { state: [found, state] } };
  return { differences: state === 'present' && force ? compare(found) : { state: [stateOf(true), state] } };
}

async function remake(
  machine: Machine,
  noun: string,
  { name, state }: { name: string; state: string },
  options: readonly string[][],
): Promise<void> {
  if ((await inspect(machine, noun, name)) !== 'absent')
    await machine.must(`remove the ${noun} ${name}`, commandOf('docker', noun, 'rm', name));
  if (state === 'present')
    await machine.must(`create the ${noun} ${name}`, commandOf('docker', noun, 'create', options.flat(), name));
}

export const image: Kind = defineKind({
  schema: {
    name: required(word),
    tag: optional(shape.string, { default: '' }),
    inactivity_timeout: optional(duration),
  },
  async check({ name, tag }, machine) {
    const found = await inspect(machine, 'image', tag ? `${name}:${tag}` : name);
    return { differences: { state: [typeof found === 'string' ? found : 'present', 'present'] } };
  },
  async mend({ name, tag, inactivity_timeout: timeout }, machine) {
    const limit = { timeoutMs: timeout === null ? undefined : milliseconds(timeout), whileSilent: true };
    const outcome = await machine.run(commandOf('docker', 'pull', tag ? `${name}:${tag}` : name), limit);
    if (outcome.status !== 0) throw new Error(`Cannot pull ${name}: ${describeOutcome(outcome)}`);
  },
});

interface Volume {
  readonly Driver: string;
  readonly Labels?: TextRecord;
  readonly Options?: TextRecord;
}

const common = { name: required(word), labels: textMap, options: textMap, state: presence, force: flag };

export const volume: Kind = defineKind({
  schema: { ...common, driver: optional(word, { default: 'local' }) },
  check: async (inputs, machine) =>
    findingOf(await inspect<Volume>(machine, 'volume', inputs.name), inputs, (found) => ({
      driver: [found.Driver, inputs.driver],
      labels: recordDifference(found.Labels, inputs.labels),
      options: recordDifference(found.Options, inputs.options),
    })),
  mend: (inputs, machine) =>
    remake(machine, 'volume', inputs, [
      option('--driver', inputs.driver),
      option('--label', pairs(inputs.labels)),
      option('--opt', pairs(inputs.options)),
    ]),
});

interface AddressPool {
  readonly Subnet?: string;
  readonly Gateway?: string;
  readonly IPRange?: string;
  readonly AuxiliaryAddresses?: TextRecord;
}

interface Network extends Volume {
  readonly Internal?: boolean;
  readonly EnableIPv6?: boolean;
  readonly IPAM?: { readonly Driver?: string; readonly Config?: readonly AddressPool[] | null };
}

const maybeText = shape.nullable(shape.string);
const poolShape = shape.object({
  subnet: maybeText,
  gateway: maybeText,
  ip_range: maybeText,
  aux_addresses: shape.nullable(shape.map(shape.string)),
});
type Pool = ReturnType<typeof poolShape.decode>;

function poolOptions({ subnet, gateway, ip_range: range, aux_addresses: others }: Pool): string[] {
  return [
    option('--subnet', subnet),
    option('--gateway', gateway),
    option('--ip-range', range),
    option('--aux-address', pairs(others ?? new Map()).sort()),
  ].flat();
}

/** docker fills in a gateway, and a whole pool, where none was asked for. */
function poolDifference(found: readonly AddressPool[], wanted: readonly Pool[]): Differences[string] {
  if (wanted.length === 0) return undefined;
  const pools = found.map(({ Subnet = null, Gateway = null, IPRange, AuxiliaryAddresses }) => ({
    subnet: Subnet,
    gateway: wanted.some(({ subnet, gateway }) => subnet === Subnet && gateway === null) ? null : Gateway,
    ip_range: IPRange || null,
    aux_addresses: new Map(Object.entries(AuxiliaryAddresses ?? {})),
  }));
  const text = (list: readonly Pool[]): string => setText(list.map((pool) => poolOptions(pool).join(' ')));
  return [text(pools), text(wanted)];
}

export const network: Kind = defineKind({
  schema: {
    ...common,
    driver: optional(word, { default: 'bridge' }),
    ipam_driver: optional(word, { default: 'default' }),
    ipam_config: optional(shape.list(poolShape), { default: [] }),
    internal: flag,
    ipv6: flag,
  },
  check: async (inputs, machine) =>
    findingOf(await inspect<Network>(machine, 'network', inputs.name), inputs, (found) => ({
      driver: [found.Driver, inputs.driver],
      labels: recordDifference(found.Labels, inputs.labels),
      // Drivers add options of their own.
      options: recordDifference(
        Object.fromEntries(Object.entries(found.Options ?? {}).filter(([name]) => inputs.options.has(name))),
        inputs.options,
      ),
      internal: [String(found.Internal ?? false), String(inputs.internal)],
      ipv6: [String(found.EnableIPv6 ?? false), String(inputs.ipv6)],
      ipam_driver: [found.IPAM?.Driver ?? 'default', inputs.ipam_driver],
      ipam_config: poolDifference(found.IPAM?.Config ?? [], inputs.ipam_config),
    })),
  mend: (inputs, machine) =>
    remake(machine, 'network', inputs, [
      option('--driver', inputs.driver),
      option('--label', pairs(inputs.labels)),
      option('--opt', pairs(inputs.options)),
      option('--internal', inputs.internal),
      option('--ipv6', inputs.ipv6),
      option('--ipam-driver', inputs.ipam_driver),
      inputs.ipam_config.flatMap(poolOptions),
    ]),
});
