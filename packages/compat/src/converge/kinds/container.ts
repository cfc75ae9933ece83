import { optional, required, shape, type Inputs } from '@clusterkit/graph/provider';
import { inspect, setText } from './docker.ts';
import { defineKind, flag, nonEmpty, pairs, texts, word, type Differences, type Kind } from './kind.ts';
import { commandOf, option, type Machine } from './machine.ts';

type Texts = readonly string[] | null | undefined;
type Keyed<T = unknown> = Readonly<Record<string, T>> | null | undefined;

interface Config {
  readonly Cmd?: Texts;
  readonly Entrypoint?: Texts;
  readonly Env?: Texts;
  readonly WorkingDir?: string;
  readonly ExposedPorts?: Keyed;
  readonly Volumes?: Keyed;
}

interface Image {
  readonly Id: string;
  readonly Config?: Config;
}

interface Container {
  readonly Image: string;
  readonly State: { readonly Status: string };
  readonly Config: Config;
  readonly NetworkSettings?: { readonly Networks?: Keyed };
  readonly HostConfig: {
    readonly Binds?: Texts;
    readonly Dns?: Texts;
    readonly Links?: Texts;
    readonly VolumesFrom?: Texts;
    readonly NetworkMode?: string;
    readonly PublishAllPorts?: boolean;
    readonly PortBindings?: Keyed<readonly { readonly HostIp?: string; readonly HostPort?: string }[] | null>;
  };
}

// docker reads the environment from a file of lines, which keeps it off the command line.
const environment = shape.checked(shape.map(shape.string), (map) =>
  [...map].every(([name, value]) => /^[^\s#=]+$/.test(name) && !/[\r\n]/.test(value))
    ? undefined
    : 'must have plain names, and values of one line',
);

const fields = {
  name: required(word),
  image: required(word),
  entrypoint: texts,
  command: texts,
  working_dir: optional(nonEmpty),
  env: optional(environment, { default: new Map() }),
  expose: texts,
  links: texts,
  ports: texts,
  dns: texts,
  network_mode: optional(shape.string, { default: 'default' }),
  networks: optional(shape.list(word), { default: [] }),
  volumes: texts,
  volumes_from: texts,
  publish_all_ports: flag,
  status: optional(shape.oneOf(['running', 'created']), { default: 'running' }),
  force: flag,
};

type Arguments = Inputs<typeof fields>;

const withProtocol = (port: string): string => (port.includes('/') ? port : `${port}/tcp`);
const keysOf = (record: Keyed): string[] => Object.keys(record ?? {});
const networkMode = (mode: string | undefined): string => (!mode || mode === 'default' ? 'bridge' : mode);
const sets = (found: Texts, wanted: Texts): Differences[string] => [setText(found), setText(wanted)];

/** As `ADDRESS:HOST PORT:PORT/PROTOCOL`, with the parts that are left out empty. */
function fullBinding(port: string): string {
  return ':'.repeat(Math.max(0, 3 - port.split(':').length)) + withProtocol(port).replace(/^\[(.*)\]/, '$1');
}

/** Only the names are shown, since the values may be secret. */
function environmentDifference(found: Texts, ofImage: Texts, wanted: ReadonlyMap<string, string>): Differences[string] {
  const nameOf = (pair: string): string => pair.split('=')[0]!;
  const expected = new Set([...(ofImage ?? []).filter((pair) => !wanted.has(nameOf(pair))), ...pairs(wanted)]);
  const actual = new Set(found);
  // docker adds proxy settings of its own.
  const odd = [...actual, ...expected].filter(
    (pair) => actual.has(pair) !== expected.has(pair) && (wanted.has(nameOf(pair)) || !/^\w+_proxy=/i.test(pair)),
  );
  return odd.length === 0 ? undefined : [`differs in ${setText(odd.map(nameOf))}`, 'as configured'];
}

function compare(
  inputs: Arguments,
  { Config: config, HostConfig: host, ...container }: Container,
  image: Image,
): Differences {
  const { entrypoint, command, volumes, ports } = inputs;
  const base = image.Config ?? {};
  // An entrypoint of one's own drops the image's command.
  const line =
    entrypoint.length > 0
      ? [...entrypoint, ...command]
      : [...(base.Entrypoint ?? []), ...(command.length > 0 ? command : (base.Cmd ?? []))];
  const bindings = Object.entries(host.PortBindings ?? {}).flatMap(([port, list]) =>
    (list ?? []).map(({ HostIp = '', HostPort = '' }) => `${HostIp}:${HostPort}:${port}`),
  );
  const exposed = [...inputs.expose, ...ports.map((port) => port.split(':').at(-1)!)].map(withProtocol);
  const isOwn = (name: string): boolean => name !== networkMode(inputs.network_mode);
  return {
    image: [container.Image, image.Id],
    command: [JSON.stringify([...(config.Entrypoint ?? []), ...(config.Cmd ?? [])]), JSON.stringify(line)],
    working_dir: [config.WorkingDir ?? '', inputs.working_dir ?? base.WorkingDir ?? ''],
    env: environmentDifference(config.Env, base.Env, inputs.env),
    expose: sets(keysOf(config.ExposedPorts), [...exposed, ...keysOf(base.ExposedPorts)]),
    ports: sets(bindings, ports.map(fullBinding)),
    links: sets(
      host.Links?.map((link) => link.replace(/^\//, '').replace(/:\/.*\//, ':')),
      inputs.links.map((link) => (link.includes(':') ? link : `${link}:${link}`)),
    ),
    dns: sets(host.Dns, inputs.dns),
    binds: sets(
      host.Binds,
      volumes.filter((volume) => volume.includes(':')),
    ),
    volumes: sets(keysOf(config.Volumes), [
      ...volumes.filter((volume) => !volume.includes(':')),
      ...keysOf(base.Volumes),
    ]),
    volumes_from: sets(host.VolumesFrom, inputs.volumes_from),
    network_mode: inputs.network_mode.startsWith('container:')
      ? undefined
      : [networkMode(host.NetworkMode), networkMode(inputs.network_mode)],
    networks: sets(keysOf(container.NetworkSettings?.Networks).filter(isOwn), inputs.networks.filter(isOwn)),
    publish_all_ports: [String(host.PublishAllPorts ?? false), String(inputs.publish_all_ports)],
  };
}

async function create(inputs: Arguments, machine: Machine): Promise<void> {
  const { name, entrypoint } = inputs;
  const options = [
    ['--name', name, '--env-file', '/dev/stdin'],
    option('--entrypoint', entrypoint[0] ?? null),
    option('--workdir', inputs.working_dir),
    option('--expose', inputs.expose),
    option('--link', inputs.links),
    option('--publish', inputs.ports),
    option('--dns', inputs.dns),
    option('--network', inputs.network_mode || null),
    option('--volume', inputs.volumes),
    option('--volumes-from', inputs.volumes_from),
    option('--publish-all', inputs.publish_all_ports),
  ];
  const command = commandOf('docker', 'create', options.flat(), inputs.image, entrypoint.slice(1), inputs.command);
  // /dev/stdin can be opened only if it is a pipe, which cat makes sure of.
  await machine.must(`create the container ${name}`, `cat | ${command}`, pairs(inputs.env).join('\n'));
  for (const network of inputs.networks.filter((each) => each !== networkMode(inputs.network_mode))) {
    await machine.must(`connect ${name} to ${network}`, commandOf('docker', 'network', 'connect', network, name));
  }
}

export const container: Kind = defineKind({
  schema: fields,
  exports: ['env', 'portbindings'],
  async check(inputs, machine) {
    const exports = { env: `[${pairs(inputs.env).join(' ')}]`, portbindings: `[${inputs.ports.join(' ')}]` };
    const found = await inspect<Container>(machine, 'container', inputs.name);
    if (typeof found === 'string') return { exports, differences: { state: [found, 'present'] } };
    if (!inputs.force) return { exports };
    const image = await inspect<Image>(machine, 'image', inputs.image);
    const differences: Differences =
      typeof image === 'string' ? { image: [found.Image, inputs.image] } : compare(inputs, found, image);
    return { exports, differences: { ...differences, status: [found.State.Status, inputs.status] } };
  },
  async mend(inputs, machine, found) {
    const { name, status, image } = inputs;
    const onlyStopped = found.size === 1 && found.has('status') && status === 'running';
    if (!onlyStopped) {
      // The old container stays until the new one's image is there.
      if (found.has('image') && (await inspect(machine, 'image', image)) === 'absent')
        await machine.must(`pull ${image}`, commandOf('docker', 'pull', image));
      if (!found.has('state'))
        await machine.must(`remove the container ${name}`, commandOf('docker', 'rm', '--force', name));
      await create(inputs, machine);
    }
    if (status === 'running') await machine.must(`start the container ${name}`, commandOf('docker', 'start', name));
  },
});
