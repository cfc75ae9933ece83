import { optional, required, shape, type Inputs } from '@clusterkit/graph/provider';
import { ACTION, defineKind, flag, word, type Exports, type Kind } from './kind.ts';
import { commandOf, describeOutcome } from './machine.ts';

const UNIT_TYPES = ['service', 'socket', 'device', 'mount', 'automount', 'swap', 'path', 'timer', 'slice', 'scope'];
const STOPPED = ['inactive', 'failed'];

const fields = {
  unit: required(word),
  state: optional(shape.oneOf(['running', 'stopped', 'restarted'])),
  reload: flag,
  signal_name: optional(
    shape.checked(shape.string, (text) =>
      /^[a-z][a-z\d]+$/i.test(text) ? undefined : 'must name a signal, such as HUP',
    ),
    {
      conflictsWith: ['signal_number'],
    },
  ),
  signal_number: optional(shape.range(1, 31)),
};

/** What is done on every apply, whatever state the unit is in. */
function actionsOf({ state, reload, signal_name: name, signal_number: number }: Inputs<typeof fields>): string[][] {
  const signal = name?.toUpperCase().replace(/^(SIG)?/, 'SIG') ?? number;
  return [
    signal === null ? [] : ['kill', `--signal=${signal}`],
    reload ? ['reload'] : [],
    state === 'restarted' ? ['restart'] : [],
  ].filter(({ length }) => length > 0);
}

/** Says `stopped` only when that is wanted, since `failed` tells more. */
function stateFound(activeState: string, wanted: string | null): string {
  if (activeState === 'active') return 'running';
  return wanted === 'stopped' && STOPPED.includes(activeState) ? 'stopped' : activeState;
}

function exportsOf(properties: ReadonlyMap<string, string>): Exports {
  const get = (name: string): string => properties.get(name) ?? '';
  const type = get('Id').split('.').at(-1)!;
  const all = ['global', type].flatMap((group) =>
    Array.from(properties, ([name, text]) => [`${group}_properties.${name}`, text]),
  );
  const state = get('ActiveState');
  const named = {
    path: get('FragmentPath'),
    description: get('Description'),
    loadstate: get('LoadState'),
    type,
    typestr: type,
  };
  return { ...Object.fromEntries(all), ...named, activestate: state, status: state };
}

export const unitState: Kind = defineKind({
  schema: fields,
  identity: 'unit',
  exports: [
    'path',
    'description',
    'activestate',
    'loadstate',
    'type',
    'typestr',
    'status',
    ...['global', ...UNIT_TYPES].map((type) => `${type}_properties.`),
  ],
  async check(inputs, machine) {
    const outcome = await machine.run(commandOf('systemctl', 'show', inputs.unit));
    if (outcome.status !== 0) throw new Error(`Cannot ask systemd about ${inputs.unit}: ${describeOutcome(outcome)}`);
    const properties = new Map(
      Array.from(outcome.stdout.matchAll(/^(\w+)=(.*)$/gm), ([, name, text]) => [name!, text!]),
    );
    const found = stateFound(properties.get('ActiveState') ?? 'unknown', inputs.state);
    const actions = actionsOf(inputs).map((words) => words.join(' '));
    const differences = {
      state: inputs.state === 'running' || inputs.state === 'stopped' ? ([found, inputs.state] as const) : undefined,
      [ACTION]: actions.length > 0 ? ([undefined, actions.join(', ')] as const) : undefined,
    };
    return { differences, exports: exportsOf(properties) };
  },
  async mend(inputs, machine, found) {
    const { unit, state } = inputs;
    // A unit that is not running can be neither signalled nor reloaded, and reads its configuration as it starts.
    const starts = found.has('state') && state === 'running';
    const steps = starts ? [['start']] : [...actionsOf(inputs), ...(found.has('state') ? [['stop']] : [])];
    for (const words of steps) await machine.must(`${words[0]} ${unit}`, commandOf('systemctl', words, unit));
  },
});
