// The engine and the real state files, against a made-up service whose names are unique and whose ids are not guessable.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, writeFiles } from '../../../../test/cli.ts';
import { SEED, seededRandom, stoppingDisk } from '../../../../test/crash/points.ts';
import { localStore } from '../../src/index.ts';
import { computed, defineProvider, defineResource, optional, required, shape } from '../../src/provider/index.ts';
import { realDisk } from '../../src/state/disk.ts';
import { Workbench, type Settings } from './workbench.ts';

interface Moment {
  readonly files: Record<string, string>;
  /** Each name that exists, with its id. */
  readonly world: [string, string][];
  /** Such as `create a1`, from the start of the change. */
  readonly history: string[];
}

const stack = (stage: number) => `
  resource "cloud_box" "base" { name = "base${stage}" }
  resource "cloud_box" "early" {
    name = "early${stage}"
    lifecycle { create_before_destroy = true }
  }
  resource "cloud_box" "provisioned" {
    name   = "provisioned${stage}"
    parent = cloud_box.base.id
    provisioner "log" { text = "provisioned${stage}" }
  }
  resource "cloud_fleet" "fleet" { hosts = ${stage} }`;
const namesAt = (stage: number) =>
  [`base${stage}`, `early${stage}`, `provisioned${stage}`, ...['host0', 'host1'].slice(0, stage)].sort();

const folder = project();
let serial = 0;

/** Runs from a moment, and lists the moments that it passes. */
function resume({ files, world: entries, history: earlier }: Moment, random: () => number) {
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
  writeFiles(folder, files);
  const world = new Map(entries);
  const history = [...earlier];
  const make = (name: string, id: string) => {
    if (world.has(name)) throw new Error(`${name} already exists.`);
    world.set(name, id);
    history.push(`create ${name}`);
  };
  const hostsOf = (count: number) => Array.from({ length: count }, (_, index) => `host${index}`);
  const grow = async ({ hosts }, change) => {
    await change.journal('growing');
    for (const host of hostsOf(hosts)) if (!world.has(host)) make(host, host);
    return {};
  };
  const provider = defineProvider({
    resources: {
      cloud_box: defineResource({
        schema: {
          name: required(shape.string, { replace: true }),
          parent: optional(shape.string, { replace: true }),
          id: computed(shape.string),
        },
        async create({ name }, change) {
          const id = `id-${++serial}`;
          await change.journal(id);
          make(name, id);
          return { id };
        },
        read: ({ name, id }) => (world.get(name) === id ? {} : null),
        recover: ({ name }, id) => (id && world.get(name) === id ? { id } : null),
        delete: ({ name }) => void world.delete(name),
      }),
      cloud_fleet: defineResource({
        schema: { hosts: required(shape.integer), running: computed(shape.integer) },
        resumable: true,
        plan: (draft) => draft.fill({ running: Number(draft.configured('hosts').value) }),
        create: async (inputs, change) => ({ ...(await grow(inputs, change)), running: inputs.hosts }),
        update: async (inputs, _, change) => ({ ...(await grow(inputs, change)), running: inputs.hosts }),
        read: ({ hosts }) => ({ running: hostsOf(hosts).filter((host) => world.has(host)).length }),
        recover: (_, note) => (note ? { running: 0 } : null),
        delete: ({ hosts }) => hostsOf(hosts).forEach((host) => world.delete(host)),
      }),
    },
  });
  const bench = new Workbench();
  Object.assign(bench.cloud, { provider });
  bench.cloud.before = (name) => void history.push(`provision ${world.get(name)}`);
  const now = (): Moment => {
    const names = readdirSync(folder).filter((name) => statSync(join(folder, name)).isFile());
    const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
    return { files, world: [...world], history: [...history] };
  };
  async function run(main: string, settings: Settings, passed?: Map<string, Moment>) {
    const stop = () => {
      const moment = passed && now();
      const lasting = Object.entries(moment?.files ?? {}).filter(([name]) => !/\.tmp$|lock/.test(name));
      passed?.set(JSON.stringify([lasting, moment.world, moment.history]), moment);
    };
    bench.store = localStore(join(folder, 'terraform.tfstate'), { disk: stoppingDisk(realDisk, random, stop) });
    await bench.write(main).apply(settings);
  }
  return { bench, world, history, now, run };
}

test.each([
  ['create', 0, 1],
  ['replace', 1, 2],
  ['destroy', 2, 0],
])('stopped at every write of a %s, a rerun converges and a destroy leaves nothing', async (_, from, to) => {
  const random = seededRandom(SEED);
  const destroy = { mode: 'destroy' } as const;
  const [main, settings] = to === 0 ? [stack(from), destroy] : [stack(to), {}];
  const setup = resume({ files: {}, world: [], history: [] }, random);
  if (from > 0) await setup.run(stack(from), {});
  setup.history.length = 0;
  const first = new Map<string, Moment>();
  await setup.run(main, settings, first);
  expect(first.size).toBeGreaterThan(12);

  const second = new Map<string, Moment>();
  async function check(moment: Moment, passed?: Map<string, Moment>) {
    const context = JSON.stringify(moment, null, 1);
    const { bench, world, history, run } = resume(moment, random);
    await run(main, settings, passed);
    expect([...world.keys()].sort(), context).toEqual(to === 0 ? [] : namesAt(to));
    expect(await bench.actions(settings), context).toEqual({});
    if (to > 0) expect(history, context).toContain(`provision ${world.get(`provisioned${to}`)}`);
    // Only an object whose provisioner was cut short is made again.
    const made = history.filter((entry) => /^create (?!provisioned)/.test(entry));
    expect(made, context).toEqual([...new Set(made)]);

    const other = resume(moment, random);
    await other.run(main, destroy);
    expect([[...other.world], await other.bench.addresses()], context).toEqual([[], []]);
    expect([...bench.warnings(), ...other.bench.warnings()].filter((code) => code !== 'journal-interrupted')).toEqual(
      [],
    );
  }
  // One rerun is itself stopped at every write: that after a change which was made and not yet recorded.
  const moments = [...first.values()];
  const unrecorded = moments.filter(
    ({ world }, index) => index > 0 && String(world) !== String(moments[index - 1].world),
  );
  const chosen = unrecorded[Math.floor(random() * unrecorded.length)];
  for (const moment of moments) await check(moment, moment === chosen ? second : undefined);
  expect(second.size).toBeGreaterThan(0);
  for (const moment of second.values()) await check(moment);
});
